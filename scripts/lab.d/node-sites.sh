# What a host does for the settings in sites.sh.
# shellcheck shell=bash disable=SC2154

readonly private_conf=/etc/site-slurm

adapt_mounts() {
  if has_site stateless && [[ $host != login ]]; then mount -t tmpfs -o mode=755 stateless /var/lib; fi
  # A package may then be installed, which must leave no trace on the host.
  [[ $prefix == /usr ]] || return 0
  mount_writable_view /var/cache
  mount_writable_view /var/log
  # Reading these takes each host seconds, and no lab reaches a mirror.
  rm -rf /var/lib/man-db/auto-update /var/lib/apt/lists/*_* /var/cache/apt/*.bin
}

# Runs whenever /etc has been copied from the lab's.
adapt_etc() {
  [[ $host != login ]] || return 0
  ! has_site nss-slurm || forget_user
  if has_site private-conf; then
    mkdir -p "$private_conf"
    cp "$lab"/live/etc/slurm/* "$private_conf"
  fi
  ! conf_is_elsewhere || rm -f /etc/slurm/*.conf
}

# Debian does not package libnss_slurm. Without it, steps do not know the user either.
forget_user() {
  sed -i "/^$lab_user:/d" /etc/passwd /etc/group
  [[ -e $slurm_prefix/lib/libnss_slurm.so.2 ]] || return 0
  sed -Ei 's/^(passwd|group): files/\1: slurm files/' /etc/nsswitch.conf
  printf '%s\n' "NodeName=$host" SlurmdSpoolDir=/run/slurmd >/etc/nss_slurm.conf
  [[ -e /run/lab/nss ]] || {
    mkdir /run/lab/nss
    cp "$slurm_prefix/lib/libnss_slurm.so.2" /run/lab/nss
    ldconfig -X --ignore-aux-cache /run/lab/nss
  }
}

# Adds to start_slurm's options.
add_slurmd_options() {
  ! conf_is_elsewhere || unset SLURM_CONF
  ! has_site configless || options+=(--conf-server login)
  ! has_site private-conf || options+=(-f "$private_conf/slurm.conf")
  ! has_site dynamic || options+=(-Z --conf "$(node_resources)")
}

# As systemd would leave it.
mount_cgroup_v2() {
  local root=/sys/fs/cgroup group
  mount -t cgroup2 cgroup2 "$root"
  mkdir -p "$root"/system.slice/lab.service
  for group in "$root" "$root/system.slice"; do echo +cpuset +cpu +memory >"$group/cgroup.subtree_control"; done
  echo $$ >"$root/system.slice/lab.service/cgroup.procs"
}

# The database is in the login side's own /run, and has no port.
start_accounting() {
  local database=(--no-defaults --datadir=/run/database --tmpdir=/run --innodb-log-file-size=8M --innodb-use-native-aio=0)
  [[ ! -d /run/database ]] || return 0
  mkdir /run/mysqld
  mariadb-install-db "${database[@]}" --skip-test-db --skip-name-resolve >"$logs/database.log" 2>&1
  detach mariadbd "${database[@]}" --user=root --skip-networking --socket=/run/mysqld/mysqld.sock >>"$logs/database.log" 2>&1
  wait_until 60 test -S /run/mysqld/mysqld.sock || die "the database did not start"
  (cd / && slurmdbd)
  wait_until 60 sacctmgr --immediate add cluster lab || die "slurmdbd did not start"
  sacctmgr --immediate add account science
  sacctmgr --immediate add user "$lab_user" Account=science
}
