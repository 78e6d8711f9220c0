# How a namespace node gets the cards of a machine in machines/. The library that drives them is in tests/twin.
# shellcheck shell=bash disable=SC2154

readonly cables=/run/lab/cables wire=/run/lab/wire rail_list=/run/lab/rails
readonly twin_bus=/sys/class/twin/pci0000:00
# Longer than the run of empty slots after which fabric-check stops reading a table.
readonly table_slots=20 stations_per_node=64 twin_mbit=200 first_forwarding_lid=0x4000

become_twin() {
  local cards=0
  mkdir -p "$cables" "$wire" /run/lab/{class-net,denied} /dev/infiniband
  : >"$rail_list"
  [[ -p $cables/bell ]] || mkfifo -m 666 "$cables/bell"
  mount --bind "$lab/live/wire" "$wire"
  mount --bind /sys/class/net /run/lab/class-net
  mount -t tmpfs -o mode=755 twin /sys/class
  mkdir /sys/class/{net,infiniband,infiniband_verbs}
  mount --bind /run/lab/class-net /sys/class/net
  [[ ! -d /sys/bus/pci/devices ]] || mount -t tmpfs -o mode=755 twin /sys/bus/pci/devices
  echo 1024 >/proc/sys/net/unix/max_dgram_qlen
  echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore

  # The helper ignores LD_LIBRARY_PATH, so the stand-in takes the real library's place.
  mount --bind "$lab/libtwin_verbs.so" "$(library_path libibverbs.so.1)"
  mount --bind "$lab/libtwin_mad.so" "$(library_path libibmad.so.5)"
  ulimit -S -l hard
  prlimit --memlock --noheadings --raw --output HARD >/run/lab/memlock-ceiling
  echo "$lab/libtwin_kernel.so" >/etc/ld.so.preload

  # shellcheck source=/dev/null
  source "$lab/lab.d/machines/$(<"$logs/machine").sh"
  note_cable_change
}

library_path() { ldconfig -p | awk -v name="$1" '$1 == name && !seen++ { print $NF }'; }

# The library reads a port's files again only when the first has grown. The second wakes those who wait for events.
note_cable_change() {
  echo >>"$cables/changes"
  echo 1<>"$cables/bell"
}

# A card that the faults' RAIL argument counts.
rail() {
  echo "uverbs$cards" >>"$rail_list"
  card "$@"
}

