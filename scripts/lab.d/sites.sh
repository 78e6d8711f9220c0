# The settings of real sites, for `lab up --with NAME`. Each site_NAME writes its files, and prints its slurm.conf lines.
# What a host does for them is in node-sites.sh.
# shellcheck shell=bash disable=SC2154

# Each name, with the first Slurm release that has the setting.
declare -rA site_since=([tree]=2205 [block]=2311 [auth-slurm]=2311 [configless]=2205 [private-conf]=2205 [slurmdbd]=2205
  [nss-slurm]=2205 [cloud]=2205 [dynamic]=2205 [cgroup]=2205 [gres]=2205 [ssh]=2205 [stateless]=2205
  [deepops]=2205 [stackhpc]=2205 [parallelcluster]=2205)

check_sites() {
  local site
  for site in $sites; do
    [[ -n ${site_since[$site]:-} ]] || die "no setting '$site': choose from $(printf '%s\n' "${!site_since[@]}" | sort | xargs)"
    ((slurm_release >= site_since[$site])) || die "--with $site needs a newer Slurm than $(slurmd -V)"
  done
  exclude_sites tree block
  exclude_sites cloud dynamic
  exclude_sites configless private-conf
  ! has_site ssh || ((!vm)) || die "--with ssh enters namespaces, and cannot enter a VM"
  ! has_site stateless || ((!vm)) || die "--with stateless is for reboots, and a VM cannot be rebooted"
  ! has_site cgroup || ((vm)) || die "--with cgroup needs --vm: the lab leaves the host's cgroups alone"
  ! has_site gres || ((vm && rails > 0)) || die "--with gres needs --vm, and a rail"
  ! has_site cloud || ((!vm)) || die "--with cloud reboots nodes, and a VM cannot be rebooted"
  ! has_site slurmdbd || hash slurmdbd mariadbd || die "--with slurmdbd needs more packages: run scripts/install-deps slurm"
}

exclude_sites() { ! has_site "$1" || ! has_site "$2" || die "--with $1 and --with $2 exclude each other"; }

write_sites() {
  local site
  # Several settings may add to one list of parameters.
  for site in $sites; do "site_${site//-/_}"; done |
    awk 'sub(/^SlurmctldParameters=/, "") { $0 = "SlurmctldParameters=" (list = list (list ? "," : "") $0) } 1' >"$lab/sites.conf"
}

leaves() { seq "$(leaf_of "n$node_count")"; }

nodes_of_leaf() {
  local last=$(($1 * leaf_size))
  echo "n[$((last - leaf_size + 1))-$((last < node_count ? last : node_count))]"
}

site_tree() {
  local leaf
  {
    for leaf in $(leaves); do echo "SwitchName=leaf$leaf Nodes=$(nodes_of_leaf "$leaf")"; done
    echo "SwitchName=spine Switches=leaf[1-$leaf]"
  } >"$lab/live/etc/slurm/topology.conf"
  echo TopologyPlugin=topology/tree
  if ((slurm_release <= 2302)); then echo RoutePlugin=route/topology; else echo TopologyParam=RouteTree; fi
}

site_block() {
  local leaf
  {
    for leaf in $(leaves); do echo "BlockName=leaf$leaf Nodes=$(nodes_of_leaf "$leaf")"; done
    echo "BlockSizes=$leaf_size"
  } >"$lab/live/etc/slurm/topology.conf"
  echo TopologyPlugin=topology/block
}

site_auth_slurm() {
  (umask 077 && head -c 1024 /dev/urandom >"$lab/live/etc/slurm/slurm.key")
  printf '%s\n' AuthType=auth/slurm CredType=cred/slurm
}

site_configless() { echo SlurmctldParameters=enable_configless; }
site_private_conf() { :; }
site_nss_slurm() { echo LaunchParameters=enable_nss_slurm; }

site_slurmdbd() {
  install -m 600 /dev/stdin "$lab/live/etc/slurm/slurmdbd.conf" <<END
AuthType=auth/$(if has_site auth-slurm; then echo slurm; else echo munge; fi)
DbdHost=login
SlurmUser=root
PidFile=/run/slurmdbd.pid
LogFile=$lab/live/nodes/login/slurmdbd.log
StorageType=accounting_storage/mysql
StorageHost=localhost
StorageUser=root
END
  printf '%s\n' AccountingStorageType=accounting_storage/slurmdbd AccountingStorageHost=login \
    AccountingStorageEnforce=associations,limits,qos
}

# Only the controller learns a node's address, when the node registers.
forget_node_addresses() { sed -i '/ n[0-9]*$/d' "$lab/live/etc/hosts"; }

# Nodes start awake, and sleep only when told to: scontrol update NodeName=NODE State=POWER_DOWN.
power_saving() {
  ln -sf power "$lab/lab.d/power-up"
  ln -sf power "$lab/lab.d/power-down"
  printf '%s\n' "ResumeProgram=$lab/lab.d/power-up" "SuspendProgram=$lab/lab.d/power-down" SuspendTime=86400 \
    SuspendTimeout=2 ResumeTimeout=120
}

site_cloud() {
  forget_node_addresses
  power_saving
  echo SlurmctldParameters=cloud_reg_addrs
  if ((slurm_release < 2302)); then
    echo PrivateData=cloud
  else
    echo SlurmctldParameters=power_save_interval=1,power_save_min_interval=1
  fi
}

site_dynamic() {
  forget_node_addresses
  echo "MaxNodeCount=$node_count"
}

site_cgroup() {
  printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ConstrainDevices=yes >"$lab/live/etc/slurm/cgroup.conf"
  printf '%s\n' ProctrackType=proctrack/cgroup TaskPlugin=task/cgroup
}

site_gres() {
  seq -f 'Name=nic File=/dev/infiniband/uverbs%g' 0 $((rails - 1)) >"$lab/live/etc/slurm/gres.conf"
  echo GresTypes=nic
}

# The login side reaches each node as root with `ssh`, and Ansible keeps its files there.
site_ssh() {
  mkdir -p "$lab/live/etc/ansible"
  cat >"$lab/live/etc/ansible/ansible.cfg" <<END
[defaults]
home = /run/ansible
local_tmp = /run/ansible/local
remote_tmp = /run/ansible/remote
interpreter_python = /usr/bin/python3
[ssh_connection]
ssh_executable = $lab/lab.d/ssh
ssh_args =
transfer_method = piped
pipelining = true
END
}

site_stateless() { :; }
