#!/usr/bin/env bash
# Installs the project on a cluster's node, from the files that `ray up` has put there.
set -euo pipefail
cd "$(dirname "$0")/.."

[ -x .uv/bin/uv ] || python3 -m pip install --quiet --target .uv uv==0.14.0
# uv's own build, whatever the node has: Ray needs the same patch release of Python everywhere.
[ -d .venv ] || .uv/bin/uv venv --managed-python --python 3.11 .venv
.uv/bin/uv pip install --python .venv --constraint cluster-constraints.txt --editable '.[aws]'

# Ray's commands run in a shell that reads ~/.bashrc.
cat > environment.sh <<END
export PATH="$PWD/.venv/bin:\$PATH"
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
END
grep -qsF "$PWD/environment.sh" ~/.bashrc || echo ". \"$PWD/environment.sh\"" >> ~/.bashrc
