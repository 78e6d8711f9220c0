#!/usr/bin/env bats
# CPU nodes on InfiniBand.
# shellcheck disable=SC2154

load shapes

@test "InfiniBand beside storage and management NICs" { check_shape cpu-storage ib '' mlx5_1 mlx5_3; }
@test "a bond without RoCE LAG" { check_shape lacp-bond ib '' mlx5_1; }
@test "a mixed partition" { check_shape mixed ib ''; }
@test "virtual functions among bare metal" { check_shape virtual-functions ib ''; }
@test "subnets that a router joins" { check_shape routed-ib ib ''; }
@test "one of two islands" { check_shape islands ib ''; }

@test "Azure" {
  check_shape azure ib "MV2_DEFAULT_PKEY NCCL_IB_PKEY PSM3_PKEY" mlx5_an0
  run -0 lab on n1 env NCCL_IB_PKEY=0 UCX_IB_PKEY=0x7fff fabric-check node
  [[ $output == *"has the limited key 0x7fff in slot 0"*"NCCL_IB_PKEY=1 (was 0)"* && $output == *"unset UCX_IB_PKEY"* ]]
}

@test "no node is blamed for being on the other island" {
  start_shape islands 4
  surveyed=$(lab root fabric-check survey | sed '/^mode/d')
  for settings in '' "$surveyed"; do
    configure all <<<"$settings"
    run ! lab run srun --nodes=4 true
    [[ $output == *"n4: shares no ib subnet with n1, n2 and n3 [subnets-differ]"* && $output != *unreachable* ]]
    [ -z "$(drained_nodes)" ]
  done
}

@test "the prolog lets a job that asks for TCP run on a node that it drains" {
  start_shape ib
  run_job
  lab fault link-down n2
  run_job --fabric-check=fabric=tcp
  [[ $(value_of 1 FABRIC_CHECK_FABRIC) == tcp && $(value_of 1 NCCL_IB_DISABLE) != 0 && $stderr != *error* ]]
  [[ $(drained_nodes) == n2 && $(node_reason n2) == "fabric-check: link-down "* ]]
}
