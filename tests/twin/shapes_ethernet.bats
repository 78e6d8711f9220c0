#!/usr/bin/env bats
# Nodes on Ethernet.
# shellcheck disable=SC2154

load shapes

@test "routed RoCE" { check_shape routed-roce roce ''; }
@test "OCI" { check_shape oci roce '' mlx5_16; }
@test "Pollara" { check_shape pollara roce '' mlx5_0 mlx5_1; }
@test "switchdev" { check_shape switchdev roce ''; }

@test "a TCP cluster whose data NIC could do RoCE" {
  start_shape tcp-cluster
  survey_site
  run_job
  [[ $stderr == *"taken to be TCP [network-silent]"* ]]
  [ -z "$(variables_set)" ]
  healthy_with_and_without_expect tcp '' 'FI_PROVIDER I_MPI_FABRICS_LIST NCCL_IB_DISABLE NCCL_NET OMPI_MCA_btl_openib_if_exclude UCX_NET_DEVICES'
  spares_refuse_nothing tcp bnxt_re0
  run ! lab run srun --nodes=3 --fabric-check=fabric=roce true
  [[ $output == *"[fabric-unreachable]"* && -z $(drained_nodes) ]]
}

@test "a network that was silent is used again once it works" {
  start_shape roce
  lab fault rdma-drop all all
  run_job
  [ "$(value_of 0 FABRIC_CHECK_FABRIC)" = tcp ]
  lab heal
  is_on_roce() { [[ $(lab run srun --quiet --nodes=3 printenv FABRIC_CHECK_FABRIC | sort -u) == roce ]]; }
  wait_until 30 is_on_roce
  healthy roce
}
