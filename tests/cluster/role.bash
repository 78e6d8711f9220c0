# For tests of the Ansible role, on a lab that is up --with ssh.
# shellcheck shell=bash disable=SC2154
load ../cluster/admin

# play VARIABLE=VALUE...: the playbook, for a product that is installed already.
play() {
  lab root ansible-playbook "$LAB_PREFIX/share/fabric-check/ansible/site.yml" \
    --extra-vars="fabric_check_prefix=$LAB_PREFIX fabric_check_reconfigure_seconds=2 $*" </dev/null
}

# changes_in OUTPUT: how many changes a playbook made, on all hosts.
changes_in() { grep -oP ' changed=\K\d+' <<<"$1" | awk '{ sum += $1 } END { print NR ? sum : "no recap" }'; }

# The survey's file, in that mode, and the role.
set_up_with_role() {
  as_admin survey | sed "s/^mode = .*/mode = \"$1\"/" >"$LAB_DIR/fabric-check.toml"
  play "fabric_check_settings=$LAB_DIR/fabric-check.toml"
}

slurm_runs() { lab root scontrol show config | grep -qE "^$1(\[0\])? += $2\$"; }
