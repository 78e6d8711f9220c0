# The health script, `resume`, the metrics and `doctor`.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
load cluster

setup_file() { start_lab --nodes 3 --prolog; }

passes() { for _ in $(seq "$2"); do run_hook "$1" health; done; }
drain() { lab root scontrol update "NodeName=$1" State=DRAIN "Reason=$2"; }

@test "health drains a faulty node, and resumes it after three passes in a row" {
  passes n2 3
  is "$(drained_nodes)$(all_logs)" ""

  break_nodes n2
  run_hook n2 health
  is "$(node_reason n2)" "$fault_reason"
  settings
  passes n2 2
  break_nodes n2
  run_hook n2 health
  settings
  passes n2 2
  is "$(drained_nodes)" n2
  passes n2 1
  is "$(drained_nodes)" ""
  wait_until 10 logged "health: resumed n2"
  has_once "$(lab log n2)" "health: resumed n2"
  lab run timeout 30 srun -N3 true
}

@test "health resumes a node that a prolog drained, and calls the controller only while it may be drained" {
  passes n2 3
  lab root sdiag --reset
  passes n2 1
  lacks "$(lab root sdiag)" REQUEST_NODE_INFO

  break_nodes n2
  run ! lab run srun -N3 true
  wait_until 30 nothing_runs
  settings
  passes n2 2
  is "$(drained_nodes)" n2
  passes n2 1
  is "$(drained_nodes)" ""
}

@test "boot_grace counts from the first health check after a reboot" {
  passes n2 1
  lab on n2 sed -i 's/"boot_id":"/&earlier-/' /var/lib/fabric-check/history-n2.json
  break_nodes n2 'boot_grace = "1h"'
  passes n2 2
  is "$(drained_nodes)" ""
  wait_until 10 logged "did not drain n2: it is within boot_grace"
  break_nodes n2 'boot_grace = "1s"'
  run_hook n2 health
  is "$(drained_nodes)" n2
}

@test "slurmd runs the health script" {
  break_nodes n2
  lab reconfigure "HealthCheckProgram=$(hook_path health)" HealthCheckInterval=1
  wait_until 60 node_is n2 drained
  is "$(drained_nodes)" n2
}

@test "a node that its peers blamed returns when its probation is over" {
  drain n2 "fabric-check: port-unreachable rxe0:1: observed no reply, expected a reply"
  passes n2 4
  is "$(drained_nodes)" n2
  settings 'probation = "1s"'
  back() { run_hook n2 health && node_is n2 idle; }
  wait_until 30 back
}

@test "an administrator's drain is neither overwritten nor resumed" {
  break_nodes n2
  run_hook n2 health
  drain n2 "bad fan"
  drain n3 "fabric-check: ask me before you resume this"
  run_hook n2 health
  settings
  passes n2 4
  passes n3 4
  run -0 lab root fabric-check resume n2
  has "$output" "n2 is left as it is"
  lab root fabric-check resume --all
  is "$(node_reason n2)" "bad fan"
  is "$(drained_nodes)" "n2 n3"
}

@test "a node that an administrator has resumed can be drained again, and uses up no budget" {
  drain n1 "$fault_reason"
  drain n2 "bad fan"
  lab root scontrol update 'NodeName=n[1-2]' State=RESUME
  break_nodes n2
  run_hook n2 health
  is "$(drained_nodes) $(node_reason n2)" "n2 $fault_reason"
}

@test "nodes are drained and resumed whatever suffix their state has" {
  break_nodes 'n[2-3]' 'max_drained = 3'
  job=$(submit -w n3 --wrap 'sleep 600')
  wait_until 30 job_is "$job" RUNNING
  run_hook n2 health
  run_hook n3 health
  lab root scontrol create reservation Reservation=works Nodes=n2 Users=root StartTime=now Duration=5 Flags=MAINT
  wait_until 30 node_is n2 'drained$'
  states=$(lab root sinfo --noheader --Node --nodes='n[2-3]' --format=%t | xargs)
  drained=$(drained_nodes)
  settings
  passes n2 3
  passes n3 3
  lab root scontrol delete Reservation=works
  has "$states" 'drain$ drng'
  is "$drained" "n2 n3"
  is "$(drained_nodes)" ""
  job_is "$job" RUNNING
}

@test "in observe, health neither drains nor resumes" {
  break_nodes n2 'mode = "observe"' 'max_drained = 2'
  drain n3 "$fault_reason"
  run_hook n2 health
  passes n3 3
  is "$(drained_nodes)" n3
  wait_until 10 logged "would drain n2"
  wait_until 10 logged "would resume n3"
}

