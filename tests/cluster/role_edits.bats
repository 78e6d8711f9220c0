#!/usr/bin/env bats
# What the Ansible role's module does to slurm.conf. It runs on scratch files, with no lab.
# shellcheck disable=SC2154

bats_require_minimum_version 1.5.0
load checks

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  printf 'ClusterName=Lab\r\nInclude %%c.conf\nSlurmctldPort=1' >slurm.conf
  printf '%s\n' 'prolog = "/site/my prolog" PrologFlags=Serial # ours' 'HealthCheckProgram=/usr/sbin/nhc' >lab.conf
}

# edit present|absent|query [MORE_ARGUMENTS_AS_JSON]
edit() {
  jq --null-input --arg here "$PWD" --arg prefix "$FABRIC_CHECK_PREFIX" --arg state "$1" --argjson more "${2:-null}" \
    '{ANSIBLE_MODULE_ARGS: ({path: "\($here)/slurm.conf", wrapper_folder: "\($here)/fabric-check", $prefix, $state} + $more)}' |
    /usr/bin/python3 -B "$FABRIC_CHECK_PREFIX"/share/fabric-check/ansible/roles/fabric_check/library/fabric_check_slurm_conf.py
}

live_lines() { sed 's/ *#.*//; /^$/d' "$1"; }

@test "the site's lines give way where they stand, a second run changes nothing, and removal restores them" {
  before=$(cat slurm.conf && echo && cat lab.conf)
  run -0 edit present
  is "$(live_lines lab.conf)" "Prolog=$PWD/fabric-check/prolog PrologFlags=Serial,Alloc
HealthCheckProgram=$PWD/fabric-check/health"
  has "$(jq -r '.wrappers[0].text' <<<"$output")" "exec '/site/my prolog'"
  lacks "$(<slurm.conf)" HealthCheckInterval
  has "$(<plugstack.conf)" "optional /"
  is "$(edit present | jq .changed)" false
  edit absent
  is "$(cat slurm.conf lab.conf plugstack.conf)" "$before"
}

@test "a site's edit of a marked line outlasts the next run, and the removal" {
  echo PrologFlags=Serial >lab.conf
  edit present
  sed -i 's/Serial,Alloc/Serial,Contain/; s/Interval=60/Interval=300/; s|^HealthCheckProgram=[^ ]*|HealthCheckProgram=/usr/sbin/nhc|' ./*.conf
  run -0 edit present
  has "$(jq -r '.wrappers[0].text' <<<"$output")" "exec /usr/sbin/nhc"
  is "$(edit present | jq .changed)" false
  edit absent
  is "$(<lab.conf)" $'# PrologFlags=Serial\nPrologFlags=Serial,Contain'
  is "$(tail -n 2 slurm.conf)" $'HealthCheckInterval=300\nHealthCheckProgram=/usr/sbin/nhc'
  lacks "$(cat ./*.conf)" fabric-check
}

@test "a marked line that the site has commented out gives the site's script back" {
  before=$(<lab.conf)
  edit present
  sed -i 's/^HealthCheckProgram=/#&/' lab.conf
  is "$(edit present | jq -r '.wrappers[1].text' | tail -n 2)" 'exec /usr/sbin/nhc "$@"'
  edit absent
  is "$(<lab.conf)" "$before"
}

@test "a host with no slurm.conf looks at the scripts that another host names" {
  rm slurm.conf
  echo /usr/libexec/fabric-check/prolog >own-prolog
  is "$(edit query "{\"scripts\": {\"prolog\": \"$PWD/own-prolog\", \"epilog\": \"\"}}" | jq -c .called_hooks)" '["prolog"]'
}

@test "a line that is continued gives way as a whole, and comes back as it was" {
  cat >lab.conf <<'END'
PrologFlags=Serial,\ # and
DeferBatch \
  Epilog=/site/epilog
# a comment \
Prolog=/site/prolog
END
  before=$(<lab.conf)
  edit present
  is "$(live_lines lab.conf)" "PrologFlags=Serial,DeferBatch,Alloc   Epilog=$PWD/fabric-check/epilog
Prolog=$PWD/fabric-check/prolog"
  is "$(edit present | jq .changed)" false
  edit absent
  is "$(<lab.conf)" "$before"
}

@test "a limit of Slurm's that a slow check would pass is refused" {
  echo PrologEpilogTimeout=30 >lab.conf
  run -1 edit query '{"settings": "timeout = \"30s\""}'
  has "$output" "first set PrologEpilogTimeout=60"
  run -0 edit query '{"settings": "mode = \"observe\""}'
}

@test "where another tool has the role's lines, later nodes still get the wrapper" {
  mkdir fabric-check
  echo 'the wrapper' >fabric-check/prolog
  echo "Prolog=$PWD/fabric-check/prolog" >lab.conf
  is "$(edit present | jq -r '.wrappers[0].text')" "the wrapper"
  has "$(edit query | jq -r '.still_named[]')" "lab.conf: Prolog="
}

@test "what could turn off or break a site's script is refused, and nothing is written" {
  printf '%s\n' Prolog=prolog.sh SlurmctldParameters=enable_configless >lab.conf
  run -1 edit present
  has "$output" "Slurm sends the script in Prolog to the nodes itself"
  echo 'Epilog=/site/*.sh' >lab.conf
  run -1 edit present
  has "$output" "is a pattern"
  run -0 edit absent
  rm lab.conf
  run -1 edit present
  has "$output" "lab.conf"
  lacks "$(cat ./*.conf)" fabric-check
}
