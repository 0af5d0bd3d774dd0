#!/usr/bin/env bash
# Installs the project on a cluster's node, from the files that `ray up` has put in ~/omicsbench.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ ! -d .venv ]; then
    # uv brings Python 3.11, whatever the node has.
    python3 -m pip install --quiet --target .uv uv==0.14.0
    .uv/bin/uv venv --python 3.11 .venv
fi
# Ray's autoscaler needs boto3 on AWS.
.uv/bin/uv pip install --python .venv --constraint cluster-constraints.txt --editable '.[s3]' boto3

# Ray's commands run in a shell that reads ~/.bashrc.
cat > environment.sh <<END
export PATH="$PWD/.venv/bin:\$PATH"
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
END
grep -qsF "$PWD/environment.sh" ~/.bashrc || echo ". \"$PWD/environment.sh\"" >> ~/.bashrc
