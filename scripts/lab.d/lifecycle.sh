# Starting, stopping and resetting a lab and its daemons.
# shellcheck shell=bash disable=SC2154

lab_up() {
  local source='' prolog=0 conf=() machines=()
  vm=0 twins=0 node_count=2 leaf_size=2 rails='' use_plugin=1 sites=''
  while (($#)); do
    case $1 in
      --vm) vm=1 ;;
      --prolog) prolog=1 ;;
      --no-plugin) use_plugin=0 ;;
      --nodes | --rails | --leaf-size | --machine | --prefix | --with | --conf)
        (($# >= 2)) || die "$1 needs a value"
        case $1 in
          --nodes) node_count=$2 ;;
          --rails) rails=$2 ;;
          --leaf-size) leaf_size=$2 ;;
          --machine) twins=1 machines+=("$2") ;;
          --prefix) source=$(realpath -e -- "$2") || die "--prefix: no directory '$2'" ;;
          --with) sites+=" $2" ;;
          --conf) conf+=("$2") ;;
        esac
        shift
        ;;
      *) die "up: unknown option '$1'" ;;
    esac
    shift
  done
  rails=${rails:-$((vm || twins ? 2 : 0))}
  find_slurm
  check_up_options "$source" "$prolog"
  check_sites
  ((!twins)) || check_machines "${machines[@]}"

  remove_state
  create_state
  install_prefix "$source"
  ((!twins)) || install_twins "${machines[@]}"
  if ((prolog)); then
    conf=("Prolog=$prefix/libexec/fabric-check/prolog" "Epilog=$prefix/libexec/fabric-check/epilog"
      "PrologFlags=Alloc" "${conf[@]}")
  fi
  printf '%s\n' "${conf[@]}" >"$lab/extra.conf"
  printf '%s=%q\n' vm "$vm" node_count "$node_count" rails "$rails" prefix "$prefix" cache "$cache" \
    use_plugin "$use_plugin" twins "$twins" leaf_size "$leaf_size" sites "$sites" \
    slurm_prefix "$slurm_prefix" slurm_release "$slurm_release" >"$lab/settings"
  write_etc
  write_sites
  write_slurm_conf

  trap abandon_start EXIT
  start_hub
  wait_for_slurm
  trap - EXIT
}

# Sets slurm_prefix, and slurm_release to a number such as 2205.
find_slurm() {
  slurm_prefix=$(realpath -m -- "${FABRIC_LAB_SLURM:-/usr}")
  [[ -x $slurm_prefix/sbin/slurmd ]] ||
    die "$slurm_prefix/sbin/slurmd is missing: run scripts/install-deps lab, or correct FABRIC_LAB_SLURM"
  PATH=$slurm_prefix/sbin:$PATH
  slurm_release=$(slurmd -V | awk -F'[ .]' '{ print $2 $3 }')
}

check_up_options() {
  local source=$1 prolog=$2 program
  require_number --nodes "$node_count" 1 250
  require_number --rails "$rails" 0 8
  require_number --leaf-size "$leaf_size" 1 250
  ((vm || twins || rails == 0)) || die "--rails needs --vm, or --machine soft-roce"
  ((!vm || !twins)) || die "--vm and --machine exclude each other"
  ((!prolog)) || [[ -x $source/libexec/fabric-check/prolog ]] || die "--prolog needs a --prefix that has the prolog"
  for program in slurmctld munged nft socat; do
    command -v "$program" >/dev/null || die "$program is missing: run scripts/install-deps lab"
  done
  ((!vm)) || [[ -f $cache/kernel/vmlinux ]] || die "the VMs' kernel is missing: run scripts/install-deps lab"
  ! find_hub || die "'${lab##*/}' is already up"
}

twin_libraries() { echo "${FABRIC_CHECK_BUILD:-$lab_d/../../build}/tests/twin"; }

check_machines() {
  local machine shapes=("$lab_d"/machines/*.sh)
  shapes=("${shapes[@]##*/}")
  for machine; do
    [[ $machine != *=* ]] || require_node "${machine%%=*}"
    [[ " ${shapes[*]} " == *" ${machine#*=}.sh "* ]] || die "no shape '${machine#*=}': choose from ${shapes[*]%.sh}"
  done
  [[ -f $(twin_libraries)/libtwin_verbs.so ]] || die "$(twin_libraries) has no stand-in library: run scripts/build"
}

