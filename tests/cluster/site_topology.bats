# Topology plugins, which also route Slurm's messages.
# shellcheck disable=SC2016
load site

checks_corrects_and_drains() {
  healthy_job_is_ok --fabric-check
  dead_rail_is_corrected --fabric-check
  enable_hooks
  healthy_job_is_ok
  dead_node_is_drained
  job_completes_elsewhere
  lab heal
  lab root scontrol update NodeName=n1 State=RESUME
  dead_rail_is_corrected
}

@test "under topology/tree with tree routing, jobs are checked and corrected, and a dead node is drained" {
  start_site --with tree
  has "$(lab root scontrol show topology)" "SwitchName=leaf2"
  checks_corrects_and_drains
}

@test "a rail that is cut between two leaves is an incident in status, although no switch can be named" {
  start_site --with tree --prolog
  healthy_job_is_ok
  lab run fabric-check status
  lab fault cut-switch n3 1
  run -0 lab run srun --quiet -N4 true
  has "$output" "cannot tell which of leaf1, leaf2, spine is at fault"
  wait_until 30 nothing_runs
  run -1 lab run fabric-check status
  has "$output" "the fabric is losing RDMA between switches on 4 of 4 nodes; likely cause: an uplink"
  for leaf in 'n[1-2]' 'n[3-4]'; do lab run srun --quiet -w "$leaf" true; done
  wait_until 30 nothing_runs
  run -1 lab run fabric-check status
  has "$output" "on 4 of 4 nodes"
  lab heal
  wait_until 60 node_is 'n[1-4]' idle
  lab root fabric-check test 'n[1-4]'
  wait_until 30 lab run fabric-check status
}

# bats test_tags=slurm:2311
@test "under topology/block, jobs are checked and corrected, and a dead node is drained" {
  start_site --with block
  has "$(lab root scontrol show topology)" "BlockName=leaf2"
  checks_corrects_and_drains
}

# No Slurm here reads that file, so a script answers for scontrol as that of 25.11 does.
@test "of the topologies in topology.yaml, the tree is used although blocks are the default" {
  start_site --prolog
  healthy_job_is_ok
  put_file all /etc/slurm/topology.yaml </dev/null
  put_file all /run/scontrol 755 <<'END'
#!/bin/sh
case $* in
  'show topoconf') printf -- '- topology: racks\n  cluster_default: true\n- topology: fabric\n' ;;
  'show topology fabric') printf 'SwitchName=left Level=0 Nodes=n[1-2]\nSwitchName=right Level=0 Nodes=n[3-4]\n' ;;
  'show topology'*) echo 'BlockName=rack BlockIndex=0 Nodes=n[1-4]' ;;
esac
END
  for node in $(lab nodes); do lab on "$node" sh -c 'mount --bind /run/scontrol "$(command -v scontrol)"'; done
  lab fault link-down n3 all
  run ! lab run srun -N4 true
  has "$(node_reason n3)" "the node or switch right"
}
