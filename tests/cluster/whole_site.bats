#!/usr/bin/env bats
# `survey`, `doctor --all` and `withdraw`. The unit tests have the finer rules of grouping.
# shellcheck disable=SC2016,SC2119,SC2154

load admin

setup_file() { start_site --prolog; }
setup() { reset_lab; }
teardown() { :; }

own_prolog() {
  printf '#!/bin/sh\necho "$SLURMD_NODENAME" >>%q\n' "$LAB_DIR/prologs" | put_file all /etc/own-prolog 755
  lab reconfigure Prolog=/etc/own-prolog
}

@test "survey names a dead node and one that it cannot reach, and leaves no trace" {
  echo 'mode = 1' | configure n1
  lab fault rdma-drop n2 all
  replace_helper n4 <<<$'#!/bin/sh\nexit 127'
  run -0 --separate-stderr as_admin survey
  has "$output" $'hosts = "n[1-3]"\nrails = ["mlx5_0", "mlx5_1"]\nexpect.fabric = "ib"'
  has "$output" "# expect.ports = 2"
  has "$output" "Pings passed between n[1,3]"
  has "$stderr" "Odd: n2: mlx5_0:1 is Active, but"
  has "$stderr" "Not reached: n4: cannot run fabric-check there"
  lacks "$(lab root scontrol show nodes)" fabric-check
  is "$(lab on n2 sh -c 'ls /var/lib/fabric-check 2>/dev/null')" ""
  run -2 as_user survey
}

@test "survey and doctor --all skip a busy node only where the site has a prolog of its own" {
  job=$(submit -w n2 --wrap 'sleep 600')
  wait_until 30 job_is "$job" RUNNING
  has "$(as_admin survey)" 'hosts = "n[1-4]"'
  own_prolog
  run -0 --separate-stderr as_admin survey
  has "$output" 'hosts = "n[1,3-4]"'
  has "$stderr" "Not reached: n2: a job runs there"
  run as_admin doctor --all
  has "$output" "advice  n2: not reached: a job runs there"
  is "$(sort -u "$LAB_DIR/prologs" | xargs)" "n1 n3 n4"
  lab root scontrol update NodeName=n1 State=DOWN Reason=fan
  run --separate-stderr as_admin survey
  has "$stderr" "Not reached: n1: it is down"
  job_is "$job" RUNNING
}

@test "doctor --all names the nodes that differ in version, settings, scripts or plugin, and says when each checked" {
  lab reconfigure "HealthCheckProgram=$(hook_path health)" HealthCheckInterval=0
  site_settings 'timeout = "30s"'
  printf '\xef\xbb\xbf# saved elsewhere\r\ntimeout="30s"\r\nnotify = "/etc/note-event"\r\n' | configure n2
  health_checks n1
  run -0 as_admin doctor --all
  [[ $output =~ [0-9]s\ ago\ +n ]]
  has "$output" "fabric-check: no problems"

  lab on n1 rm -r /var/lib/fabric-check
  lab on n1 sh -c ': >/etc/slurm/plugstack.conf'
  echo 'mode = "observe"' | configure n2
  lab on n3 sed -i '$a # edited' "$(hook_path epilog)"
  lab on n4 sh -c 'LC_ALL=C sed -i "s/$(fabric-check --version | cut -d" " -f2)/9.9.9/g" "$(command -v fabric-check)"'
  run -1 as_admin doctor --all --json
  is "$(jq -r '.nodes[] | [.name] + .differs | join(" ")' <<<"$output" | paste -sd';')" "n1 plugin;n2 settings;n3 scripts;n4 version;login"
  is "$(jq '.nodes[0].last_check' <<<"$output")" null
  replace_helper n4 <<<$'#!/bin/sh\nexit 127'
  run -1 as_admin doctor --all
  has "$output" "problem n2: differs in its settings: 'observe "
  has "$output" "problem n4: cannot run fabric-check there"
  run -2 as_user doctor --all
  lab on n3 rm "$(hook_path prolog)"
  run -1 as_admin doctor --all
  has "$output" "problem n3: fabric-check's prolog is missing there"
  has "$output" "problem n2: differs in its settings"
  is "$(drained_nodes)" ""
}

@test "doctor reads a line that is continued, and names a wrapper that Slurm cannot run" {
  printf '#!/bin/sh\n%q\n' "$(hook_path health)" | put_file n1 /etc/own-health 755
  printf '%s\n' 'HealthCheckProgram=/etc/\ # and NHC' own-health | lab on n1 sh -c 'cat >>/etc/slurm/slurm.conf'
  has "$(lab on n1 fabric-check doctor)" "ok      HealthCheckProgram runs the health script"
  lab on n1 chmod 644 /etc/own-health
  run -1 lab on n1 fabric-check doctor
  has "$output" "problem /etc/own-health cannot be run"
}

@test "doctor --validate judges a file, whoever owns it, and nothing else" {
  install -m 666 /dev/stdin "$LAB_DIR/good.toml" <<<'mode = "observe"'
  printf '\n[[nodes]]\nhosts = "x[1-"\n' >"$LAB_DIR/bad.toml"
  run -0 as_admin doctor --validate good.toml
  is "$output" $'ok      settings are valid; mode is observe\nfabric-check: no problems'
  run -1 as_user doctor --validate bad.toml --json
  has "$(jq -r '.remarks[0] | .level + " " + .text' <<<"$output")" "problem bad.toml:3: "
  run -2 as_user doctor --validate absent.toml
  run -2 as_user doctor --validate ''
}

@test "withdraw waits until no check would mark the nodes again, and leaves the site's own drains and text" {
  lab root scontrol update NodeName=n1 Comment='{"pod":"a"}'
  lab root scontrol update NodeName=n4 State=DRAIN Reason=fan
  job_gives ok -N3
  lab fault link-down n1 all
  lab fault link-down n2 0
  lab root scontrol update NodeName=n2 Weight=5
  health_checks n1 n2
  is "$(drained_nodes) $(weight_of n2)" "n1 n4 1700000005"
  lab heal
  run -0 as_admin test n1
  has "$output" "still drained, though the test passes; to undo that now: fabric-check resume n1"
  run -0 as_admin test n1 n2 n4
  is "${lines[-1]}" "fabric-check: out of service in Slurm, but not by fabric-check: n4; 'sinfo -R' says why"
  run -2 as_admin withdraw
  is "$(drained_nodes)" "n1 n4"
  site_settings 'mode = "off"'
  run -0 as_admin withdraw
  health_checks n1
  is "$(drained_nodes) $(weight_of n2) $(node_comment n1)" 'n4 5 {"pod":"a"}'
}