# install_twins [NODE=]SHAPE...: a node's own shape outranks the common one, and a node with neither has no card.
install_twins() {
  local machine node common=none
  local -A own=()
  install -m 755 "$(twin_libraries)"/libtwin_{verbs,kernel,mad,cm}.so "$lab"
  for machine; do
    if [[ $machine == *=* ]]; then own[${machine%%=*}]=${machine#*=}; else common=$machine; fi
  done
  for node in $(lab_nodes); do echo "${own[$node]:-$common}" >"$lab/live/nodes/$node/machine"; done
}

create_state() {
  local host
  mkdir -p "${lab%/*}"
  [[ -O ${lab%/*} && ! -L ${lab%/*} ]] || die "${lab%/*} must be a directory that root owns"
  mkdir "$lab"
  : >"$lab/hub"
  mkdir -p "$lab"/{faulted,live/{calls,wire}}
  mkdir -m 1777 "$lab/live/shared"
  for host in login $(lab_nodes); do mkdir -p "$lab/live/nodes/$host"; done
  cp -R "$lab_d" "$lab/lab.d"
  chmod -R a+rX "$lab/lab.d"
  (umask 077 && head -c 128 /dev/urandom >"$lab/munge.key")
}

remove_state() {
  [[ -e $lab ]] || return 0
  [[ -f $lab/hub ]] || die "$lab is not a lab's directory"
  rm -rf --one-file-system "$lab"
}

close_inherited_descriptors() {
  local fd
  for fd in /proc/self/fd/*; do
    fd=${fd##*/}
    ((fd <= 2)) || exec {fd}>&-
  done
}

start_hub() {
  local keeper environment
  lab_environment login
  (
    close_inherited_descriptors
    cd /
    exec setsid env --ignore-environment --default-signal "${environment[@]}" \
      unshare --pid --fork --kill-child --mount-proc --net --uts --ipc "$lab/lab.d/hub"
  ) </dev/null >"$lab/hub.log" 2>&1 &
  keeper=$!
  wait_until 30 record_hub "$keeper" || die "cannot create namespaces"
  wait_until 300 hosts_are_ready || die "the nodes did not start"
}

record_hub() {
  local start_time
  ! is_gone "$1" || die "the lab ended as it started"
  hub=$(pgrep --parent "$1") && find_start_time "$hub" && echo "$hub $start_time" >"$lab/hub"
}

hosts_are_ready() {
  local ready=("$lab"/live/nodes/*/ready) failed=("$lab"/live/nodes/*/failed)
  if is_gone "$hub" || [[ -e ${failed[0]} ]]; then die "the lab failed to start"; fi
  ((${#ready[@]} > node_count))
}

abandon_start() {
  local host shown=0
  tail -v -n 12 "$lab/hub.log" >&2 || true
  for host in "$lab"/live/nodes/*; do
    if [[ ! -e $host/ready || $host == */login ]] && ((shown++ < 4)); then tail -v -n 30 "$host"/*.log >&2 || true; fi
  done
  lab_down
}

lab_down() {
  if find_hub; then
    # Every process of a PID namespace ends with its first.
    kill -KILL "$hub"
    wait_until 60 is_gone "$hub" || die "process $hub does not end"
  fi
  remove_state
}

node_states() { lab_root sinfo --noheader --Node --format='%N %T' </dev/null 2>/dev/null; }

nodes_are_registered() {
  local states
  states=$(node_states) && (($(grep -Evc 'unknown|n/a|[*~]|^$' <<<"$states") >= node_count))
}

nodes_are_idle() {
  local states
  states=$(node_states) && ! grep -qv ' idle$' <<<"$states"
}

wait_for_slurm() { wait_until 120 nodes_are_registered || die "nodes did not register: $(node_states | xargs)"; }

lab_stop() {
  local nodes
  if [[ ${1:-} == controller ]]; then
    on_login stop_slurm
  else
    nodes=$(expand_nodes "${1:-}")
    on_nodes "$nodes" stop_slurm
  fi
}

lab_restart() {
  local nodes
  lab_stop "$@"
  if [[ $1 == controller ]]; then
    on_login start_slurm
  else
    nodes=$(expand_nodes "$1")
    on_nodes "$nodes" start_slurm
  fi
}

lab_reboot() {
  local training=${2:-0}
  require_node "${1:-}"
  ((!vm)) || die "a VM cannot be rebooted"
  [[ $training == never ]] || require_number SECONDS "$training" 0 3600
  [[ $training == 0 ]] || ((twins)) || die "only a twin has links that train: use up --machine"
  : >"$lab/faulted/$1"
  on_nodes "$1" reboot "$training"
}

lab_reconfigure() {
  write_slurm_conf "$@"
  if [[ -n $* ]]; then : >"$lab/reconfigured"; else rm -f "$lab/reconfigured"; fi
  reload_slurm
}

lab_install() {
  (($# == 1)) || die "usage: lab install DIR"
  [[ -f $1/bin/fabric-check ]] || die "'$1' is not a prefix that has bin/fabric-check"
  local old_files
  mapfile -t old_files < <(cut -d' ' -f1 "$lab/live/manifest")
  keep_pristine "$1"
  write_plugstack
  on_login replace_product "${old_files[@]}"
  on_nodes "$(lab_nodes)" replace_product "${old_files[@]}"
  reload_slurm
}

reload_slurm() {
  on_nodes "$(lab_nodes)" stop_slurm
  on_login reload_slurm
  on_nodes "$(lab_nodes)" reload_slurm
  wait_for_slurm
}

queue_is_empty() {
  local jobs
  jobs=$(lab_root squeue --noheader --format=%A </dev/null) && [[ -z $jobs ]]
}

resume_nodes() {
  local nodes
  nodes=$(node_states | awk '$2 ~ /drain|down|fail/ { print $1 }' | paste -sd,)
  [[ -z $nodes ]] || lab_root scontrol update "NodeName=$nodes" State=RESUME </dev/null
  nodes_are_idle
}

lab_reset() {
  on_login start_slurm
  if [[ -e $lab/reconfigured ]]; then
    # A slurmd that stops in the middle of a job's end hears of it again only much later.
    wait_until 30 no_job_is_completing || true
    lab_reconfigure ''
  fi
  # Jobs go first, because a device cannot be put back while one of them has it open.
  if ! queue_is_empty; then
    on_nodes "$(lab_nodes)" start_slurm
    lab_root scancel --quiet --user "$lab_user" </dev/null
    lab_root scancel --quiet --user root </dev/null
    wait_until 120 queue_is_empty || die "jobs remain after scancel"
  fi
  lab_heal
  on_login restore
  on_nodes "$(lab_nodes)" restore
  lab_root scontrol update NodeName="n[1-$node_count]" Comment= Weight=1 </dev/null
  wait_until 120 resume_nodes || die "nodes are not idle: $(node_states | xargs)"
}
