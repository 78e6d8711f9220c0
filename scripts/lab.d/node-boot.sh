# How a namespace or a VM becomes a host of the lab.
# shellcheck shell=bash disable=SC2154

boot_namespace() {
  local directory
  trap ': >"$logs/failed"' EXIT
  echo $$ >"$logs/pid"
  if [[ $host != login ]]; then
    join_management_network
    ip -batch /run/neighbours
  fi
  mount_private_run
  mount_private_dev
  mount -t sysfs sysfs /sys
  mount -t tmpfs cgroup /sys/fs/cgroup
  for directory in /sys/class/infiniband*; do
    [[ ! -d $directory ]] || mount -t tmpfs hidden "$directory"
  done
  for directory in /etc /var/lib "$prefix"; do mount_writable_view "$directory"; done
  adapt_mounts
  if ((twins)) && [[ $host != login ]]; then become_twin; fi
  start_host
}

mount_private_run() {
  mount -t tmpfs -o mode=755 run /run
  mkdir /run/{munge,lab}
}

mount_private_dev() {
  local dev=/run/lab/dev
  mkdir "$dev"
  mount -t tmpfs -o mode=755 dev "$dev"
  cp -a /dev/{null,zero,full,random,urandom,tty} "$dev"
  mkdir "$dev/pts"
  mount --bind /dev/pts "$dev/pts"
  mknod -m 666 "$dev/ptmx" c 5 2
  mount --no-mtab --move "$dev" /dev
  add_dev_links
}

add_dev_links() {
  mkdir -m 1777 /dev/shm
  ln -s /proc/self/fd /dev/fd
  ln -s fd/0 /dev/stdin
  ln -s fd/1 /dev/stdout
  ln -s fd/2 /dev/stderr
}

mount_writable_view() {
  local layer=/run/lab/layers$1
  mkdir -p "$layer"/{upper,work}
  mount -t overlay -o "lowerdir=$1,upperdir=$layer/upper,workdir=$layer/work" view "$1"
}

join_management_network() {
  ip -batch - <<END
link set lo up
address add $(node_address "$host" 0)/24 dev eth0
link set eth0 up
route add default via $login_address
END
}

boot_vm() {
  local rail node_clock
  PATH=$slurm_prefix/sbin:$PATH
  mkdir -p /run/{munge,lab} /dev/pts /lib/modules
  mount -t devpts devpts /dev/pts
  add_dev_links
  mount --bind "$cache/kernel/lib/modules" /lib/modules
  if has_site cgroup; then mount_cgroup_v2; else mount_device_cgroup; fi
  join_management_network
  # A node answers for an address only on the interface that has it, as it would on separate fabrics.
  echo 1 >/proc/sys/net/ipv4/conf/all/arp_ignore
  for ((rail = 0; rail < rails; rail++)); do
    ip address add "$(node_address "$host" $((rail + 1)))/24" dev "$(rail_interface "$rail")"
    ip link set "$(rail_interface "$rail")" up
    add_rdma_device "$rail" "rxe$rail"
  done
  find_node_clock "$host"
  detach "${node_clock[@]}" socat "TCP-LISTEN:$agent_port,fork,reuseaddr,backlog=64" \
    "EXEC:$lab/lab.d/vm-agent $lab/live/calls,nofork"
  start_host
}

mount_device_cgroup() {
  mount -t tmpfs cgroup /sys/fs/cgroup
  mkdir /sys/fs/cgroup/devices
  mount -t cgroup -o devices devices /sys/fs/cgroup/devices
  mkdir /sys/fs/cgroup/devices/steps
}

add_rdma_device() {
  rdma link add "$2" type rxe netdev "$(rail_interface "$1")"
  echo 0 >"/sys/class/infiniband/$2/ports/1/hw_counters/lifespan"
  wait_for_rail "$1"
}

start_host() {
  echo "$host" >/proc/sys/kernel/hostname
  # One for each host. A shared one calls a job's credential replayed, which can crash Slurm 22.05's slurmd.
  has_site auth-slurm || start_munged
  detach socat -u -b 65536 UNIX-RECV:/dev/log,mode=666 "OPEN:$logs/syslog.log,creat,append"
  restore
  : >"$logs/ready"
  # In a VM this is the first process, and has orphans to reap.
  sleep infinity &
  wait
}
