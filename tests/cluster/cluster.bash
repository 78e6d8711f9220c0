# What the tests on the namespace lab share, beside tests/lab.bash.
# shellcheck shell=bash disable=SC2154
bats_require_minimum_version 1.5.0
load ../lab
load ../cluster/checks

teardown_file() { stop_lab; }
setup() { reset_lab; }

hook_path() { echo "$LAB_PREFIX/libexec/fabric-check/$1"; }

# run_hook NODE HOOK: as slurmd would, but now.
run_hook() { lab on "$1" env "SLURMD_NODENAME=$1" "$(hook_path "$2")"; }

# before_prolog NODE SHELL_LINE
before_prolog() { lab on "$1" sed -i "1a $2" "$(hook_path prolog)"; }

# The node's prolog stops at its start until open_gate.
gate_prolog() { before_prolog "$1" ": >$LAB_DIR/at-gate; until [ -e $LAB_DIR/gate-open ]; do sleep 0.1; done"; }
wait_at_gate() { wait_until 30 test -e "$LAB_DIR/at-gate"; }
open_gate() { : >"$LAB_DIR/gate-open"; }

# break_nodes HOSTLIST [SETTING]...: the site expects InfiniBand there, which no node of this lab has.
break_nodes() {
  local hosts=$1
  shift
  printf '%s\n' "$@" '[[nodes]]' "hosts = \"$hosts\"" 'expect = { fabric = "ib" }' | configure all
}

# settings [SETTING]...: these, and no fault.
settings() { printf '%s\n' "$@" | configure all; }

# shellcheck disable=SC2034
fault_reason='fabric-check: fabric-missing: observed no ib port, expected at least one'

# A command for jobs. It leaves a mark on each node where it runs; nodes_marked lists those.
# shellcheck disable=SC2016,SC2034
mark='touch "ran.$SLURMD_NODENAME"'
nodes_marked() { find "$LAB_DIR" -name 'ran.*' -printf '%f\n' | sed 's/^ran\.//' | sort -V | paste -sd' '; }

# A batch job on four nodes. Sets job, and controller to the process that the test must continue.
# shellcheck disable=SC2034
check_job_with_controller_stopped() {
  gate_prolog n1
  job=$(submit -N4 --wrap "$mark")
  wait_at_gate
  controller=$(lab root cat /run/slurmctld.pid)
  lab root kill -STOP "$controller"
  open_gate
}

# As Debian's installer leaves it.
spoil_first_name() { lab on n1 sed -i 's/^.* n1$/127.0.1.1 n1/' /etc/hosts; }

# Until the next reset. The components of one srun can draw the same port of a range, which then ends that srun.
free_srun_ports() {
  local node
  lab root sed -i /^SrunPortRange=/d /etc/slurm/slurm.conf
  for node in $(lab nodes); do lab on "$node" sed -i /^SrunPortRange=/d /etc/slurm/slurm.conf; done
}

all_logs() {
  local node
  for node in $(lab nodes); do lab log "$node"; done
}
logged() { all_logs | grep -F -- "$1" >/dev/null; }

weight_of() { lab root scontrol show node "$1" | grep -oP 'Weight=\K\d+'; }
job_field_is() { [[ $(job_field "$1" "$2") == "$3" ]]; }
is_requeued() { (($(job_field "$1" RestartCnt) >= ${2:-1})) && was_refused "$1"; }
# no_process PGREP_ARG...: on any host of the lab.
no_process() { ! lab root pgrep "$@"; }

# files_left NODE: what is under /run/fabric-check, but for its own directories.
files_left() { lab on "$1" sh -c '[ ! -d /run/fabric-check ] || find /run/fabric-check -mindepth 2'; }

nothing_left() {
  local node
  for node in $(lab nodes); do [[ -z $(files_left "$node") ]] || return; done
  no_process --exact fabric-check
}

# fake_port NODE: a sysfs port, mlx4_0:1, that is Down. remove_fake_port takes it away.
fake_port_path=/sys/class/infiniband/mlx4_0/ports/1
fake_port() {
  lab on "$1" sh -e <<END
cp -a /sys/class/net /run/class-net
mount -t tmpfs -o mode=755 fake /sys/class
mv /run/class-net /sys/class/net
mkdir -p $fake_port_path/counters
cd $fake_port_path
echo '1: DOWN' >state
echo '2: Polling' >phys_state
echo InfiniBand >link_layer
echo 7 >counters/link_downed
END
}
remove_fake_port() { lab on "$1" sh -c '! mountpoint -q /sys/class || umount /sys/class'; }