# card NAME [KEY=VALUE]...: a device with one port. docs/lab.md lists the keys.
card() {
  local name=$1 verbs=uverbs$cards bus function device port
  local kind=ib provider=mlx5 network=1 netdev='' station=$((cards + 1)) sm_lid=1 pkeys=0xffff needs_header=0
  local type=MT4123 board=MT_0000000223 firmware=20.39.1002 rate='200 Gb/sec (4X HDR)' mtu=''
  local slot='' address='' gids=1 largest_packet=4096 counts_header=1 resolves_in_turn=0
  local vlan='' subnet=0 cable=''
  printf -v bus %02x $((0x10 + cards))
  local "${@:2}"
  station=$((${host#n} * stations_per_node + station))
  function=$twin_bus/0000:00:$(printf %02x.%x $((16#$bus / 8)) $((16#$bus % 8)))/0000:$bus:00.${slot:-0}
  device=$function/infiniband/$name
  port=$device/ports/1

  mkdir -p "$port"/{gids,pkeys,counters,hw_counters,gid_attrs/{types,ndevs}} "/sys/class/infiniband_verbs/$verbs"
  mkdir -p "$wire/$kind$network"
  chmod 777 "$wire/$kind$network"
  ln -s "..${device#/sys/class}" /sys/class/infiniband
  mknod -m 666 "/dev/infiniband/$verbs" c 1 3
  put_files "/sys/class/infiniband_verbs/$verbs" "ibdev=$name" abi_version=1
  put_files "$device" 'node_type=1: CA' "node_guid=$(guid_of "$network" "$station")"
  put_files "$port" 'state=4: ACTIVE' 'phys_state=5: LinkUp' "rate=$rate"
  if [[ $provider == rxe ]]; then put_files "$device" "parent=$netdev"; else add_pci_function; fi
  "add_${kind}_port"
  add_transport_counters

  echo "$provider" >"$cables/$verbs.provider"
  printf '%s\n' "network=$kind$network" "station=$station" "leaf=$(leaf_of "$host")" "mtu=$mtu" "largest_packet=$largest_packet" \
    "manager=$network" "counts_header=$counts_header" "resolves_in_turn=$resolves_in_turn" \
    {,card_}"mbit=$twin_mbit" "needs_header=$needs_header" "table_slots=$table_slots" "netdev=$netdev" "subnet=$subnet" \
    "$cable" >"$cables/$verbs.1"
  cards=$((cards + 1))
}

with_rdma_cm() {
  mount --bind "$lab/libtwin_cm.so" "$(library_path librdmacm.so.1)"
  mknod -m 666 /dev/infiniband/rdma_cm c 1 3
  mkdir -p "$wire/cm"
  chmod 777 "$wire/cm"
}

# smi_device NAME PARENT: it has its parent's ports, and no device file.
smi_device() {
  local parent
  parent=$(realpath "/sys/class/infiniband/$2")
  cp -a "$parent" "${parent%/*}/$1"
  ln -s "..${parent#/sys/class}/../$1" /sys/class/infiniband
}

# representors DEVICE COUNT: further ports that are Active, and have no GID.
representors() {
  local ports=/sys/class/infiniband/$1/ports number
  for ((number = 2; number < $2 + 2; number++)); do
    cp -a "$ports/1" "$ports/$number"
    fill_table "$ports/$number/gids" 0000:0000:0000:0000:0000:0000:0000:0000
  done
}

# gpu_switch_ports BOARD FIRST_NUMBER: four functions of one card, on a subnet of the node's own that the first manages.
gpu_switch_ports() {
  local slot
  for slot in 0 1 2 3; do
    card "mlx5_$(($2 + slot))" "network=$((200 + ${host#n}))" bus=81 "slot=$slot" "station=$((60 + slot))" \
      "sm_lid=$((${host#n} * stations_per_node + 60))" type=MT4129 "board=$1" 'rate=100 Gb/sec (2X HDR)' mtu=512
  done
}

# put_files DIRECTORY NAME=TEXT...
put_files() {
  local entry
  for entry in "${@:2}"; do echo "${entry#*=}" >"$1/${entry%%=*}"; done
}

guid_of() { printf '0200:00ff:fe%02x:%04x' "$1" "$2"; }

# fill_table DIRECTORY EMPTY VALUE...
fill_table() {
  local values=("${@:3}") slot
  for ((slot = 0; slot < table_slots; slot++)); do echo "${values[slot]:-$2}" >"$1/$slot"; done
}

# This and the next three functions act on card's variables. The library counts in these files, as whichever user.
add_transport_counters() {
  local names=({local_ack_timeout_err,req_transport_retries_exceeded}'=0')
  [[ $provider != rxe ]] || names=({completer_retry_err,retry_exceeded_err}'=0')
  umask 0
  put_files "$port/hw_counters" "${names[@]}"
  umask 022
}

add_pci_function() {
  local class=0x020700 link=('current_link_speed=32.0 GT/s PCIe' 'max_link_speed=32.0 GT/s PCIe' {current,max}_link_width=16)
  [[ $kind == ib ]] || class=0x020000
  put_files "$device" "board_id=$board" "hca_type=$type" "fw_ver=$firmware"
  # Such a driver gives the node's description for its type, and rdma-ndd has put the host and the device there.
  [[ -n $board ]] || { rm "$device/board_id" && put_files "$device" {hca_type,node_desc}"=$host $name"; }
  put_files "$function" vendor=0x15b3 "device=$(printf %#x "${type#MT}")" "class=$class" numa_node=0 \
    "local_cpulist=$(</sys/devices/system/cpu/online)" "${link[@]}"
  put_files "${function%/*}" "${link[@]}"
  printf '\x82\x07\x00Twin VP\x90\x15\x00PN\x07MCX-%03dSN\x08TW%06d\x78' "$cards" "$station" >"$function/vpd"
  chmod 600 "$function/vpd"
  ln -s "../../../${function##*/}" "$device/device"
  ln -s "../../../../../bus/pci/drivers/${provider}_core" "$function/driver"
  [[ ! -d /sys/bus/pci/devices ]] || ln -s "../../..${function#/sys}" /sys/bus/pci/devices
}

add_ib_port() {
  local keys lid table=()
  mtu=${mtu:-4096}
  read -r -a keys <<<"$pkeys"
  put_files "$port" link_layer=InfiniBand "lid=$(printf %#x "$station")" "sm_lid=$(printf %#x "$sm_lid")"
  put_files "$port/counters" {link_downed,link_error_recovery,local_link_integrity_errors,port_rcv_errors,symbol_error}=0 port_{xmit,rcv}_data=0
  # In a routed subnet, a second GID has the LID at which the other subnets reach the port.
  for lid in 0 $( ((subnet == 0)) || echo $((first_forwarding_lid + station))); do
    table+=("$(printf 'fe80:0000:%04x:%04x:%s' "$lid" "$subnet" "$(guid_of "$network" "$station")")")
  done
  fill_table "$port/gids" fe80:0000:0000:0000:0000:0000:0000:0000 "${table[@]}"
  fill_table "$port/pkeys" 0x0000 "${keys[@]}"
  [[ -n $netdev ]] || return 0
  add_interface "$netdev" $((100 + network))
  mkdir -p "$function/net/$netdev"
  put_files "$function/net/$netdev" type=32 dev_port=0
}

mapped_gid() {
  local ipv4
  IFS=./ read -r -a ipv4 <<<"$1"
  printf '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x' "${ipv4[@]:0:4}"
}

# A hardware adapter has each address twice, for RoCE v1 and v2.
add_roce_port() {
  local versions=('IB/RoCE v1' 'RoCE v2') table=() gid version owner=$netdev
  [[ $provider != rxe ]] || versions=('RoCE v2')
  mtu=${mtu:-1024}
  address=${address:-$(node_address "$host" "$network")/24}
  [[ -z $netdev || -e /sys/class/net/$netdev ]] || add_interface "$netdev" "$network" "$address"
  put_files "$port" link_layer=Ethernet lid=0x0 sm_lid=0x0 pkeys/0=0xffff
  mkdir -p "$wire/$kind$network/neighbours"
  [[ -z $vlan ]] || add_interface "$netdev.$vlan" "$vlan"
  for gid in "fe80:0000:0000:0000:$(guid_of "$network" "$station")" "$(mapped_gid "$address")" \
    ${vlan:+"$(mapped_gid "$(node_address "$host" "$vlan")")"}; do
    ((gids)) || break
    ((${#table[@]} < 2 * ${#versions[@]})) || owner=$netdev.$vlan
    echo "$station" >"$wire/$kind$network/neighbours/$gid"
    for version in "${versions[@]}"; do
      put_files "$port/gid_attrs" "types/${#table[@]}=$version" "ndevs/${#table[@]}=$owner"
      table+=("$gid")
    done
  done
  fill_table "$port/gids" 0000:0000:0000:0000:0000:0000:0000:0000 "${table[@]}"
}

# add_interface NAME NETWORK [ADDRESS/LENGTH]. The hub is process 1, and has the switches.
add_interface() {
  local far_end=$host-$1
  ip link add "$1" type veth peer name "$far_end" netns 1
  # Another node may have made the switch already.
  nsenter --target 1 --net ip link add "switch$2" up type bridge mcast_snooping 0 2>/dev/null || true
  nsenter --target 1 --net ip link set "$far_end" master "switch$2" up
  ip address add "${3:-$(node_address "$host" "$2")/24}" dev "$1"
  ip link set "$1" up
  wait_until 30 has_carrier "$1"
}

has_carrier() { [[ $(<"/sys/class/net/$1/operstate") == up ]]; }
