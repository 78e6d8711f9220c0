#!/usr/bin/env bats
# The real libraries judge what fabric-check says they would use. FABRIC_TEST_SETTINGS is the count for each machine.
# shellcheck disable=SC2154,SC2016,SC2030,SC2031
bats_require_minimum_version 1.5.0
load ../lab
load ../fabric/fabric

cache=${FABRIC_LAB_CACHE:-/var/cache/fabric-check-lab}
nccl=$cache/judges/nccl/lib/libnccl.so.2
new_ucx_info=$cache/mpi/openmpi/bin/ucx_info

teardown() { stop_lab; }

# libraries_agree SHAPE SEED BAD_PORT DOWN_DEVICE
libraries_agree() {
  [[ -e $nccl && -x $new_ucx_info ]] || skip "NCCL and UCX from conda-forge are missing: scripts/install-deps mpi judges"
  start_lab --machine "$1" --nodes 1
  cp "$BATS_TEST_DIRNAME/../judges/judge" "$FABRIC_CHECK_BUILD"/tests/judges/{ask_nccl,libjudge_*.so} "$LAB_DIR"
  printf '%s\n' '[[nodes]]' 'hosts = "n1"' "ignore = [\"$3\"]" | configure all
  lab fault link-down n1 "$4"
  run -0 lab run timeout 550 srun ./judge "${FABRIC_TEST_SETTINGS:-24}" "$2" "$nccl" "$new_ucx_info"
  sort <<<"$output" | uniq -c | sed 's/^/# /' >&3
  for asker in nccl old_ucx new_ucx; do [[ $output == *"changed ask_$asker"* ]]; done
}

@test "NCCL, two releases of UCX and libfabric use what is predicted on InfiniBand" {
  libraries_agree dgx-h100 1 mlx5_3:1 mlx5_4
}

@test "NCCL, two releases of UCX and libfabric use what is predicted on RoCE" {
  libraries_agree hgx-next 2 mlx5_0:1 mlx5_3
}

# open_mpi_starts VARIABLE=VALUE...: under its correction, which must name Open MPI.
open_mpi_starts() {
  run -0 lab run env "$@" timeout 60 srun bash -c 'set -e; corrections=$(fabric-check env); grep OMPI_ <<<"$corrections"
    eval "$corrections"; unset "${!SLURM_@}"; /usr/bin/mpirun.openmpi --oversubscribe -n 2 ./ring'
  [[ $output != *"have been set"* ]]
}

@test "Open MPI 4.1 starts under each correction that names it" {
  [[ -x /usr/bin/mpicc.openmpi ]] || skip "Debian's Open MPI is missing: scripts/install-deps judges"
  start_lab --machine dgx-h100 --nodes 1
  mpicc.openmpi "$BATS_TEST_DIRNAME/../fabric/mpi_ring.c" -o "$LAB_DIR/ring"
  printf '%s\n' '[[nodes]]' 'hosts = "n1"' 'ignore = ["mlx5_1:1"]' | configure all
  over_tcp=(OMPI_MCA_pml=ob1 'OMPI_MCA_btl=tcp,self')
  run ! lab run env "${over_tcp[@]}" OMPI_MCA_btl_tcp_if_include=eth9 timeout 60 srun \
    bash -c 'unset "${!SLURM_@}"; /usr/bin/mpirun.openmpi --oversubscribe -n 2 ./ring'
  for setting in OMPI_MCA_btl_{tcp_if_include=eth9,tcp_if_exclude=lo,openib_if_exclude=mlx5_0} OMPI_MCA_oob_tcp_if_include=ib0; do
    open_mpi_starts "${over_tcp[@]}" "$setting"
  done
  mkdir "$LAB_DIR/.openmpi"
  echo 'btl_tcp_if_exclude = lo' >"$LAB_DIR/.openmpi/mca-params.conf"
  open_mpi_starts "${over_tcp[@]}"
  printf '%s\n' '[[nodes]]' 'hosts = "n1"' 'expect = { fabric = "tcp" }' | configure all
  open_mpi_starts OMPI_MCA_pml=ob1 OMPI_MCA_btl=openib,self
  open_mpi_starts OMPI_MCA_pml=ucx
}

@test "a setting that keeps a job off its fabric is named once, is kept, and can be turned off" {
  start_lab --machine ib --nodes 2 --prolog
  slow_job() { run -0 lab run env NCCL_IB_DISABLE=1 "$@" salloc -N2 sh -c 'srun true; srun printenv NCCL_IB_DISABLE'; }
  slow_job
  [[ $(grep -c slow-path <<<"$output") == 1 && $(grep -cx 1 <<<"$output") == 2 ]]
  slow_job FABRIC_CHECK_SLOW_PATH=ok
  [[ $output != *slow-path* ]]
  echo 'warn_slow_path = false' | configure all
  slow_job
  [[ $output != *slow-path* ]]
}
