# Ways into a running lab.
# shellcheck shell=bash disable=SC2154

# Sets start_time. Every command of every test comes here, so this starts no program.
find_start_time() {
  local fields
  read -ra fields 2>/dev/null <"/proc/$1/stat" && start_time=${fields[21]}
}

# The hub is the lab's first process. The start time tells it from a later process with the same id.
find_hub() {
  local started start_time
  [[ -s $lab/hub ]] && read -r hub started <"$lab/hub" && find_start_time "$hub" && [[ $start_time == "$started" ]]
}

require_node() {
  if ! [[ $1 =~ ^n[1-9][0-9]{0,2}$ ]] || ((${1#n} > node_count)); then
    die "no node '$1': this lab has n1 to n$node_count"
  fi
}

expand_nodes() {
  if [[ $1 == all ]]; then lab_nodes; else require_node "$1" && echo "$1"; fi
}

# lab_environment HOST
lab_environment() {
  local path=$prefix/bin:$lab/lab.d/bin:$slurm_prefix/sbin:$slurm_prefix/bin
  environment=("PATH=$path:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" LANG=C.UTF-8
    "FABRIC_LAB_CACHE=$cache" HOME=/root)
  if [[ $1 == login ]] || ! conf_is_elsewhere; then environment+=(SLURM_CONF=/etc/slurm/slurm.conf); fi
}

in_hub() { nsenter --target "$hub" --pid --mount --net --uts --ipc --root --wd "$@"; }

in_namespace() {
  local host=$1 environment node_clock=()
  shift
  lab_environment "$host"
  [[ $host == login ]] || find_node_clock "$host"
  in_hub nsenter --target "$(<"$lab/live/nodes/$host/pid")" --mount --net --uts --ipc --root --wd "${node_clock[@]}" \
    env --ignore-environment --chdir="$lab/live/shared" "${environment[@]}" "$@"
}

# The command and its results pass through the shared mount. The connection carries only its name and its input.
in_vm() {
  local node=$1 environment call status
  shift
  lab_environment "$node"
  call=$(mktemp -d "$lab/live/calls/XXXXXXXX")
  set -- env --ignore-environment --chdir="$lab/live/shared" "${environment[@]}" "$@"
  printf " '%s'" "${@//\'/\'\\\'\'}" >"$call/command"
  in_hub "$lab/lab.d/vm-call" "$(node_address "$node" 0)" "$agent_port" "${call##*/}" || true
  [[ -s $call/status ]] || die "$node does not answer; see 'lab log $node console'"
  status=$(<"$call/status")
  cat "$call/stdout"
  cat "$call/stderr" >&2
  rm -r "$call"
  return "$status"
}

lab_on() {
  (($# >= 2)) || die "usage: lab on NODE CMD..."
  require_node "$1"
  if ((vm)); then in_vm "$@"; else in_namespace "$@"; fi
}

lab_hub() {
  (($#)) || die "usage: lab hub CMD..."
  in_hub "$@"
}

lab_root() {
  (($#)) || die "usage: lab root CMD..."
  in_namespace login "$@"
}

lab_run() {
  local conf=slurm.conf
  if [[ ${1:-} == --propagate ]]; then
    shift
  elif ((vm || twins)); then
    conf=keep-memlock.conf
  fi
  (($#)) || die "usage: lab run [--propagate] CMD..."
  limit_like_a_login_node
  in_namespace login setpriv --reuid "$lab_uid" --regid "$lab_uid" --init-groups \
    env "SLURM_CONF=/etc/slurm/$conf" "HOME=$lab/live/shared" "USER=$lab_user" "LOGNAME=$lab_user" SHELL=/bin/bash "$@"
}

# Slurm copies these limits to the job, so they must not depend on the caller's.
limit_like_a_login_node() {
  ulimit -S -n 1024 -c 0
  ulimit -l 8192 2>/dev/null || true
}

# Runs one of the actions in lab.d/node on each node of a list, all at once.
on_nodes() {
  local nodes=$1 node pid pids=() status=0
  shift
  for node in $nodes; do
    lab_on "$node" "$lab/lab.d/node" "$node" "$@" </dev/null &
    pids+=($!)
  done
  for pid in "${pids[@]}"; do wait "$pid" || status=$?; done
  return "$status"
}

on_login() { lab_root "$lab/lab.d/node" login "$@" </dev/null; }

lab_dir() { echo "$lab/live/shared"; }
lab_prefix() { echo "$prefix"; }

lab_log() {
  local node=${1:-} logs=$lab/live/nodes
  if [[ $node == controller ]]; then
    cat "$logs/login/slurmctld.log"
    return
  fi
  require_node "$node"
  case ${2:-syslog} in
    # Datagrams are stored end to end; each begins with its priority and date.
    syslog) sed -E 's/<[0-9]+>([A-Z][a-z]{2} [ 0-9]{2} [0-9:]{8} )/\n\1/g' "$logs/$node/syslog.log" | awk NF ;;
    slurmd | console) cat "$logs/$node/$2.log" ;;
    *) die "no log '$2': choose syslog, slurmd or console" ;;
  esac
}

lab_counter() {
  (($# == 2)) || die "usage: lab counter NODE DEVICE"
  on_nodes "$1" sent_packets "$2"
}
