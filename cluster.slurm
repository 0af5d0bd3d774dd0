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

# This script runs on the first node. Debian resolves a node's own name to 127.0.1.1.
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
ip=$({ getent ahostsv4 "${nodes[0]}" || true; hostname -I; } | awk '$1 !~ /^127\./ && !seen++ { print $1 }')
port=$((20000 + SLURM_JOB_ID % 10000))
# Ray would plan for the whole node's memory, which is right only with --mem=0 or without a limit.
bytes=$((${SLURM_MEM_PER_NODE:-$((${SLURM_MEM_PER_CPU:-0} * SLURM_CPUS_PER_TASK))} * 1024 * 1024))
limits=(--num-cpus="$SLURM_CPUS_PER_TASK")
if ((bytes)); then limits+=(--memory=$((bytes * 4 / 5)) --object-store-memory=$((bytes / 5))); fi

# With --block, Slurm ends Ray with the job. `ray stop` would end this user's other jobs' too.
# Port 0 is any free one, so that two jobs can share a node.
start() {
    srun --overlap --nodes=1 --ntasks=1 --nodelist="$1" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
        python -m omicsbench.runner.ray.start --block --disable-usage-stats "${limits[@]}" \
        --min-worker-port=0 --max-worker-port=0 --dashboard-agent-listen-port=0 "${@:2}" &
}
wait_for() {
    for _ in $(seq 150); do "$@" >/dev/null 2>&1 && return; sleep 2; done
    echo "Ray did not start on every node" >&2
    return 1
}

mkdir -p -m 700 "$RAY_TMPDIR"
start "${nodes[0]}" --head --node-ip-address="$ip" --port="$port" --include-dashboard=false
wait_for bash -c "exec 3<>/dev/tcp/$ip/$port"
for node in "${nodes[@]:1}"; do start "$node" --address="$ip:$port"; done
wait_for python -c "import ray; ray.init('$ip:$port'); assert len(ray.nodes()) == ${#nodes[@]}"

omicsbench run "$study" -o "$out" --address "$ip:$port"
