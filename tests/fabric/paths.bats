#!/usr/bin/env bats
# The probe goes as the job will, and outlasts what a job would. One rail, under the prolog.
# shellcheck disable=SC2016,SC2154

bats_require_minimum_version 1.5.0
load ../lab
load ../cluster/checks
load fabric

setup_file() { start_fabric_lab --nodes 2 --rails 1; }
teardown_file() { stop_lab; }
setup() { reset_fabric_lab; }

@test "the first ARP that is dropped refuses nothing, and loses no echo" {
  lab fault lose-arp all
  gives_verdict ok -N2 --fabric-check=fabric=roce
  on_twins || is "$(lab hub nft list chain bridge faults entry | grep -c 'counter packets 1 ')" 2
}

@test "a dropped traffic class is named and corrected, whether the job or the site's file names it" {
  enable_hooks
  run -0 lab run NCCL_IB_TC=104 srun -Q -N2 printenv NCCL_IB_TC
  is "$output" $'104\n104'
  lab fault class-drop n2 0 104
  run -0 lab run NCCL_IB_TC=104 srun -Q -N2 printenv NCCL_IB_TC
  has "$output" "no RDMA passes with traffic class 104 (DSCP 26), as NCCL_IB_TC=104 asks; the default path works"
  is "$(grep -cx 0 <<<"$output")" 2
  echo NCCL_IB_TC=104 | put_file all /etc/nccl.conf
  job=$(submit --wait -N2 --wrap 'printenv NCCL_IB_TC; srun printenv NCCL_IB_TC')
  for node in n1 n2; do lab on "$node" rm /etc/nccl.conf; done
  has_once "$(job_output "$job")" "as NCCL_IB_TC=104 in /etc/nccl.conf asks"
  is "$(grep -cx 0 <<<"$(job_output "$job")")" 3
  has "$(lab on n1 fabric-check report "$job")" "[path-silent]"
  is "$(drained_nodes)$(lab root scontrol show node n2 | grep -E 'degraded|faulty')" ""
}

# bats test_tags=vm
@test "MPICH in a dropped class hangs, and with the option finishes in the default one" {
  require_mpi mpich
  in_class() { lab run UCX_IB_TRAFFIC_CLASS=160 timeout "$1" with-mpi mpich srun -Q -N2 --mpi=pmi2 "${@:2}" ring; }
  run -0 in_class 150
  lab fault class-drop n2 0 160
  run -124 in_class 20
  run -0 in_class 150 --fabric-check
  has "$output" "traffic class 160 (DSCP 40)"
  has "$output" "ring ok: 2 ranks"
}

# bats test_tags=vm
@test "a fabric that drops datagrams is tried with connections before it is called unused" {
  enable_hooks
  lab fault datagram-drop all
  run ! pingpong 2 n1,n2 ibv_ud_pingpong --gid-idx=1
  for _ in found remembered; do
    run -0 lab run srun -Q -N2 printenv FABRIC_CHECK_FABRIC FABRIC_CHECK_VERDICT
    is "$(sort -u <<<"$output" | xargs)" "ok roce"
  done
}

# bats test_tags=vm
@test "RoCE on a VLAN is probed there" {
  for number in 1 2; do
    lab on "n$number" sh -ec "modprobe 8021q; ip link add link eth1 name eth1.7 type vlan id 7
      ip address add 10.79.7.$number/24 dev eth1.7; ip link set eth1.7 up"
  done
  index=$(lab on n1 sh -c 'grep -l ffff:0a4f:07 /sys/class/infiniband/rxe0/ports/1/gids/[0-9]')
  index=${index##*/}
  in_switch() { lab hub nft "add table bridge faults; add chain bridge faults forward { type filter hook forward priority 0; }; add rule bridge faults forward $1 drop"; }
  on_vlan() { lab run "NCCL_IB_GID_INDEX=$index" srun -Q -N2 --fabric-check printenv NCCL_IB_GID_INDEX FABRIC_CHECK_FABRIC; }

  in_switch 'ether type ip udp dport 4791'
  run -0 on_vlan
  is "$(sort -u <<<"$output" | xargs)" "$index roce"
  run -0 lab run srun -Q -N2 --fabric-check printenv NCCL_IB_GID_INDEX
  is "$(sort -u <<<"$output")" "$index"

  lab heal
  in_switch 'vlan id 7'
  run -0 on_vlan
  has "$output" "no RDMA passes with GID index $index"
  has "$output" "NCCL_IB_GID_INDEX=1 (was $index)"
  for node in n1 n2; do lab on "$node" ip link delete eth1.7; done
}
