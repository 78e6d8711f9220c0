#!/usr/bin/env bats
# Cards and fabrics that behave as some real drivers do, and other cases that need a lab of their own.
# shellcheck disable=SC2016,SC2154

load shapes

@test "seven of 32 nodes each have another port Down, and no node loses more than its own" {
  start_shape dgx-h100 32
  for rail in {0..6}; do lab fault link-down "n$((rail + 1))" "$rail"; done
  echo 'timeout = "55s"' | configure all
  run -0 --separate-stderr lab run srun --quiet --nodes=32 sh -c 'echo "$FABRIC_CHECK_PORTS" | tr , "\n" | wc -l; echo "${NCCL_IB_HCA:-all}"'
  is "$(sort <<<"$output" | uniq -c | xargs)" "7 7 25 8 32 all"
  has "$stderr" "corrected: n[1-7]: 7 of 8 rails are left"
}

@test "NCCL is kept from pairing across rails only where they are apart" {
  start_shape routed-roce
  run -0 lab root fabric-check test 'n[1-3]' --json
  has "$output" '"rails-apart"'
  lab fault rdma-drop n2 1
  for _ in newly_lost known; do
    run_job
    is "$(value_of 0 NCCL_CROSS_NIC) $(value_of 1 NCCL_CROSS_NIC)" "0 0"
    has "$stderr" "corrected: n[1-3]: 3 of 4 rails are left"
  done
  stop_lab
  start_shape pollara
  run -0 lab root fabric-check test 'n[1-3]' --json
  lacks "$output" rails-apart
  lab fault rdma-drop n2 1
  for _ in newly_lost known; do
    run_job
    runs_on roce 1
    lacks "$output" NCCL_CROSS_NIC
  done
}

@test "a card with no datagrams is probed over connections" {
  start_shape mana
  run ! lab on n1 ibv_ud_pingpong
  has "$output" "Couldn't create QP"
  survey_site
  healthy roce
  as_quiet_with_survey roce
  lab fault rdma-drop n2
  run -1 lab run srun --quiet --nodes=3 true
  is "$(drained_nodes)" n2
}

@test "RoCE that passes only on a VLAN is found there, and remembered" {
  start_shape vlan
  pingpongs_fail n1,n2 "remote address" --gid-idx=3
  pingpongs_work n1,n2 --gid-idx=5
  survey_site
  healthy roce 'MV2_DEFAULT_GID_INDEX NCCL_IB_GID_INDEX NVSHMEM_IB_GID_INDEX UCX_IB_GID_INDEX'
  run_job
  is "$(value_of 2 NCCL_IB_GID_INDEX)" 5
  run -0 lab run NCCL_IB_GID_INDEX=3 srun --quiet --nodes=3 printenv NCCL_IB_GID_INDEX
  has "$output" "no RDMA passes with GID index 3"
  is "$(grep -cx 5 <<<"$output")" 3
  as_quiet_with_survey roce
}

@test "without a prolog, a step of one node gets the allocation's corrections, and one check serves all" {
  start_lab --machine dgx-h100 --nodes 3
  one_by_one='for node in n1 n2 n3 n2; do srun -N1 -w $node sh -c "echo \$FABRIC_CHECK_VERDICT \$NVSHMEM_HCA_LIST"; done; srun -N1 printenv SLURM_STEP_ID'
  run -0 lab run salloc --quiet --nodes=3 --fabric-check sh -c "$one_by_one"
  is "$(xargs <<<"$output")" "ok ok ok ok 5"
  lab fault rdma-drop n2 1
  run -0 --separate-stderr lab run salloc --quiet --nodes=3 --fabric-check sh -c "$one_by_one"
  is "$(xargs <<<"$output")" "corrected corrected ^mlx5_3:1,mlx5_bond_0:1 corrected corrected ^mlx5_3:1,mlx5_bond_0:1 5"
  has_once "$stderr" "a value that is set later wins"
  lab fault rdma-drop n2 all
  run -0 lab run salloc --quiet --nodes=3 --fabric-check srun -N1 true
}
