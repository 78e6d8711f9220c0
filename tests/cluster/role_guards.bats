#!/usr/bin/env bats
# The Ansible role stops wherever its next step would have Slurm drain a node.
# shellcheck disable=SC2016,SC2119,SC2154

load role

@test "the role names a node that it leaves out, and stops for a stale slurm.conf and for scripts that Slurm still runs" {
  start_lab --nodes 3 --machine ib-2rail --no-plugin --with ssh
  printf '%s\n' 'mode = "enforce"' 'metrics_file = "/run/fabric.prom"' >"$LAB_DIR/settings.toml"
  settings=fabric_check_settings=$LAB_DIR/settings.toml
  lab root scontrol update NodeName=n3 State=DOWN Reason=fan
  lab on n2 sh -c 'echo Prolog=/etc/own-prolog >>/etc/slurm/slurm.conf'
  run -2 play "$settings"
  has "$output" "Run this again before they take jobs: n3"
  has "$output" "/etc/own-prolog"
  lacks "$(lab on n1 sh -c 'cat /etc/slurm/slurm.conf; ls /etc')" "for fabric-check"

  # Only the nodes have the site's prolog, and it runs ours already.
  lab reconfigure Prolog=/etc/own-prolog
  printf '#!/bin/sh\n%q\n' "$(hook_path prolog)" >"$LAB_DIR/own-prolog"
  for node in n1 n2; do lab on "$node" install -m 755 own-prolog /etc; done
  play "$settings"
  slurm_runs Prolog /etc/own-prolog
  wait_until 60 node_is 'n[1-2]' idle
  job_gives ok -N2
  wait_until 30 lab on n1 test -e /run/fabric.prom
  run -2 play fabric_check_state=absent fabric_check_edits_slurm_conf=false
  has "$output" "Take fabric-check out of these first: ['/etc/own-prolog', '/etc/slurm/slurm.conf'"

  unmark=(sed -i '/# added for fabric-check/d; s/^# before fabric-check: //' /etc/slurm/{slurm,plugstack}.conf)
  lab root "${unmark[@]}"
  for node in n1 n2; do lab on "$node" "${unmark[@]}" && lab on "$node" sed -i 2d /etc/own-prolog; done
  run -2 play fabric_check_state=absent fabric_check_edits_slurm_conf=false
  has "$output" "Slurm still runs fabric-check's scripts"
  play fabric_check_state=absent
  lab on n1 test ! -e /run/fabric.prom
}
