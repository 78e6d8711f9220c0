# The step path: --fabric-check on srun, sbatch and salloc, with no prolog.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load cluster

setup_file() { start_lab --nodes 4; }

tally() { sort | uniq -c | xargs; }

# wrap_helper NODE SHELL_LINE: the line runs before the real helper.
wrap_helper() {
  cp "$LAB_PREFIX/bin/fabric-check" "$LAB_DIR/real-helper"
  printf '#!/bin/sh\n%s\nexec %s "$@"\n' "$2" "$LAB_DIR/real-helper" | replace_helper "$1"
}

@test "a healthy step with several tasks per node is told nothing, and gains only FABRIC_CHECK_ variables" {
  run -0 lab run srun -N4 --ntasks-per-node=3 --fabric-check printenv FABRIC_CHECK_VERDICT FABRIC_CHECK_FABRIC
  is "$(tally <<<"$output")" "12 ok 12 tcp"
  names() { lab run srun -N4 "$@" sh -c 'env | cut -d= -f1' | grep -iv 'fabric_check' | sort -u; }
  is "$(names --fabric-check)" "$(names)"
  run -1 lab run srun -N4 printenv FABRIC_CHECK_VERDICT
  wait_until 30 nothing_left
}

@test "a bad item is rejected at submission, by name, with the valid ones" {
  for command in "srun true" "sbatch --wrap true" "salloc true"; do
    read -r program rest <<<"$command"
    for item in loud fabric=myrinet rails=0; do
      # shellcheck disable=SC2086
      run ! lab run "$program" -N2 "--fabric-check=warn,$item" $rest
      has "$output" "invalid item '$item'; valid items: warn, off, full, verbose, fabric="
    done
    is "$(lab root squeue --noheader)" ""
    # shellcheck disable=SC2086
    lab run "$program" -N2 --fabric-check=warn,fabric=tcp $rest
    wait_until 30 eval '[[ -z $(lab root squeue --noheader) ]]'
  done
}

@test "a refusal is printed once and runs no task; warn prints it and runs; off does not check" {
  break_nodes n2
  run -1 lab run srun -N4 --ntasks-per-node=2 --fabric-check sh -c "$mark"
  has_once "$output" "error: n2: has no ib port"
  has_once "$output" "remedy: "
  is "$(nodes_marked)$(drained_nodes)" ""

  run -0 lab run srun -N4 --fabric-check=warn sh -c "$mark"
  has_once "$output" "n2: has no ib port"
  is "$(nodes_marked)" "n1 n2 n3 n4"
  run -0 lab run srun -N4 --fabric-check=off true
  is "$output" ""
}

@test "verbose prints every node, and what was covered" {
  run -0 lab run srun -N4 --fabric-check=verbose true
  has_once "$output" "ok: fabric tcp; checked all pairs of 4 nodes"
  has "$output" "n[1-4]"
}

@test "an unreachable node among four is named, and no task runs" {
  lab fault tcp-block n3
  run -1 lab run srun -N4 --fabric-check sh -c "$mark"
  has_once "$output" "error: n3: unreachable"
  has_once "$output" "fabric-check: error: "
  is "$(nodes_marked)$(drained_nodes)" ""
  lab run srun -w n1,n2,n4 --fabric-check true
}

@test "between two nodes it cannot tell which is unreachable" {
  lab fault tcp-block n2
  run -1 lab run srun -w n1,n2 --fabric-check sh -c "$mark"
  has "$output" "error: n[1-2]: unreachable"
  has "$output" "cannot tell which end is at fault"
  is "$(nodes_marked)$(drained_nodes)" ""
}

@test "a node that loses only large packets is named" {
  lab fault tcp-large-drop n3
  run -1 lab run srun -N4 --fabric-check sh -c "$mark"
  has_once "$output" "error: n3: TCP connections"
  has "$output" "[large-packets-lost]"
  is "$(nodes_marked)$(drained_nodes)" ""
}

@test "sbatch checks the whole allocation before the script's first line, and a refused job is FAILED" {
  job=$(submit -N4 --fabric-check --wrap 'printenv FABRIC_CHECK_VERDICT; srun printenv FABRIC_CHECK_VERDICT')
  wait_until 30 job_is "$job" COMPLETED
  is "$(job_output "$job" | tally)" "5 ok"

  break_nodes n4
  job=$(submit -N4 --fabric-check --wrap "$mark")
  wait_until 30 job_is "$job" FAILED
  has_once "$(job_output "$job")" "error: n4: has no ib port"
  is "$(nodes_marked)$(drained_nodes)" ""
}

