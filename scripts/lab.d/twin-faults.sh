# The faults of a twin's cards. They take the place of those of the same name in node-faults.sh.
# shellcheck shell=bash disable=SC2154

# verbs_of RAIL: the device file's name, for a rail's number or a device's name.
verbs_of() {
  local rails_here verbs
  mapfile -t rails_here <"$rail_list"
  if [[ $1 =~ ^[0-9]+$ ]]; then
    echo "${rails_here[$1]:?$host has no rail $1}"
    return
  fi
  verbs=$(grep -lxF -- "$1" /sys/class/infiniband_verbs/*/ibdev) || die "$host has no device '$1'"
  verbs=${verbs%/ibdev}
  echo "${verbs##*/}"
}

# on_rails FAULT RAIL|all [ARG]...
on_rails() {
  local chosen verbs
  if [[ $2 == all ]]; then chosen=$(<"$rail_list"); else chosen=$(verbs_of "$2"); fi
  on_heal note_cable_change
  for verbs in $chosen; do "$1" "$verbs" "${@:3}"; done
  note_cable_change
}

device_of() { echo "/sys/class/infiniband/$(<"/sys/class/infiniband_verbs/$1/ibdev")"; }
cable_value() { sed -n "s/^$2=//p" "$cables/$1.1" | tail -n 1; }
write_cable() { echo "$2=$3" >>"$cables/$1.1"; }

# change_cable VERBS KEY VALUE
change_cable() {
  on_heal write_cable "$1" "$2" "$(cable_value "$1" "$2")"
  write_cable "$@"
}

# change_port VERBS FILE TEXT
change_port() {
  local file
  file=$(realpath "$(device_of "$1")")/ports/1/$2
  on_heal replace_text "$file" "$(<"$file")"
  replace_text "$file" "$3"
}

# No reader of sysfs ever sees a half-written file.
replace_text() { echo "$2" >"$1~" && mv "$1~" "$1"; }

pull_cable() {
  local port netdev neighbour
  port=$(device_of "$1")/ports/1
  netdev=$(cable_value "$1" netdev)
  change_port "$1" state '1: DOWN'
  if [[ $(<"$port/link_layer") == InfiniBand ]]; then
    change_port "$1" phys_state '2: Polling'
    replace_text "$port/counters/link_downed" $(($(<"$port/counters/link_downed") + 1))
  else
    change_port "$1" phys_state '3: Disabled'
    while read -r neighbour; do
      set_aside "$neighbour" "$neighbour.silent"
    done < <(grep -lx --exclude='*.silent' "$(cable_value "$1" station)" "$wire/$(cable_value "$1" network)"/neighbours/*)
  fi
  # Slurm needs the management interface.
  [[ -n $netdev && $netdev != eth0 ]] || return 0
  ip link set "$netdev" down
  on_heal wait_until 30 has_carrier "$netdev"
  on_heal ip link set "$netdev" up
}

# change_partitions VERBS PKEY...
change_partitions() {
  local key slot=0
  for key in "${@:2}"; do change_port "$1" "pkeys/$((slot++))" "$key"; done
}

rename_device() {
  local device
  device=$(device_of "$1")
  set_aside "$device" "${device%/*}/$2"
  on_heal replace_text "/sys/class/infiniband_verbs/$1/ibdev" "${device##*/}"
  replace_text "/sys/class/infiniband_verbs/$1/ibdev" "$2"
}

remove_device() {
  set_aside "$(device_of "$1")" "/run/lab/$1.device"
  set_aside "/sys/class/infiniband_verbs/$1" "/run/lab/$1.verbs"
  hide_device_file "$1"
}

hide_device_file() { set_aside "/dev/infiniband/$1" "/dev/.$1"; }

close_device_file() {
  chmod 600 "/dev/infiniband/$1"
  on_heal chmod 666 "/dev/infiniband/$1"
}

deny_to_steps() {
  : >"/run/lab/denied/$1"
  on_heal rm -f "/run/lab/denied/$1"
}

fault_link_down() { on_rails pull_cable "$1"; }
fault_port_init() { on_rails change_port "$1" state '2: INIT'; }
fault_rdma_drop() { on_rails change_cable "$1" largest_packet -1; }
fault_large_drop() { on_rails change_cable "$1" largest_packet "$large_packet_bytes"; }
fault_cut_switch() { on_rails change_cable "$1" uplink_cut 1; }
fault_needs_header() { on_rails change_cable "$1" needs_header 1; }
fault_lose_arp() { on_rails change_cable "$1" lost_arps 1; }
fault_datagram_drop() { on_rails change_cable "$1" drops_datagrams 1; }
fault_class_drop() { on_rails change_cable "$1" dropped_class "$2"; }
fault_level_drop() { on_rails change_cable "$1" dropped_level "$2"; }
fault_refuse_sends() { on_rails change_cable "$1" largest_send "$large_packet_bytes"; }
fault_new_manager() { on_rails change_port "$1" sm_lid "$2"; }
fault_partition() { on_rails change_partitions "$@"; }
fault_throttle() { on_rails change_cable "$1" mbit "$2"; }
fault_slow_card() { on_rails change_cable "$1" card_mbit "$2"; }
fault_loss() { on_rails change_cable "$1" lost_per_mille $(($2 * 10)); }
fault_bad_path() { on_rails change_cable "$1" has_bad_way 1; }
fault_rename() { on_rails rename_device "$1" "$2"; }
fault_rail_absent() { on_rails remove_device "$1"; }
fault_root_only() { on_rails close_device_file "$1"; }
fault_device_missing() { on_rails hide_device_file "$1"; }
fault_device_cgroup() { on_rails deny_to_steps "$1"; }

# As RoCE does, it takes the largest RDMA MTU that fits beside the headers.
fault_mtu() {
  local mtu=4096 header_bytes=96
  while ((mtu > 256 && mtu + header_bytes > $2)); do mtu=$((mtu / 2)); done
  on_rails change_cable "$1" mtu "$mtu"
}

fault_no_provider() {
  local provider
  while read -r provider; do
    set_aside "/etc/libibverbs.d/$provider.driver" "/run/lab/$provider.driver"
  done < <(sort -u "$cables"/*.provider)
}
