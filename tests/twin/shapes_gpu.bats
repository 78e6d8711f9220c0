#!/usr/bin/env bats
# GPU nodes.
# shellcheck disable=SC2154

load shapes

@test "DGX H100" { check_shape dgx-h100 ib '' mlx5_7 mlx5_bond_0; }
@test "HGX B200" { check_shape hgx-b200 ib '' mlx5_8 mlx5_12 mlx5_13; }
@test "GPU switch ports on an unknown board" { check_shape hgx-next roce '' mlx5_3; }
@test "ConnectX-8 with smi devices" { check_shape connectx8 ib ''; }

@test "identical nodes get their rails in one order, run after run, and are shown each port's role" {
  start_lab --machine dgx-h100 --nodes 8
  for _ in {1..5}; do
    run -0 --separate-stderr lab run srun --quiet --nodes=8 --fabric-check=verbose printenv FABRIC_CHECK_PORTS
    [ "$(sort -u <<<"$output")" = "$(rails_of n1 | paste -sd,)" ]
  done
  [[ $stderr =~ mlx5_7:1\ .*ib-2\ +other\ +a\ narrower\ network && $stderr == *"corrected: n[1-8]"*NCCL_IB_HCA=* ]]
  run -0 lab on n1 fabric-check node
  [[ $output =~ mlx5_bond_0:1\ .*roce-1\ +management\ +it\ has\ the\ default\ route ]]
}
