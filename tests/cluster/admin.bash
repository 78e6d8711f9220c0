# For tests of the login node's commands.
# shellcheck shell=bash disable=SC2119,SC2120,SC2154
load ../cluster/site

as_admin() { lab root timeout 120 "$LAB_PREFIX/bin/fabric-check" "$@"; }
as_user() { lab run timeout 120 "$LAB_PREFIX/bin/fabric-check" "$@"; }

# site_settings [SETTING]...: on all nodes and the login node, with a notify program that keeps each event.
site_settings() {
  local text
  text=$(printf '%s\n' 'notify = "/etc/note-event"' "$@")
  configure all <<<"$text"
  lab root sh -c 'cat >/etc/fabric-check.toml' <<<"$text"
  text=$(printf '#!/bin/sh\ncat >>%q\n' "$LAB_DIR/events")
  put_file all /etc/note-event 755 <<<"$text"
  lab root sh -c 'cat >/etc/note-event && chmod 755 /etc/note-event' <<<"$text"
  : >>"$LAB_DIR/events"
}

events() { jq --raw-output '[.event, .nodes, .port + .switch] | join(" ")' "$LAB_DIR/events" | paste -sd';'; }
events_are() { [[ $(events) == "$1" ]]; }

node_comment() { lab root scontrol show node "$1" | sed -n 's/^ *Comment=//p'; }

# The items of `status`, as "STATE NODES PORT CODE;...".
status_items() { as_user status --json | jq --raw-output '.items[] | [.state, .nodes, .port + .switch, .code] | join(" ")' | paste -sd';'; }
status_is() { is "$(status_items)" "$1"; }

health_checks() {
  local node
  for node in "$@"; do run_hook "$node" health; done
}
comes_back() { health_checks "$1" && [[ -z $(drained_nodes) ]]; }

# job_gives VERDICT SRUN_ARG...
job_gives() {
  run -0 --separate-stderr lab run timeout 60 srun --quiet "${@:2}" printenv FABRIC_CHECK_VERDICT
  is "$(sort -u <<<"$output")" "$1"
  wait_until 30 nothing_runs
}

# calls NAME: how many such requests the controller has had, by sdiag.
calls() { lab root sdiag | awk -v name="$1" '$1 == name && sub(/.*count:/, "") { count = $1 } END { print count + 0 }'; }

# What fabric-check could ask. The tests themselves use sinfo and squeue, so they must not between two of these.
our_calls() {
  lab root sdiag | awk '$1 ~ /^REQUEST_(NODE_INFO_SINGLE|UPDATE_(NODE|JOB)|.*RESERVATION.*|TOPO_INFO|JOB_REQUEUE|PARTITION_INFO|NODE_INFO|JOB_INFO)$/ {
    name = $1; sub(/.*count:/, ""); print name, $1 }' | sort
}