@test "resume undoes our drains and no others, for root alone" {
  drain 'n[1-2]' "$fault_reason"
  drain n3 "bad fan"
  run -1 lab run fabric-check resume --all
  run -2 lab root fabric-check resume n1,n9
  has "$output" "Slurm has no node n9"
  is "$(drained_nodes)" "n1 n2 n3"
  lab root fabric-check resume n1
  is "$(drained_nodes)" "n2 n3"
  lab root fabric-check resume --all
  is "$(drained_nodes)" n3
}

@test "promtool accepts the metrics, and they have all that the alert rules use" {
  metrics() { lab on n2 cat /var/lib/fabric-check/node.prom; }
  setting='metrics_file = "/var/lib/fabric-check/node.prom"'
  settings "$setting"
  lab run srun -N3 true
  metrics | promtool check metrics
  has "$(metrics)" 'fabric_check_verdicts_total{verdict="ok"} 1'
  has "$(metrics)" 'fabric_check_drains_total 0'

  break_nodes n2 "$setting"
  fake_port n2
  run ! lab run srun -N3 true
  wait_until 30 nothing_runs
  remove_fake_port n2
  metrics | promtool check metrics
  has "$(metrics)" 'fabric_check_drains_total 1'
  has "$(metrics)" 'fabric_check_last_verdict{verdict="failed"} 1'
  has "$(metrics)" 'fabric_check_port_active{device="mlx4_0",port="1",fabric="ib"} 0'
  while read -r name; do has "$(metrics)" "# TYPE $name "; done < <(grep -o 'fabric_check_\w*' "$source_dir/packaging/alerts.yml")
}

# doctor_finds PROBLEM FIX SHELL_COMMAND: the command spoils a copy of a sound set-up, in the current directory.
doctor_finds() {
  run -1 examine "$3"
  has "$output" "problem $1"
  has "$output" "$2"
}

examine() {
  lab on n1 sh -e <<END
rm -rf /run/site && cp -R /etc/slurm /run/site && cd /run/site
printf '%s\n' HealthCheckProgram=$(hook_path health) HealthCheckInterval=60 >>slurm.conf
$1
SLURM_CONF=/run/site/slurm.conf fabric-check doctor
END
}

@test "doctor gives each problem of Slurm's configuration with the line to add or change" {
  run -0 examine true
  has "$output" "no problems"
  line="optional $(find "$LAB_PREFIX" -name fabric_check.so)"
  doctor_finds "the plugin is not listed" "add to /run/site/plugstack.conf: $line" ': >plugstack.conf'
  doctor_finds "the plugin is 'required'" "make that line: $line" 'sed -i s/optional/required/ plugstack.conf'
  doctor_finds "the plugin is listed more than once" "remove its line from /run/site/more.conf" \
    'cp plugstack.conf more.conf; echo "include mor*.conf" >>plugstack.conf'
  doctor_finds "/none/fabric_check.so is missing" "make that line: $line" 'echo optional /none/fabric_check.so >plugstack.conf'
  doctor_finds "Epilog does not run" "set in /run/site/slurm.conf: Epilog=$(hook_path epilog)" 'sed -i /^Epilog=/d slurm.conf'
  doctor_finds "Epilog does not run" "add to /run/site/own: $(hook_path epilog)" \
    "echo '# $(hook_path epilog)' >own; sed -i 's|^Epilog=.*|Epilog=/run/site/own|' slurm.conf"
  doctor_finds "PrologFlags need" "PrologFlags=Alloc" 'sed -i /^PrologFlags=/d slurm.conf'
  doctor_finds "PrologFlags need" "PrologFlags=Alloc,DeferBatch" ': >plugstack.conf'
  doctor_finds "PrologFlags need" "PrologFlags=Alloc,Serial" 'sed -i s/=Alloc/=Alloc,Serial,NoHold/ slurm.conf'
  doctor_finds "PrologFlags need" "PrologFlags=Alloc,DeferBatch" ': >plugstack.conf; sed -i s/=Alloc/=Alloc,Serial/ slurm.conf'
  run -0 examine 'sed -i s/=Alloc/=Alloc,Serial/ slurm.conf'
  run -0 examine "ln -s $(hook_path prolog) ours; sed -i 's|^Prolog=.*|Prolog=ours|' slurm.conf"
  has "$output" "Prolog runs the prolog script"
  run -0 examine 'echo BatchStartTimeout=5 >>slurm.conf'
  has "$output" "may be taken for missing"
  run -0 examine 'sed -i s/=Alloc/=Alloc,DeferBatch/ slurm.conf'
  has "$output" "advice  with DeferBatch"
  run -0 examine 'sed -i "s/^Prolog=/Prolog = /" slurm.conf'
  lacks "$output" "runs before the check"
  run -0 examine "printf '#!/bin/sh\\nnhc\\n%s\\n' $(hook_path prolog) >own; chmod 755 own; sed -i 's|^Prolog=.*|Prolog=/run/site/own|' slurm.conf"
  has "$output" "advice  /run/site/own runs before the check"
  doctor_finds "PrologEpilogTimeout would drain" "PrologEpilogTimeout=40" 'echo PrologEpilogTimeout=15 >>slurm.conf'
  doctor_finds "cannot read /run/site/slurm.conf" "set SLURM_CONF" 'rm slurm.conf'
  run -0 examine 'sed -i /^HealthCheckInterval/d slurm.conf'
  has "$output" "the health script never runs"
  has "$output" "HealthCheckInterval=60"
  run -0 examine 'sed -i -E "/^(Prolog|Epilog|HealthCheck)/d" slurm.conf'
  has "$output" "only jobs with --fabric-check are checked"
}

