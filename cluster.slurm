#!/bin/bash
# Runs a study on a Ray cluster that lasts as long as this job. With omicsbench's environment
# active, and the study and the result folder on a shared disk:
#
#     sbatch cluster.slurm study.yaml results/study
#
# If the time runs out, submit it again: finished trials are kept.
#SBATCH --job-name=omicsbench
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --gpus-per-node=1
#SBATCH --mem-per-cpu=4G
#SBATCH --time=12:00:00
#SBATCH --no-kill
set -euo pipefail
study=${1:?give a study file} out=${2:?give a result folder}

export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9/
# Other users share these nodes and their network, and only this job knows the token.
RAY_AUTH_TOKEN=$(python -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token
export RAY_TMPDIR=/tmp/ob$SLURM_JOB_ID

# This script runs on the first node.
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
ip=$(getent ahostsv4 "${nodes[0]}" | awk 'NR == 1 { print $1 }')
port=$((20000 + SLURM_JOB_ID % 10000))

# With --block, Slurm ends Ray with the job. `ray stop` would end this user's other jobs' too.
start() {
    srun --overlap --nodes=1 --ntasks=1 --nodelist="$1" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
        ray start --block --disable-usage-stats --num-cpus="$SLURM_CPUS_PER_TASK" "${@:2}" &
}
wait_for() {
    for _ in $(seq 150); do "$@" >/dev/null 2>&1 && return; sleep 2; done
    echo "Ray did not start on every node" >&2
    return 1
}

# A head asks cloud metadata addresses about its machine, unless its home holds this file.
mkdir -p -m 700 "$RAY_TMPDIR" && echo '{}' > "$RAY_TMPDIR/ray_bootstrap_config.yaml"
HOME=$RAY_TMPDIR start "${nodes[0]}" --head --node-ip-address="$ip" --port="$port" --include-dashboard=false
wait_for bash -c "exec 3<>/dev/tcp/$ip/$port"
for node in "${nodes[@]:1}"; do start "$node" --address="$ip:$port"; done
wait_for python -c "import ray; ray.init('$ip:$port'); assert len(ray.nodes()) == ${#nodes[@]}"

omicsbench run "$study" -o "$out" --address "$ip:$port"
