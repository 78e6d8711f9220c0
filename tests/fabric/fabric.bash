# Helpers for tests of RDMA. They run on the VM lab, or on twins of the shape in FABRIC_TEST_MACHINE.
# The tag `vm` marks a test that twins cannot run, and `roce` one that InfiniBand cannot.
# shellcheck shell=bash disable=SC2154

# configure_nodes [LINE]...: emulated machines are slow, so they get the longest deadline that a site can set.
# shellcheck disable=SC2120
configure_nodes() {
  on_twins || set -- 'timeout = "55s"' "$@"
  printf '%s\n' "$@" | install -m 644 /dev/stdin "$LAB_DIR/fabric-check.toml"
  configure all <"$LAB_DIR/fabric-check.toml"
}

on_twins() { [[ -n ${FABRIC_TEST_MACHINE:-} ]]; }

start_either_lab() {
  if on_twins; then start_lab --machine "$FABRIC_TEST_MACHINE" "$@"; else start_lab --vm "$@"; fi
}

start_fabric_lab() {
  start_either_lab "$@"
  # Fills the machines' file caches. Where adapters are GRES this job has none, and its check fails.
  on_twins || lab run srun --quiet --nodes="$(lab nodes | wc -l)" fabric-check node >/dev/null 2>&1 || true
}

reset_fabric_lab() {
  reset_lab
  configure_nodes
}

# Until the next reset.
enable_hooks() {
  local hooks=$LAB_PREFIX/libexec/fabric-check
  lab reconfigure "Prolog=$hooks/prolog" "Epilog=$hooks/epilog" PrologFlags=Alloc
}

# ring STACK [SRUN_OPTION]...
ring() { lab run timeout 150 with-mpi "$1" srun --quiet --nodes=2 --mpi=pmi2 "${@:2}" ring; }

# suite_passes PROGRAM SUITE SRUN_OPTION: that GoogleTest suite exists and passes, and no library prints anything.
suite_passes() {
  local filter="$2.*"
  ! on_twins || filter+='-*RdmaCm*'
  run --separate-stderr lab run srun --quiet --label "$3" "./$1" --gtest_filter="$filter"
  printf '%s\n' "$output" "$stderr"
  [[ $status == 0 && -z $stderr && $output == *"OK ] $2."* ]]
}

# pingpong SECONDS NODES PROGRAM [ARG]...: runs one of rdma-core's examples between two nodes, as the ordinary user.
pingpong() {
  install -m 755 "${BASH_SOURCE[0]%/*}/pingpong" "$LAB_DIR"
  lab run srun --quiet --nodes=2 --nodelist="$2" ./pingpong "$1" "${@:3}" --events --iters=20
}

# pingpongs_work NODES [ARG]...
pingpongs_work() {
  local program
  for program in ibv_{ud,rc}_pingpong; do
    run -0 pingpong 60 "$1" "$program" "${@:2}"
    [ "$(grep -c '^20 iters in' <<<"$output")" = 2 ]
  done
}

# pingpongs_fail NODES LAST_WORDS [ARG]...: a lost packet need give no error, so the programs may have to be ended.
pingpongs_fail() {
  local program
  for program in ibv_{ud,rc}_pingpong; do
    run ! pingpong 2 "$1" "$program" "${@:3}"
    [[ $output == *"$2"* && $output != *"iters in"* ]]
  done
}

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
