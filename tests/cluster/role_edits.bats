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

# edit present|absent
edit() {
  jq --null-input --arg here "$PWD" --arg prefix "$FABRIC_CHECK_PREFIX" --arg state "$1" \
    '{ANSIBLE_MODULE_ARGS: {path: "\($here)/slurm.conf", wrapper_folder: "\($here)/fabric-check", $prefix, $state}}' |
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

@test "a site's edit of a marked line outlasts the next run" {
  : >lab.conf
  edit present
  sed -i 's/=Alloc/=Alloc,Contain/; s/Interval=60/Interval=300/' slurm.conf
  is "$(edit present | jq .changed)" false
}

@test "where another tool has the role's lines, later nodes still get the wrapper" {
  mkdir fabric-check
  echo 'the wrapper' >fabric-check/prolog
  echo "Prolog=$PWD/fabric-check/prolog" >lab.conf
  is "$(edit present | jq -r '.wrappers[0].text')" "the wrapper"
  has "$(edit absent | jq -r '.still_named[]')" "lab.conf: Prolog="
}

@test "what could turn off or break a site's script is refused, and nothing is written" {
  printf '%s\n' Prolog=prolog.sh SlurmctldParameters=enable_configless >lab.conf
  run -1 edit present
  has "$output" "Slurm sends the script in Prolog to the nodes itself"
  echo 'Epilog=/site/*.sh' >lab.conf
  run -1 edit present
  has "$output" "is a pattern"
  rm lab.conf
  run -1 edit present
  has "$output" "lab.conf"
  lacks "$(cat ./*.conf)" fabric-check
}
