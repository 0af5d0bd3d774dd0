# A Ray cluster on AWS: a CPU head, and workers that start from zero and go when idle.
# docs/cluster.md has the role to create first, and the commands from `ray up` to `ray down`.
cluster_name: omicsbench
max_workers: 12
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  # Terminate idle workers. Stopped ones would keep their disks, and spot ones cannot be stopped.
  cache_stopped_nodes: false
  # Ray's own security group admits SSH, and traffic among the cluster's nodes. Nothing is added.

auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    max_workers: 0
    # Two of its eight cores stay free for the driver and for Ray.
    resources: {CPU: 6}
    node_config:
      InstanceType: m6i.2xlarge
      <<: &machine
        # Ubuntu 22.04 with NVIDIA's driver. An AMI id here would pin that too.
        ImageId: resolve:ssm:/aws/service/deeplearning/ami/x86_64/base-oss-nvidia-driver-gpu-ubuntu-22.04/latest/ami-id
        IamInstanceProfile: {Name: omicsbench}
        MetadataOptions: {HttpTokens: required}
        BlockDeviceMappings:
          - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 150, VolumeType: gp3, Encrypted: true}}
  gpu_worker:
    min_workers: 0
    max_workers: 8
    resources: {CPU: 8, GPU: 1}
    node_config:
      InstanceType: g5.2xlarge
      <<: *machine
      # Remove this key for on-demand instances.
      InstanceMarketOptions: {MarketType: spot}
  # For classical models, which would otherwise start GPU workers for their cores.
  cpu_worker:
    min_workers: 0
    max_workers: 4
    resources: {CPU: 8}
    node_config:
      InstanceType: m6i.2xlarge
      <<: *machine
      InstanceMarketOptions: {MarketType: spot}

# The project's own files only, so that no data beside them is uploaded. Run `ray up` in the clone.
file_mounts:
  ~/.omicsbench-node/engine: engine
  ~/.omicsbench-node/graph_store: graph_store
  ~/.omicsbench-node/pyproject.toml: pyproject.toml
  ~/.omicsbench-node/README.md: README.md
  ~/.omicsbench-node/LICENSE: LICENSE
  ~/.omicsbench-node/cluster-constraints.txt: cluster-constraints.txt
  ~/.omicsbench-node/scripts/install_node.sh: scripts/install_node.sh
rsync_exclude: ["**/__pycache__"]

# Spelt out, because Ray's defaults install a nightly build and open a dashboard to all addresses.
setup_commands:
  - bash ~/.omicsbench-node/scripts/install_node.sh
head_setup_commands: []
worker_setup_commands: []
head_start_ray_commands:
  - ray stop
  - >-
    ulimit -n 65536; RAY_enable_autoscaler_v2=0 ray start --head --port=6379
    --include-dashboard=false --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
