#!/usr/bin/env bats
# Promise 6: each kind of finding comes into `status`, and goes after its repair. Four twins with two rails.
# shellcheck disable=SC2016,SC2119,SC2154
load admin

setup_file() { start_site --prolog; }
setup() {
  reset_lab
  site_settings
  job_gives ok -N4
  all_is_well
}
teardown() { [[ -n ${BATS_TEST_COMPLETED:-} ]] || { events && show_logs; }; }

all_is_well() {
  run -0 as_user status
  is "${output%%;*}" "fabric-check: 4 nodes: no known fault"
}

# status_has STATUS ROW...: it has that exit status and just these rows, each a regular expression.
status_has() {
  local row
  run "-$1" as_user status
  is "${#lines[@]}" $(($# + 1))
  for row in "${@:2}"; do grep -Eq "$row" <<<"$output" || mismatch "wanted a row like" "$row" "$output"; done
}

@test "a node that a test has failed, with all of its rails dead" {
  lab fault rdma-drop n2 all
  run -1 as_admin test n2
  status_has 1 '^faulty +n2 +mlx5_.:1,mlx5_.:1 +port-unreachable .*a test drains nothing'
  health_checks n2
  run -0 as_user status 'n[3-4]'
  is "$output" "fabric-check: 2 nodes: no known fault; 1 more node may be drained"
  run -1 as_user status n2
  lab heal
  as_admin test n2
  all_is_well
}

@test "no subnet manager is one row, with one notice of its start and one of its end" {
  lab fault port-init all all
  run ! lab run srun -N4 true
  wait_until 30 nothing_runs
  health_checks n1 n2 n3 n4
  status_has 1 '^incident +n\[1-4\] +every rail +no-subnet-manager .* on 4 of 4 nodes; likely cause: the subnet manager'
  wait_until 30 events_are "incident n[1-4] every rail"
  wait_until 30 no_process --full 'fabric-check internal-tell '
  lab heal
  health_checks n1 n2 n3 n4
  wait_until 30 events_are "incident n[1-4] every rail;incident-end n[1-4] rails 0-1"
  all_is_well
}

@test "one rail that is dead on every node" {
  lab fault rdma-drop all 1
  job_gives corrected -N4
  health_checks n1 n2 n3 n4
  status_has 1 '^incident +n\[1-4\] +rail 1 .*rail 1 is passing no RDMA on 4 of 4 nodes'
  wait_until 30 events_are "incident n[1-4] rail 1"
  wait_until 30 no_process --full 'fabric-check internal-tell '
  lab heal
  job_gives ok -N4
  wait_until 30 events_are "incident n[1-4] rail 1;incident-end n[1-4] rail 1"
  all_is_well
}

@test "a node with no link that the budget spares is not green" {
  lab fault link-down n2 all
  lab fault link-down n3 all
  health_checks n2 n3
  status_has 1 '^drained +n2 ' '^faulty +n3 .*max_drained is reached'
  wait_until 30 events_are "drain n2 mlx5_0:1;budget n3 "
  run -1 as_user status --html page.html
  has "$(<"$LAB_DIR/page.html")" '<b>n3</b><i class="lost"></i><i class="lost"></i>'
  has "$(<"$LAB_DIR/page.html")" '<b>n4</b><i class="ok"></i><i class="ok"></i>'
  lab heal
  health_checks n3
  wait_until 30 comes_back n2
  status_is ""
}

@test "a link that flaps, has errors or runs at half speed, and a degraded slot" {
  slot=/sys/class/infiniband/mlx5_1/device/current_link_width
  rate=$(lab on n3 cat "$second_port/rate")
  add_to_counter n1 link_downed 3
  add_to_counter n2 symbol_error 90000
  lab on n3 sh -c 'echo "100 Gb/sec (4X EDR)" >"$0"' "$second_port/rate"
  lab on n4 sh -c 'echo 2 >"$0"' "$slot"
  health_checks n1 n2 n3 n4
  writes=$(calls REQUEST_UPDATE_NODE)
  add_to_counter n1 link_downed 1
  add_to_counter n2 symbol_error 5000
  job_gives warning -N4
  health_checks n1 n2 n3 n4
  is "$(calls REQUEST_UPDATE_NODE)" "$writes"
  status_has 0 '^warning +n1 +mlx5_1:1 +link-flapping' '^warning +n2 .*link-errors .*symbol_error \+90000' \
    '^warning +n3 .*link-slow .*observed 100 Gb/s' '^warning +n4 .*pcie-degraded'

  lab on n3 sh -c 'echo "$1" >"$0"' "$second_port/rate" "$rate"
  lab on n4 sh -c 'echo 16 >"$0"' "$slot"
  # Counts otherwise go only with time.
  lab root scontrol create reservation=repair Nodes='n[1-2]' StartTime=now Duration=5 Users=root Flags=MAINT
  wait_until 30 node_is n2 maint
  health_checks n1 n2 n3 n4
  lab root scontrol delete reservation=repair
  health_checks n1 n2
  all_is_well
}

@test "a node whose settings are invalid" {
  echo 'mood = "enforce"' | configure n2
  health_checks n2 n2
  status_has 1 "^unchecked +n2 .*settings-invalid .*mood"
  site_settings 'mode = "off"'
  health_checks n2
  status_is ""
}

@test "the JSON of Slinky and of CycleCloud stays JSON, and is theirs again afterwards" {
  pod='{"namespace":"slurm","podName":"worker-1"}'
  lab root scontrol update NodeName=n2 Comment="$pod"
  job=$(submit -N4 --hold --wrap true)
  lab root scontrol update JobId="$job" AdminComment='[{"vm_size":"ND96"}]'
  lab fault link-down n2 all
  lab root scontrol release "$job"
  has_been_refused() { [[ $(job_field "$job" admin_comment) == *refusal* ]]; }
  wait_until 60 has_been_refused
  is "$(job_field "$job" admin_comment | jq --compact-output '.[0]')" '{"vm_size":"ND96"}'
  run -1 as_user report "$job"
  has "$output" "n2: refused the job"
  lab root scancel "$job"
  wait_until 30 nothing_runs
  is "$(node_comment n2 | jq --compact-output 'del(."fabric-check")')" "$pod"
  has "$(node_comment n2)" '"fabric-check":"{fabric-check/1 '
}

@test "--since counts jobs and names the worst cable, and keeps off nodes that a site's prolog may harm" {
  # The controller still has the jobs of the tests before.
  start=$(date --date='1 second' +%FT%T)
  sleep 1
  lab fault rdma-drop n2 1
  job_gives corrected -N4
  job_gives corrected -N4
  site_settings 'mode = "observe"'
  lab fault link-down n3 all
  lab run srun --quiet -N4 true
  wait_until 30 nothing_runs
  period() { as_admin status --since "$start" --json | jq --compact-output ".period | $1"; }
  is "$(period '[.refused, .corrected, .would_refuse, .would_drain, .nodes_read]')" '[0,2,1,1,4]'
  is "$(period '.worst_cables[0] | [.node, .port, .jobs]')" '["n2","mlx5_1:1",2]'
  run -1 as_user status --since 30d
  has "$output" "corrections not known"
  has "$output" "Skipped the records of n[1-4]: only root can reach nodes"

  lab heal
  printf '#!/bin/sh\necho "$SLURMD_NODENAME" >>%q\n' "$LAB_DIR/prologs" | put_file all /etc/site-prolog 755
  lab root sh -c 'sed -i "s,^Prolog=.*,Prolog=/etc/site-prolog," /etc/slurm/slurm.conf'
  job=$(submit -w n4 --wrap 'sleep 100')
  wait_until 30 job_is "$job" RUNNING
  is "$(period '[.nodes_read, .skipped[0].nodes]')" '[0,"n[1-4]"]'
  site_settings 'auto_test = true'
  is "$(period '[.nodes_read, .skipped[0].nodes]')" '[3,"n4"]'
}

@test "ticket takes a host list, and no line of srun's gets into it" {
  lab fault rdma-drop n2 1
  job_gives corrected -N4
  run -0 --separate-stderr as_admin ticket 'n[1-3]' --json
  is "$(jq --compact-output '[.nodes[] | [.name, .ports[0].port, (.ports[0].faults | length > 0)]]' <<<"$output")" \
    '[["n1","mlx5_0:1",false],["n2","mlx5_1:1",true],["n3","mlx5_0:1",false]]'
  lab on n3 mount -t tmpfs empty "$LAB_PREFIX/bin"
  run --separate-stderr as_admin ticket 'n[2-3]'
  lab on n3 umount "$LAB_PREFIX/bin"
  is "$status" 3
  has "$output" "[port-unreachable]"
  lacks "$output" srun
  has "$stderr" "no ticket from n3"
}

@test "report does not say that Slurm would have kept a refusal under the option" {
  run -2 as_user report 99999
  has "$output" "What --fabric-check finds by itself, a refusal too, is only in the job's output"
}

@test "every query of the dashboard has data in a Prometheus that scrapes the nodes" {
  site_settings 'metrics_file = "/var/lib/fabric-check/node.prom"'
  lab fault rdma-drop n2 1
  job_gives corrected -N4
  printf '%s\n' 'global: {scrape_interval: 1s}' \
    'scrape_configs: [{job_name: nodes, static_configs: [{targets: ["n1:9100", "n2:9100"]}]}]' >"$LAB_DIR/prometheus.yml"
  # The lab ends them.
  for node in n1 n2; do
    lab on "$node" setsid --fork prometheus-node-exporter --collector.disable-defaults --collector.textfile \
      --collector.textfile.directory=/var/lib/fabric-check >/dev/null 2>&1 3>&-
  done
  lab root setsid --fork prometheus --config.file="$LAB_DIR/prometheus.yml" --storage.tsdb.path="$LAB_DIR/tsdb" \
    --web.listen-address=127.0.0.1:9090 >/dev/null 2>&1 3>&-
  results_of() {
    lab root curl --silent --noproxy '*' --data-urlencode "query=$1" http://127.0.0.1:9090/api/v1/query </dev/null |
      jq '.data.result | length'
  }
  has_data() { (("0$(results_of "$1")" > 0)); }
  mapfile -t queries < <(jq --raw-output '.panels[].targets[].expr | gsub("\\$instance"; ".*")' \
    "$FABRIC_CHECK_PREFIX/share/doc/fabric-check/examples/grafana-dashboard.json")
  ((${#queries[@]} > 10))
  for query in "${queries[@]}"; do wait_until 60 has_data "$query"; done
  run ! has_data fabric_check_no_such_metric
}
