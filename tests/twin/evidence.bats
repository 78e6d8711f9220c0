#!/usr/bin/env bats
# Only evidence changes a job: DGX twins under the prolog.
# shellcheck disable=SC2016,SC2154

load shapes

rails=mlx5_0:1,mlx5_3:1,mlx5_4:1,mlx5_5:1,mlx5_6:1,mlx5_9:1,mlx5_10:1,mlx5_11:1

setup_file() { start_lab --machine dgx-h100 --nodes 3 --prolog; }
teardown_file() { stop_lab; }
setup() { reset_lab; }
teardown() { :; }

name_rails() { printf '%s\n' '[[nodes]]' 'hosts = "n[1-3]"' "rails = [$1]" | configure all; }
rail_numbers() { jq -r '[.nodes[0].ports[] | select(.rail != null) | "\(.device)=\(.rail)"] | join(" ")'; }

@test "a new subnet manager's LID moves no job, on all of a node's rails or on one" {
  for changed in all 5; do
    lab fault new-manager n2 "$changed" 77
    run_job
    runs_on ib
    is "$(value_of 1 FABRIC_CHECK_VERDICT) $(variables_set)$stderr" "ok "
    lab heal
  done
}

@test "of two nodes, one with a dead compute fabric refuses the job, and storage is no way round" {
  lab fault rdma-drop n2 all
  for names in "" "NCCL_IB_HCA==$rails"; do
    run -1 lab run ${names:+"$names"} srun --nodelist=n1,n2 ${names:+--fabric-check} touch ran
    has "$output" "[pair-unreachable]"
  done
  [[ ! -e $LAB_DIR/ran && -z $(drained_nodes) ]]
  lab heal
  run -0 lab run "NCCL_IB_HCA==$rails" srun --quiet --nodelist=n1,n2 --fabric-check printenv NCCL_IB_HCA
  is "$(sort -u <<<"$output")" "=$rails"
}

@test "ports that are Down on two of three nodes are each named, and so is a rail that is Down on all" {
  lab fault link-down n1 1
  lab fault link-down n2 2
  run_job
  has "$stderr" "warning: n1: mlx5_3:1 is Down"
  has "$stderr" "warning: n2: mlx5_4:1 is Down"
  has "$stderr" "corrected: n[1-2]: 7 of 8 rails are left"
  is "$(value_of 2 FABRIC_CHECK_PORTS)" "$rails"
  reset_lab
  lab fault link-down all 3
  run_job
  has "$stderr" "warning: n[1-3]: mlx5_5:1 is Down"
  has "$stderr" "corrected: n[1-3]: 7 of 8 rails are left"
  is "$(value_of 0 FABRIC_CHECK_VERDICT)" corrected
}

@test "a script's own default for NCCL_IB_HCA holds, and only the option takes the management NIC from its tasks" {
  script='echo "script ${NCCL_IB_HCA:-its own}"; srun -N1 printenv NCCL_IB_HCA || echo none'
  is "$(job_output "$(submit --wait --nodes=3 --wrap "$script")" | grep -v ^srun:)" $'script its own\nnone'
  run -0 job_output "$(submit --wait --nodes=3 --fabric-check --wrap "$script")"
  has "$output" $'script its own\n=mlx5_0:1,'
  lacks "$output" bond
}

@test "a lost rail puts no storage port first for libfabric, and costs it no working rail unless the job uses it" {
  lab fault rdma-drop n2 1
  run_job
  is "$(value_of 1 FI_VERBS_DEVICE_NAME)$(value_of 1 FI_VERBS_IFACE)" ""
  is "$(value_of 1 NCCL_IB_HCA)" "=${rails/mlx5_3:1,/},mlx5_1:1,mlx5_7:1,mlx5_bond_0:1"
  is "$(value_of 0 NCCL_IB_HCA)$(value_of 1 NCCL_CROSS_NIC)" ""
  run -0 lab run FI_PROVIDER=verbs srun --quiet --label --nodes=3 sh -c 'echo "$FI_VERBS_DEVICE_NAME"'
  has "$output" "1: mlx5_0"
}

@test "a node that has lost half of its rails is degraded, and one that has lost more is drained" {
  run_job
  for rail in 0 1 2 3; do lab fault link-down n2 "$rail"; done
  run_job
  has "$stderr" "n2: 4 of 8 rails are left"
  [ -z "$(drained_nodes)" ]
  lab fault link-down n2 4
  run -1 lab run srun --nodes=3 touch ran
  has "$output" "the node has lost 5 of its 8 rails; likewise 4 more ports [link-down]"
  is "$(drained_nodes)" n2
}