release_is_before() { [[ $(lab root sinfo --version | cut -d' ' -f2) < $1 ]]; }

@test "doctor names the line to change where only the site can cure a setting" {
  doctor_finds "the health script does not run on a drained node" "HealthCheckNodeState=CYCLE,IDLE" \
    'echo HealthCheckNodeState=CYCLE,NONDRAINED_IDLE >>slurm.conf'
  for states in CYCLE ANY,CYCLE IDLE; do run -0 examine "echo HealthCheckNodeState=$states >>slurm.conf"; done
  doctor_finds "only the last HealthCheckProgram line counts, and it does not run" "add to /bin/true: $(hook_path health)" \
    'echo HealthCheckProgram=/bin/true >>slurm.conf'
  doctor_finds "only the last HealthCheckProgram line counts, so /bin/true does not run" "a script that runs both" \
    'sed -i 1iHealthCheckProgram=/bin/true slurm.conf'
  if release_is_before 24.05; then
    doctor_finds "only the last Prolog line counts" "add to /bin/true: $(hook_path prolog)" 'echo Prolog=/bin/true >>slurm.conf'
  else
    run -0 examine 'echo Prolog=/bin/true >>slurm.conf'
  fi

  power='printf "%s\n" SuspendProgram=/bin/true ResumeProgram=/bin/true SuspendTime=600 >>slurm.conf'
  doctor_finds "a batch job waits only for its first node" "bf_interval=1,sbatch_wait_nodes" "$power"
  has "$output" "advice  a drained node is suspended"
  run -0 examine "$power; sed -i '/^SchedulerParameters/s/$/,sbatch_wait_nodes/; 1iSlurmctldParameters=idle_on_node_suspend' slurm.conf"
  has "$output" "advice  idle_on_node_suspend lifts a drain"
  release_is_before 23.02 || has "$output" "SuspendExcStates=DRAIN"
  has "$output" "advice  the health script may not find /run/site/slurm.conf"
  lacks "$(lab on n1 fabric-check doctor)" "may not find"
}

@test "doctor sends a real message through slurmd, and says so if none gets through" {
  has "$(lab on n2 fabric-check doctor)" "ok      a message passed through slurmd on n2"
  has "$(lab run srun -w n2 fabric-check doctor)" "ok      a message passed through slurmd on n2"
  has "$(lab root fabric-check doctor)" "advice  no message was sent through slurmd"
  lab stop n2
  run -1 lab on n2 fabric-check doctor
  has "$output" "problem no message passes through slurmd"
  is "$(lab on n2 find /run /dev/shm -maxdepth 1 -name 'fabric-check-*')" ""
}

@test "doctor gives each problem of the node with its remedy" {
  doctor_finds "/etc/fabric-check.toml:1: 'mode' must be" "correct that" 'echo mode = 1 >/etc/fabric-check.toml'
  doctor_finds "the directory of metrics_file is missing" "mkdir -p /none" \
    "echo 'metrics_file = \"/none/a.prom\"' >/etc/fabric-check.toml"
  doctor_finds "users cannot read /etc/fabric-check.toml" "chmod a+r /etc/fabric-check.toml" \
    'chmod 600 /etc/fabric-check.toml'
  doctor_finds "others than root can write /var/lib/fabric-check" "chmod go-w /var/lib/fabric-check" \
    'mkdir -m 777 /var/lib/fabric-check'
  doctor_finds "$(hook_path prolog) cannot be run" "chmod 755 $(hook_path prolog)" "chmod 644 $(hook_path prolog)"
  lab fault low-memlock n1
  fake_port n1
  run examine true
  remove_fake_port n1
  has "$output" "problem slurmd's locked-memory limit is 64 KiB"
  has "$output" "LimitMEMLOCK=infinity"
}