@test "the steps of salloc --fabric-check are checked" {
  is "$(lab run salloc --quiet -N4 --fabric-check srun printenv FABRIC_CHECK_VERDICT | tally)" "4 ok"
  break_nodes n4
  run ! lab run salloc -N4 --fabric-check srun sh -c "$mark"
  has_once "$output" "error: n4: has no ib port"
  is "$(nodes_marked)" ""
}

@test "--export=NONE loses neither the option nor the verdict" {
  is "$(lab run srun -N4 --export=NONE --fabric-check /usr/bin/printenv FABRIC_CHECK_VERDICT | tally)" "4 ok"
  job=$(submit -N4 --export=NONE --fabric-check --wrap 'srun /usr/bin/printenv FABRIC_CHECK_VERDICT')
  wait_until 30 job_is "$job" COMPLETED
  is "$(job_output "$job" | tally)" "4 ok"

  break_nodes n4
  run -1 lab run srun -N4 --export=NONE --fabric-check /bin/true
  job=$(submit -N4 --export=NONE --fabric-check --wrap true)
  wait_until 30 job_is "$job" FAILED
}

@test "check-in refused: a name that resolves to a loopback address gives a warning with both" {
  spoil_first_name
  run -0 lab run srun -N4 --fabric-check printenv FABRIC_CHECK_VERDICT
  has_once "$output" "warning: n1: its own host name resolves to 127.0.1.1"
  is "$(grep -c '^warning$' <<<"$output")" 4

  # Slurm is given the addresses, so that only a launcher would be misled.
  lab reset
  lab reconfigure 'NodeName=n[1-4] NodeAddr=10.77.0.[1-4] CPUs=8 RealMemory=8000'
  lab on n3 sed -i 's/^.* n1$/10.77.0.2 n1/' /etc/hosts
  run -0 lab run srun -N4 --fabric-check true
  has_once "$output" "warning: n3: the first node's name, n1, resolves to 10.77.0.2, which is not that node"
}

@test "flaky set-up: a node that resets a quarter of new connections is named, in 99 of 100 trials" {
  local trials=${FLAKY_SET_UP_TRIALS:-3} named=0 seed
  for ((seed = 1; seed <= trials; seed++)); do
    lab heal
    lab fault tcp-reset n3 25 "$seed"
    run lab run srun -N4 --fabric-check true
    if ((status == 0)) && [[ $(grep -F '[tcp-flaky]' <<<"$output" | cut -d: -f3) == " n3" ]]; then
      named=$((named + 1))
    else
      echo "# seed $seed: $output" >&3
    fi
  done
  echo "# named in $named of $trials trials" >&3
  ((100 * named >= 99 * trials))
}

# unknown_with NODE SHELL_LINE [TIMEOUT]: with that in front of the node's helper, every task runs and none is told that all is well.
unknown_with() {
  settings "timeout = \"${3:-5s}\""
  wrap_helper "$1" "$2"
  [[ -n $2 ]] || lab on "$1" rm "$LAB_PREFIX/bin/fabric-check"
  run -0 lab run timeout 30 srun -N4 --ntasks-per-node=2 --fabric-check printenv FABRIC_CHECK_VERDICT
  is "$(grep -v '^fabric-check: ' <<<"$output" | tally)" "8 unknown"
  has "$output" "fabric-check: "
  is "$(drained_nodes)" ""
  wait_until 30 only_notes_left
}

# Without an epilog, the note of a job's silent nodes stays for a day.
only_notes_left() {
  local node
  for node in $(lab nodes); do ! files_left "$node" | grep -Ev '/steps/[0-9]+(/silent[.a-z0-9]+)?$' || return; done
  ! lab root pgrep --exact fabric-check
}

@test "a helper that crashes on the first node gives unknown" { unknown_with n1 'kill -SEGV $$'; }
@test "a helper that hangs on the first node gives unknown" { unknown_with n1 'kill -STOP $$'; }
@test "a helper that hangs on another node gives unknown" { unknown_with n4 'kill -STOP $$'; }

@test "a helper that is missing on another node gives unknown, and that node is named" {
  unknown_with n3 '' 15s
  has_once "$output" "n3: did not answer the check in time"
}

