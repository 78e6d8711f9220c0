# Benchmarks on the namespace lab, and on no lab.
# shellcheck shell=bash disable=SC2154

checked_step() {
  local nodes=$1 rounds=$2 target=$3 job checked plain
  lab up --nodes "$nodes" --prefix "$prefix"
  job=$(allocate "$nodes")
  gives_verdict ok --jobid="$job" --fabric-check
  read -r checked plain < <(in_turns "lab run" "$rounds" 3 "srun --jobid=$job --fabric-check true" "srun --jobid=$job true")
  row "srun --fabric-check, $nodes nodes" "$checked" "$plain" "$target"
  helper_memory "$nodes"
}

bench_step4() { checked_step 4 30 1.4; }
bench_step64() { checked_step 64 7 1.8; }

bench_test64() {
  local job tested plain helper
  lab up --nodes 64 --prefix "$prefix" --no-plugin
  job=$(allocate 64) helper=$(lab prefix)/bin/fabric-check
  [[ $(lab run "$helper" test --job "$job" --good 64) == 'n[1-64]' ]]
  read -r tested plain < <(in_turns "lab run" 3 2 "$helper test --job $job" "srun --jobid=$job true")
  row "test in a job, 64 nodes" "$tested" "$plain" 3
}

# NCCL's chatter and its flushed requests, with one error at the very end.
bench_explain() {
  local log megabytes seconds kib
  log=$(mktemp)
  for megabytes in 10 100 1000; do
    head -c "${megabytes}MB" < <(yes 'gpu017:4711:4800 [3] NCCL INFO Channel 02/0 : 3[3] -> 11[3] [send] via NET/IB/3/GDRDMA
gpu017:4711:4800 [3] NCCL WARN NET/IB : Got completion from peer 10.0.0.2<40011> with error 5, opcode 0, len 0, vendor err 249') >"$log"
    printf '\ngpu018:99:120 [0] NCCL WARN NET/IB : Got completion from peer 10.0.0.2<40011> with error 12, opcode 0, len 0, vendor err 129\n' >>"$log"
    [[ $("$prefix/bin/fabric-check" explain "$log") == *port-unreachable* ]]
    read -r seconds kib < <(/usr/bin/time --quiet -f '%e %M' "$prefix/bin/fabric-check" explain "$log" 2>&1 >/dev/null)
    echo "explain, a log of $megabytes MB: $seconds s and $((kib / 1024)) MiB (targets: 100 MB/s, 100 MiB)"
  done
  rm "$log"
}

# Two jobs share the nodes, and the result of one is taken away.
bench_reuse() {
  local stored bare node reused judged plain variables="UCX_NET_DEVICES=eth0 NCCL_SOCKET_IFNAME=eth0"
  lab up --nodes 4 --prefix "$prefix" --prolog
  stored=$(allocate 4) bare=$(allocate 4)
  for node in $(lab nodes); do lab on "$node" find /run/fabric-check/jobs -name "$bare*" -delete </dev/null; done
  gives_verdict ok --jobid="$stored"
  read -r reused judged plain < <(in_turns "lab run" 50 3 "env srun --jobid=$stored true" \
    "env $variables srun --jobid=$stored true" "env srun --jobid=$bare true")
  row "a step that reuses the prolog's result" "$reused" "$plain" 1.15
  row "the same, with transport variables" "$judged" "$plain" 1.2
}

# Slurm follows the links anew for each step and job, so the two set-ups can take turns in one lab.
bench_idle() {
  local dir job ours theirs
  lab up --nodes 4 --prefix "$prefix"
  dir=$(lab dir)
  lab root cp /etc/slurm/plugstack.conf "$dir/with-plugin"
  : >"$dir/without"
  mkdir -m 777 "$dir/now"
  ln -s ../without "$dir/now/plugstack"
  lab reconfigure "PlugStackConfig=$dir/now/plugstack"
  job=$(allocate 4)
  read -r ours theirs < <(in_turns "lab run" 80 3 --prepare "ln -sf ../with-plugin now/plugstack" \
    --prepare "ln -sf ../without now/plugstack" "srun --jobid=$job true" "srun --jobid=$job true")
  row "no option and no prolog, against no plugin" "$ours" "$theirs" 1.05

  lab root scancel "$job"
  printf '#!/bin/sh\n' | install -m 755 /dev/stdin "$dir/empty"
  ln -s ../empty "$dir/now/prolog"
  lab reconfigure "Prolog=$dir/now/prolog" PrologFlags=Alloc
  read -r ours theirs < <(in_turns "lab run" 40 3 --prepare "ln -sf $(lab prefix)/libexec/fabric-check/prolog now/prolog" \
    --prepare "ln -sf ../empty now/prolog" "srun --nodes=1 true" "srun --nodes=1 true")
  row "a one-node job, against an empty prolog" "$ours" "$theirs" 1.05
}

# The firewall comes and goes between the turns. Each side's first job, which is not timed, teaches the nodes.
bench_firewall() {
  local kind open walled times
  lab up --nodes 4 --prefix "$prefix" --prolog
  for kind in tcp-block tcp-reject; do
    times=$(for _ in 1 2 3 4 5; do
      open=$(in_turns "lab run" 1 1 "srun --nodes=4 true")
      lab fault "$kind" all
      walled=$(in_turns "lab run" 1 1 "srun --nodes=4 true")
      lab heal
      echo "[$walled, $open]"
    done | jq --slurp --raw-output 'transpose | map(sort | .[2]) | join(" ")')
    read -r walled open <<<"$times"
    row "a later job behind $kind (target: 3 s more)" "$walled" "$open" "$(jq -n "1 + 3000 / $open")"
  done
}

# Only the controller knows of the other nodes. One in ten has a degraded rail, and one in a hundred is drained.
bench_status() {
  local ours page theirs helper node port
  lab up --nodes 1 --prefix "$prefix"
  add_made_up_nodes 9999 32
  # Each has a time and a switch port of its own, so that they make no incident.
  for node in $(seq 1 10 9999); do
    port=mlx5_$((node / 10 % 8)):1
    printf 'update NodeName=m%d Comment="{fabric-check/1 degraded/%d/link-down/%s cable/0//%s/leaf%d%%20port%%201 rails/0//%s}"\n' \
      "$node" $((EPOCHSECONDS - 100 * node)) "$port" "$port" "$node" "$(seq -s, -f 'mlx5_%g:1' 0 7)"
  done | lab root scontrol >/dev/null
  lab root scontrol update NodeName="$(seq -s, -f 'm%g' 5 100 9999)" State=DRAIN \
    Reason='fabric-check: link-down mlx5_0:1: observed Down, expected Active'
  helper=$(lab prefix)/bin/fabric-check
  [[ $(lab run "$helper" status) == *"10000 nodes: 1 incident, 100 drained, 1000 degraded"* ]]
  read -r ours page theirs < <(in_turns "lab run" 10 3 --ignore-failure "$helper status" "$helper status --html page.html" \
    "sinfo --noheader --format=%D")
  row "status, 10,000 nodes (target: 1 s more than sinfo)" "$ours" "$theirs" "$(jq -n "1 + 1000 / $theirs")"
  row "the same, with its page" "$page" "$theirs" "$(jq -n "1 + 1000 / $theirs")"
}

# add_made_up_nodes COUNT LEAF_SIZE: m1, m2 and so on, which have no slurmd.
add_made_up_nodes() {
  local first leaves=0 topology
  topology=$(
    for ((first = 1; first <= $1; first += $2)); do
      echo "SwitchName=leaf$((++leaves)) Nodes=m[$first-$((first + $2 - 1 < $1 ? first + $2 - 1 : $1))]"
    done
    echo "SwitchName=spine Switches=leaf[1-$leaves]"
  )
  lab root sh -c 'cat >/etc/slurm/topology.conf' <<<"$topology"
  lab stop all
  # shellcheck disable=SC2016
  lab root sh -c 'printf "%s\n" "$@" >>/etc/slurm/slurm.conf' sh TopologyPlugin=topology/tree SlurmdTimeout=0 \
    "NodeName=m[1-$1] NodeAddr=127.1.0.1 Port=[20001-$((20000 + $1))]" </dev/null
  lab restart controller
}

bench_capture() {
  local ours theirs
  [[ -n $capture ]] || return 0
  read -r ours theirs < <(in_turns env 30 10 "$prefix/bin/fabric-check node --root $capture" \
    "cat $(echo "$capture"/sys/class/infiniband/*/ports/*/state)")
  row "node --root, against cat of the state files" "$ours" "$theirs" 3
}

bench_scale() {
  local cost
  cmake --build "$build" --target message_cost simulate >&2
  lab up --nodes 1 --no-plugin
  cp "$build/tests/bench/message_cost" "$(lab dir)"
  cost=$(lab on n1 ./message_cost n1 </dev/null)
  echo "simulated, with the $cost ms that one message takes in the lab:"
  "$build/tests/simulator/simulate" scale --message-ms "$cost"
}
