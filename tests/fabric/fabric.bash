# Helpers for tests on the VM lab.
# shellcheck shell=bash disable=SC2154

# configure_vms [LINE]...: an emulated machine on a shared core is slow, so it gets the longest deadline.
# shellcheck disable=SC2120
configure_vms() {
  printf '%s\n' 'timeout = "55s"' "$@" | install -m 644 /dev/stdin "$LAB_DIR/fabric-check.toml"
  configure all <"$LAB_DIR/fabric-check.toml"
}

start_vm_lab() {
  start_lab --vm "$@"
  # Fills the machines' file caches.
  lab run srun --quiet --nodes="$(lab nodes | wc -l)" fabric-check node >/dev/null
}

reset_vm_lab() {
  reset_lab
  configure_vms
}

# Until the next reset.
enable_hooks() {
  local hooks=$LAB_PREFIX/libexec/fabric-check
  lab reconfigure "Prolog=$hooks/prolog" "Epilog=$hooks/epilog" PrologFlags=Alloc,DeferBatch
}

# ring STACK [SRUN_OPTION]...
ring() { lab run timeout 150 with-mpi "$1" srun --quiet --nodes=2 --mpi=pmi2 "${@:2}" ring; }

# gives_verdict VERDICT SRUN_OPTION...: the job runs, with that verdict on every node.
gives_verdict() {
  run -0 --separate-stderr lab run srun --quiet --fabric-check "${@:2}" printenv FABRIC_CHECK_VERDICT
  echo "$stderr"
  [ "$(sort -u <<<"$output")" = "$1" ]
}

# refused SRUN_OPTION...: srun fails, says so once, no task runs and no node is drained.
refused() {
  run -1 lab run srun --quiet --fabric-check "$@" touch ran
  [[ ! -e $LAB_DIR/ran && $(grep -c 'job refused' <<<"$output") == 1 && -z $(drained_nodes) ]]
}