@test "the site's rails end the guessing, and a name that matches nothing drains nothing" {
  name_rails '"mlx5_1", "mlx5_7:1", "mlx5_70"'
  lab fault rdma-drop n2 all
  for node in n1 n1 n1; do health_check "$node"; done
  run_job
  is "$(value_of 1 FABRIC_CHECK_PORTS) $(value_of 1 NCCL_IB_HCA)" "mlx5_1:1,mlx5_7:1 =mlx5_1:1,mlx5_7:1"
  has "$stderr" "has no device or port mlx5_70, which the site names in 'rails' [rails-unmatched]"
  [ -z "$(drained_nodes)" ]
  lab fault rdma-drop n2 mlx5_1
  lab fault rdma-drop n2 mlx5_7
  run -1 lab run srun --quiet --nodes=3 true
  is "$(drained_nodes)" n2
}

@test "rails=N refuses a job that would get fewer, which waits unpinned until the node's check sees the repair" {
  run -0 lab run srun --quiet --nodes=3 --fabric-check=rails=8 true
  lab fault link-down n2 2
  run -0 lab run srun --quiet --nodes=3 --fabric-check=rails=7 true
  run -1 lab run srun --nodes=3 --fabric-check=rails=8 touch ran
  has "$output" "n2: would give the job 7 of its 8 rails, and the job asks for 8 [too-few-rails]"
  job=$(submit --nodes=3 --fabric-check=rails=8 --wrap 'touch ran')
  wait_until 30 was_refused "$job"
  wait_until 30 job_is "$job" PENDING
  lacks "$(job_field "$job" admin_comment)" pin
  is "$(job_field "$job" Nice) $(drained_nodes)" "0 "
  has "$(lab on n2 cat /var/lib/fabric-check/history-n2.json)" '"needs_rails":true'
  [ ! -e "$LAB_DIR/ran" ]
  lab heal
  health_check n2
  wait_until 90 job_is "$job" COMPLETED
}

@test "a rail has one number in every command and on every node, whichever are lost" {
  numbers='mlx5_0=0 mlx5_3=1 mlx5_4=2 mlx5_5=3 mlx5_6=4 mlx5_9=5 mlx5_10=6 mlx5_11=7'
  lab fault link-down n1 1
  is "$(lab on n1 fabric-check node --json | rail_numbers)" "$numbers"
  is "$(lab root fabric-check test 'n[1-3]' --json | rail_numbers)" "$numbers"
  run -0 lab run srun --quiet --nodes=3 --fabric-check=verbose true
  is "$(awk '$3 == "mlx5_9:1" { print $8 }' <<<"$output" | sort -u)" 5
}

@test "the subnet manager is asked only after a change or a loss" {
  asked() { lab on "$1" sh -c 'cat /run/lab/asked-manager 2>/dev/null; rm -f /run/lab/asked-manager' | wc -l; }
  run_job
  (($(asked n1) > 0))
  health_check n1
  run_job
  is "$(asked n1)" 0
  lab fault new-manager n1 2 77
  health_check n1
  is "$(asked n1)" 1
  lab fault rdma-drop n2 1
  run_job
  (($(asked n2) > 0))
}

@test "a port that cannot send gives unknown at once, with the cause" {
  lab fault refuse-sends n2 3
  run -0 lab run srun --quiet --nodes=3 --fabric-check printenv FABRIC_CHECK_VERDICT
  has "$output" "a ping could not be sent: ibv_post_send: Invalid argument"
  has "$output" unknown
  [ -z "$(drained_nodes)" ]
}

@test "a silent service level or partition is named and corrected in the step, and changes no record" {
  lab fault level-drop n2 all 3
  lab fault partition n1 all 0xffff 0x8002
  run -0 lab run NCCL_IB_SL=2 srun --quiet --nodes=3 printenv NCCL_IB_SL
  is "$output" $'2\n2\n2'
  run -0 lab run NCCL_IB_SL=3 srun --quiet --nodes=3 printenv NCCL_IB_SL
  has "$output" "no RDMA passes with service level 3, as NCCL_IB_SL=3 asks; the default path works [path-silent]"
  is "$(grep -cx 0 <<<"$output")" 3
  run -0 lab root fabric-check status
}