@test "a batch job whose helper crashes runs, with unknown" {
  wrap_helper n1 'kill -SEGV $$'
  job=$(submit -N4 --fabric-check --wrap 'printenv FABRIC_CHECK_VERDICT')
  wait_until 30 job_is "$job" COMPLETED
  is "$(job_output "$job" | tail -n 1)" unknown
}

@test "the directory of a step whose slurmstepd was killed goes with the next step, and a running step's stays" {
  script='echo "$PPID" >"stepd.$SLURM_JOB_ID"; until [ -e finish ]; do sleep 0.1; done'
  killed=$(submit -w n1 --fabric-check --wrap "$script")
  running=$(submit -w n1 --fabric-check --wrap "$script")
  for job in "$killed" "$running"; do wait_until 30 test -s "$LAB_DIR/stepd.$job"; done
  lab on n1 kill -KILL "$(<"$LAB_DIR/stepd.$killed")"
  has "$(files_left n1)" "/steps/$killed."

  lab run srun -w n1 --fabric-check true
  lacks "$(files_left n1)" "/steps/$killed"
  has "$(files_left n1)" "/steps/$running."
  : >"$LAB_DIR/finish"
  wait_until 30 nothing_left
}

@test "64 tasks on a node start one helper" {
  wrap_helper n2 "echo started >>$LAB_DIR/starts"
  run -0 lab run srun -w n1,n2 -n128 --overcommit --fabric-check printenv FABRIC_CHECK_VERDICT
  is "$(tally <<<"$output")" "128 ok"
  is "$(<"$LAB_DIR/starts")" started
}

@test "the check runs in a step with --mem=64M, and stays under 20 MiB" {
  # The lab has no cgroups to enforce the limit, so the helper is measured.
  cp "$LAB_PREFIX/bin/fabric-check" "$LAB_DIR/real-helper"
  replace_helper n1 <<<$'#!/bin/sh\n'"exec /usr/bin/time -f %M -o $LAB_DIR/kib $LAB_DIR/real-helper \"\$@\""
  is "$(lab run srun -N4 --mem=64M --fabric-check printenv FABRIC_CHECK_VERDICT | tally)" "4 ok"
  kib=$(<"$LAB_DIR/kib")
  echo "# $kib KiB" >&3
  ((kib < 20 * 1024))
}

@test "a soak of overlapping and cancelled steps leaks nothing and finds nothing" {
  local rounds=$((${SOAK_STEPS:-40} / 5))
  cat >"$LAB_DIR/soak" <<'END'
step() { srun --overlap --mem=100M --fabric-check "$@"; }
for round in $(seq "$1"); do
  for nodes in 4 3 2; do step -N$nodes -n$nodes printenv FABRIC_CHECK_VERDICT & done
  step -N4 -n8 printenv FABRIC_CHECK_VERDICT
  wait
  # Cancelled at a different moment each time: before, during or after its check.
  step -N4 -n4 --job-name=doomed sleep 600 >/dev/null 2>&1 &
  until doomed=$(squeue --noheader --steps --format='%i %j' | awk '$2 == "doomed" { print $1 }') && [ "$doomed" ]; do
    kill -0 $! || exit
  done
  sleep "0.0$((round % 10))"
  while kill -0 $! 2>/dev/null; do scancel --quiet --signal=KILL "$doomed" 2>/dev/null; sleep 0.1; done
done
END
  run -0 lab run salloc --quiet -N4 --exclusive bash soak "$rounds"
  is "$(tally <<<"$output")" "$((rounds * 17)) ok"
  wait_until 30 nothing_left
  wait_until 30 no_process --exact slurmstepd
  is "$(drained_nodes)" ""
}

@test "slurm_forward_data delivers the sender's uid, a length and the bytes, and hands back the nodes that it missed" {
  cp "$FABRIC_CHECK_BUILD/tests/cluster/forward_data" "$LAB_DIR"
  lab run timeout 60 socat -u UNIX-LISTEN:n2.socket CREATE:delivered 3>&- &
  wait_until 30 test -S "$LAB_DIR/n2.socket"
  run -1 --separate-stderr lab run ./forward_data 'n[2-3]' "$LAB_DIR/%n.socket" hello
  wait $!
  is "$output" n3
  is "$(od -An -N8 --endian=big -tu4 "$LAB_DIR/delivered" | xargs)" "$(lab run id -u) 5"
  is "$(tail -c +9 "$LAB_DIR/delivered")" hello
}
