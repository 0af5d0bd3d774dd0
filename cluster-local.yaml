# A Ray cluster on your own hosts. Fill in their addresses and your login; see docs/cluster.md.
# `ray up` stops any Ray that this user runs on them. Ray listens on all their interfaces.
cluster_name: omicsbench

provider:
  type: local
  head_ip: 192.0.2.1
  worker_ips: [192.0.2.2]

auth:
  ssh_user: YOUR_USER
  # It is copied to the head, which starts the workers. Make a key for this cluster alone.
  ssh_private_key: ~/.ssh/omicsbench

# The project's own files only, so that no data beside them is copied. Run `ray up` in the clone.
file_mounts:
  ~/.omicsbench-node/engine: engine
  ~/.omicsbench-node/graph_store: graph_store
  ~/.omicsbench-node/pyproject.toml: pyproject.toml
  ~/.omicsbench-node/README.md: README.md
  ~/.omicsbench-node/LICENSE: LICENSE
  ~/.omicsbench-node/cluster-constraints.txt: cluster-constraints.txt
  ~/.omicsbench-node/scripts/install_node.sh: scripts/install_node.sh
rsync_exclude: ["**/__pycache__"]

setup_commands:
  - bash ~/.omicsbench-node/scripts/install_node.sh
head_start_ray_commands:
  - ray stop
  # Under Ray's newer autoscaler, the workers of a local provider never join.
  - >-
    RAY_enable_autoscaler_v2=0 ray start --head --port=6379
    --include-dashboard=false --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
