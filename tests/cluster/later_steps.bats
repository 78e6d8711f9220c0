# A job's steps: trouble is paid for once, and the components of a heterogeneous job do not repeat each other.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load cluster

setup_file() { start_lab --nodes 5 --prolog; }

stale=UCX_NET_DEVICES=mlx5_9:1

# Its first step pays for the trouble. The others then get a timeout that they could not wait out in the time given.
three_steps() {
  settings 'timeout = "5s"'
  [[ -z ${node_setting:-} ]] || printf '%s\n' 'timeout = "5s"' "$node_setting" | configure "$odd_node"
  job=$(lab run salloc --no-shell -N4 2>&1 | sed -n 's/.*Granted job allocation //p')
  step() { lab run env "$stale" timeout "$1" srun --jobid="$job" "${@:2}" sh -c 'echo "ran with $UCX_NET_DEVICES"'; }
  eval "${after_prolog:-}"
  step 60 "$@" >/dev/null 2>&1
  for node in n1 n2 n3 n4; do lab on "$node" sed -i 's/"5s"/"55s"/' /etc/fabric-check.toml; done
  for _ in 2 3; do
    run -0 step 12 "$@"
    is "$(grep -c '^ran with' <<<"$output")" 4
  done
  lab run scancel "$job"
  wait_until 30 nothing_runs
}

@test "with one node in observe, no step waits, and the others are still corrected" {
  for odd_node in n1 n3; do
    reset_lab
    node_setting='mode = "observe"' three_steps
    is "$(grep -c "^ran with ${stale#*=}" <<<"$output")" 1
  done
  wait_until 30 nothing_left
}

@test "not even the first step waits for a node in observe" {
  settings 'timeout = "55s"'
  printf '%s\n' 'timeout = "55s"' 'mode = "observe"' | configure n3
  run -0 lab run env "$stale" timeout 15 srun -N4 printenv UCX_NET_DEVICES
  is "$(grep -c "^${stale#*=}" <<<"$output")" 1
}

@test "a node that goes silent after the prolog is waited for once, wherever it is in the job" {
  for nodes in n1 n4 "n1 n2"; do
    reset_lab
    after_prolog="for odd in $nodes; do lab on \$odd rm -r /run/fabric-check/jobs; done" three_steps
  done
  wait_until 30 nothing_left
}

@test "steps with the option wait for a silent node once, and go on naming it" {
  after_prolog="lab on n3 rm $LAB_PREFIX/bin/fabric-check" three_steps --fabric-check
  has_once "$output" "n3: did not answer the check in time"
}

@test "a node that is silent in one job is asked again in the next" {
  after_prolog="lab on n3 rm -r /run/fabric-check/jobs" three_steps
  run -0 lab run env "$stale" srun -N4 true
  has_once "$output" "corrected: n[1-4]: "
}

@test "identical nodes judge a step's variables without a message, and different ones meet" {
  job=$(lab run salloc --no-shell -N4 2>&1 | sed -n 's/.*Granted job allocation //p')
  run -0 lab run srun --jobid="$job" true
  # A node that had to meet the others would miss this one.
  lab on n3 rm "$LAB_PREFIX/bin/fabric-check"
  run -0 lab run env "$stale" srun --jobid="$job" -w 'n[2-4]' -N3 printenv UCX_NET_DEVICES
  has_once "$output" "corrected: n[2-4]: "
  lacks "$output" "did not answer"

  reset_lab
  settings 'timeout = "5s"'
  lab on n2 sh -c 'ip link add odd0 type veth peer odd1 && ip address add 10.9.9.2/24 dev odd0 && ip link set odd0 up'
  job=$(lab run salloc --no-shell -w 'n[1-4]' 2>&1 | sed -n 's/.*Granted job allocation //p')
  run -0 lab run srun --jobid="$job" true
  lab on n2 ip link delete odd0
  lab on n3 rm "$LAB_PREFIX/bin/fabric-check"
  run -0 lab run env "$stale" srun --jobid="$job" -w 'n[2-4]' -N3 printenv UCX_NET_DEVICES
  # They miss n3, and so the first speaks only for itself.
  has_once "$output" "corrected: n2: "
}

# same_lines VARIABLE [OPTION]: het steps of several layouts print as many lines as a plain step.
same_lines() {
  local plain layout components component words
  run -0 lab run env "$1" srun -Q -N4 "${@:2}" true
  plain=${#lines[@]}
  for layout in "2 2" "1 2 2"; do
    words=()
    read -r -a components <<<"$layout"
    for component in "${components[@]}"; do words+=(: "-N$component" "${@:2}" true); done
    run -0 lab run env "$1" srun -Q "${words[@]:1}"
    is "$1, $layout: ${#lines[@]} lines: $output" "$1, $layout: $plain lines: $output"
  done
}

@test "a healthy heterogeneous job prints as much as one of one component, whatever it sets" {
  free_srun_ports
  for variable in PLAIN=1 NCCL_SOCKET_IFNAME=eth0 "$stale" MV2_USE_RoCE=1; do same_lines "$variable"; done
  for variable in PLAIN=1 "$stale"; do same_lines "$variable" --fabric-check; done
  run -0 lab run env "$stale" srun -Q -N2 printenv UCX_NET_DEVICES : -N2 printenv UCX_NET_DEVICES
  has_once "$output" "corrected: "
  is "$(grep -c "^${stale#*=}" <<<"$output")" 0
}

@test "so does a heterogeneous batch job, with or without the option" {
  free_srun_ports
  echo -e "#!/bin/sh\nsrun --het-group=0,1 true\nsrun --het-group=0,1 true" >"$LAB_DIR/het"
  echo -e "#!/bin/sh\nsrun true\nsrun true" >"$LAB_DIR/plain"
  for options in "" "--export=ALL,$stale" "--fabric-check --export=ALL,$stale"; do
    read -r -a words <<<"$options"
    plain=$(submit -N4 "${words[@]}" plain)
    het=$(submit -N2 "${words[@]}" : -N2 "${words[@]}" het)
    wait_until 60 eval '[[ -z $(lab root squeue --noheader) ]]'
    is "$(job_state "$het" | xargs)" "COMPLETED COMPLETED"
    is "$options $(job_output "$het" | wc -l)" "$options $(job_output "$plain" | wc -l)"
  done
}

@test "with the option, a fault in a later component is named and ends the whole step" {
  lab reconfigure Prolog=/bin/true
  free_srun_ports
  break_nodes n4
  run ! lab run timeout 60 srun -Q --fabric-check -w 'n[1-2]' sleep 600 : --fabric-check -w 'n[3-4]' sh -c "$mark"
  ((status != 124))
  has_once "$output" "error: n4: has no ib port"
  is "$(nodes_marked)" ""
}
