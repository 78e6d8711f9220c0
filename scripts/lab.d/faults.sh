# Faults as the caller sees them, and those that the switches stage. The nodes' own are in node-faults.sh.
# shellcheck shell=bash disable=SC2154

readonly roce_port=4791

lab_fault() {
  (($# >= 2)) || die "usage: lab fault KIND NODE [ARG]..."
  local kind=$1 nodes rail=${3:-0}
  nodes=$(expand_nodes "$2")
  shift 2
  # srun returns before its job's epilog has run, and that epilog must not meet a fault that is meant for the next job.
  wait_until 30 no_job_is_completing || true
  case $kind in
    link-down | rdma-drop | large-drop | root-only | device-missing | rail-absent | throttle | mtu | rename | \
      no-provider | device-cgroup | lose-arp | datagram-drop | class-drop | loss | bad-path)
      ((twins || rails > 0)) || die "$kind needs a lab with rails: use up --vm or up --machine"
      ((twins)) || require_number RAIL "$rail" 0 $((rails - 1))
      ;;
    port-init | needs-header | cut-switch | partition | level-drop | refuse-sends | new-manager | slow-card)
      ((twins)) || die "$kind needs twins: use up --machine"
      ;;
  esac
  case $kind in
    rdma-drop) drop_rdma "udp dport $roce_port" ;;
    large-drop) drop_rdma "udp dport $roce_port meta length > $large_packet_bytes" ;;
    # The opcode of a datagram, to any queue pair but the one that sets connections up.
    datagram-drop) drop_rdma "udp dport $roce_port @th,64,8 0x64 @th,104,24 != 1" ;;
    # Soft-RoCE takes its source port from the queue pair's number.
    bad-path) drop_rdma "udp dport $roce_port udp sport & 7 == 0" ;;
    loss)
      require_number PERCENT "${2:-1}" 1 100
      drop_rdma "udp dport $roce_port numgen random mod 100 < ${2:-1}" "${2:-1}"
      ;;
    slow-card)
      require_number MBIT "${2:-}" 1 10000
      stage_on_nodes "$rail" "$2"
      ;;
    lose-arp) if ((twins)); then stage_on_nodes "$rail"; else drop_first_arps $((rail + 1)); fi ;;
    class-drop)
      require_number CLASS "${2:-}" 1 255
      drop_rdma "udp dport $roce_port ip dscp $(($2 >> 2))" "$2"
      ;;
    level-drop | new-manager)
      require_number NUMBER "${2:-}" 1 49151
      stage_on_nodes "$rail" "$2"
      ;;
    cut-switch)
      nodes=$(nodes_on_same_leaves)
      stage_on_nodes "$rail"
      ;;
    partition)
      [[ "${*:2} " =~ ^(0x[0-9a-f]{4} ){1,16}$ ]] || die "give 1 to 16 keys like 0x8001, not '${*:2}'"
      stage_on_nodes "$rail" "${@:2}"
      ;;
    device-cgroup) stage_on_nodes "${1:-all}" ;;
    tcp-large-drop)
      drop_at_switch 0 "tcp sport != { $spared_ports } tcp dport != { $spared_ports } meta length > $large_packet_bytes"
      ;;
    tcp-reset)
      require_number PERCENT "${1:-}" 1 100
      require_number SEED "${2:-}" 0 4294967295
      stage_on_nodes "$1" "$2"
      ;;
    low-memlock)
      require_number KIB "${1:-64}" 0 4194304
      stage_on_nodes "${1:-64}"
      ;;
    throttle)
      require_number MBIT "${2:-2}" 1 10000
      ((twins)) || throttle_at_switch $((rail + 1)) "${2:-2}"
      stage_on_nodes "$rail" "${2:-2}"
      ;;
    mtu)
      require_number BYTES "${2:-1000}" 400 9000
      stage_on_nodes "$rail" "${2:-1000}"
      ;;
    rename) stage_on_nodes "$rail" "${2:-roce$rail}" ;;
    link-down | port-init | needs-header | root-only | device-missing | rail-absent | refuse-sends) stage_on_nodes "$rail" ;;
    tcp-block | tcp-reject | disk-full | no-provider) stage_on_nodes ;;
    *) die "no fault '$kind': see lab --help" ;;
  esac
}

no_job_is_completing() {
  local jobs
  jobs=$(lab_root timeout 5 squeue --noheader --states=completing </dev/null 2>/dev/null) && [[ -z $jobs ]]
}

# This and the next five functions act on lab_fault's kind, nodes and rail.
stage_on_nodes() {
  local node
  for node in $nodes; do : >"$lab/faulted/$node"; done
  on_nodes "$nodes" "fault_${kind//-/_}" "$@"
}

nodes_on_same_leaves() {
  local node leaves=' '
  for node in $nodes; do leaves+="$(leaf_of "$node") "; done
  for node in $(lab_nodes); do [[ $leaves != *" $(leaf_of "$node") "* ]] || echo "$node"; done
}

# drop_rdma MATCH [ARG_FOR_TWINS]
drop_rdma() {
  if ((twins)); then stage_on_nodes "$rail" "${@:2}"; else drop_at_switch $((rail + 1)) "$1"; fi
}

drop_at_switch() {
  local network=$1 match=$2 node port
  {
    echo 'add table bridge faults'
    echo 'add chain bridge faults forward { type filter hook forward priority 0; }'
    for node in $nodes; do
      port=$(switch_port "$node" "$network")
      echo "add rule bridge faults forward iifname \"$port\" $match drop"
      echo "add rule bridge faults forward oifname \"$port\" $match drop"
    done
  } | in_hub nft -f -
}

# Each of the nodes loses its next request. The rule's counter shows that one was.
drop_first_arps() {
  local node
  for node in $nodes; do
    lab_on "$node" ip neighbour flush dev "eth$1"
    printf '%s\n' 'add table bridge faults' 'add chain bridge faults entry { type filter hook prerouting priority 0; }' \
      "add rule bridge faults entry iifname \"$(switch_port "$node" "$1")\" arp operation request numgen inc mod 1000000 0 counter drop" |
      in_hub nft -f -
  done
}

throttle_at_switch() {
  local network=$1 mbit=$2 node port
  for node in $nodes; do
    port=$(switch_port "$node" "$network")
    in_hub "$lab/lab.d/node" login throttle_interface "$port" "$mbit"
    echo "$port" >>"$lab/throttled"
  done
}

lab_heal() {
  local port
  in_hub nft flush ruleset
  if [[ -e $lab/throttled ]]; then
    sort -u "$lab/throttled" | while read -r port; do in_hub tc qdisc del dev "$port" root; done
    rm "$lab/throttled"
  fi
  on_nodes "$(ls "$lab/faulted")" heal
  rm -f "$lab"/faulted/*
}
