# The slurm.conf lines of stock platforms, for `lab up --with NAME`. docs/platforms.md has their sources. Left out are
# paths, ports, time-outs of minutes, and what takes cgroups, GPUs or a database. The scripts are stand-ins, which note
# each run in the shared directory.
# shellcheck shell=bash disable=SC2154,SC2016

# stand_in PATH [SHELL_LINE]...: a script of the platform's, below /etc.
stand_in() {
  printf '%s\n' '#!/bin/sh' "PATH=$slurm_prefix/bin:/usr/bin:/bin" \
    "echo \"\$(hostname) \${SLURM_JOB_ID:-}\" >>$lab/live/shared/${1##*/}.runs" "${@:2}" |
    install -D -m 755 /dev/stdin "$lab/live$1"
}

# Its prolog and epilog ask the controller about the job, and fail if there is none.
site_deepops() {
  local hook
  for hook in prolog epilog; do
    stand_in "/etc/site/$hook.sh" 'scontrol show job "$SLURM_JOB_ID" >/dev/null || exit' \
      'squeue --noheader --user="$SLURM_JOB_USER" >/dev/null' "/etc/site/run-parts /etc/site/$hook.d"
    stand_in "/etc/site/$hook.d/50-$hook"
  done
  stand_in /etc/site/run-parts 'for script in "$1"/*; do "$script" || exit; done'
  stand_in /etc/site/nhc
  printf '%s\n' PrologFlags=Alloc,Serial Prolog=/etc/site/prolog.sh Epilog=/etc/site/epilog.sh \
    HealthCheckProgram=/etc/site/nhc HealthCheckInterval=300 HealthCheckNodeState=IDLE \
    PropagateResourceLimitsExcept=MEMLOCK ReturnToService=1 RebootProgram=/bin/true \
    SelectTypeParameters=CR_Core_Memory,CR_CORE_DEFAULT_DIST_BLOCK,CR_ONE_TASK_PER_CORE
}

# Its nodes are configless: add --with configless.
site_stackhpc() {
  stand_in /etc/site/slurm.epilog.clean
  stand_in /etc/site/nhc
  printf '%s\n' Epilog=/etc/site/slurm.epilog.clean HealthCheckProgram=/etc/site/nhc HealthCheckInterval=300 \
    HealthCheckNodeState=NONDRAINED_IDLE PreemptType=preempt/partition_prio PreemptMode=SUSPEND,GANG \
    PropagateResourceLimitsExcept=MEMLOCK ReturnToService=2 RebootProgram=/bin/true
}

site_parallelcluster() {
  stand_in /etc/site/prolog.d/90_health_check
  stand_in /etc/site/epilog.d/90_noop
  power_saving
  printf '%s\n' 'Prolog=/etc/site/prolog.d/*' 'Epilog=/etc/site/epilog.d/*' SlurmctldParameters=idle_on_node_suspend \
    SchedulerParameters=nohold_on_prolog_fail,batch_sched_delay=0,sched_interval=1 PrivateData=cloud TreeWidth=30 \
    ReconfigFlags=KeepPartState BatchStartTimeout=180 UnkillableStepTimeout=180 MessageTimeout=60 \
    AuthInfo=cred_expire=70 EnforcePartLimits=ALL ReturnToService=1 ResumeRate=0 SuspendRate=0 RebootProgram=/bin/true
}
