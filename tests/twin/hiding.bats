#!/usr/bin/env bats
# A dead port is taken out of the job's sight, and out of nobody else's. DGX twins under the prolog.
# shellcheck disable=SC2016,SC2154

load shapes

setup_file() { start_lab --machine dgx-h100 --nodes 3 --prolog; }
teardown_file() { stop_lab; }
teardown() { :; }

setup() {
  reset_lab
  echo 'hide_dead_ports = true' | configure all
}

sees='[ -e /sys/class/infiniband/mlx5_3 ] && echo sees || echo blind'
# what_is_seen [SRUN_OPTION]...: by n1, n2 and n3.
what_is_seen() { lab run srun --quiet --label --nodes=3 "$@" sh -c "$sees" 2>/dev/null | sort | cut -d' ' -f2 | xargs; }
own_namespace='readlink /proc/self/ns/mnt'

@test "whatever a wrapper sets, NCCL, UCX and libfabric do not use a hidden port" {
  nccl=${FABRIC_LAB_CACHE:-/var/cache/fabric-check-lab}/judges/nccl/lib/libnccl.so.2
  [[ -e $nccl ]] || skip "NCCL from conda-forge is missing: scripts/install-deps judges"
  cp "$FABRIC_CHECK_BUILD"/tests/judges/{ask_nccl,libjudge_*.so} "$LAB_DIR"
  ln -sf libjudge_no_gpu.so "$LAB_DIR/libcudart.so.11.0"
  ask="[ \$SLURMD_NODENAME = n2 ] || exit 0
    export NCCL_IB_HCA=mlx5_3,mlx5_4 UCX_NET_DEVICES=mlx5_3:1,mlx5_4:1
    LD_LIBRARY_PATH=. NCCL_DEBUG=INFO ./ask_nccl $nccl | grep 'NET/IB : Using'
    ucx_info -p -u t | grep resource
    LD_PRELOAD=./libjudge_addresses.so env -u FI_VERBS_DEVICE_NAME -u FI_VERBS_IFACE fi_info -p verbs | grep 'domain: mlx5_[34]\$' | uniq"
  lab fault rdma-drop n2 1
  run -0 --separate-stderr lab run srun --quiet --nodes=3 --fabric-check=warn bash -c "$ask"
  for library in NET/IB resource; do has "$(grep "$library" <<<"$output")" mlx5_3; done
  run -0 --separate-stderr lab run srun --quiet --nodes=3 bash -c "$ask"
  for library in NET/IB resource; do has "$(grep "$library" <<<"$output")" mlx5_4; done
  lacks "$output" mlx5_3
}

@test "only the job that meets the dead port loses it, and a healthy job keeps the node's own namespace" {
  is "$(lab run srun --quiet --nodes=3 sh -c "[ \$SLURMD_NODENAME != n2 ] || $own_namespace")" "$(lab on n2 sh -c "$own_namespace")"
  lab fault rdma-drop n2 1
  is "$(what_is_seen)" "sees blind sees"
  job=$(submit --nodelist=n2,n3 --wrap "$sees; until [ -e over ]; do sleep 0.1; done")
  wait_until 30 grep -qs blind "$LAB_DIR/slurm-$job.out"
  is "$(lab run srun --quiet --nodelist=n2 sh -c "$sees; ibv_devinfo -d mlx5_3 >/dev/null")" sees
  is "$(lab on n2 sh -c "$sees; grep -c 'uverbs\|\.hiding/' /proc/self/mountinfo")" $'sees\n0'
  touch "$LAB_DIR/over"
  wait_until 30 eval '[[ -z $(lab on n2 ls /run/fabric-check/jobs) ]]'
}

@test "nothing is hidden under warn, off, export=never or observe, or without the setting" {
  lab fault rdma-drop n2 1
  is "$(what_is_seen --fabric-check)" "sees blind sees"
  for item in warn off export=never; do is "$(what_is_seen "--fabric-check=$item")" "sees sees sees"; done
  printf '%s\n' 'hide_dead_ports = true' 'mode = "observe"' | configure all
  is "$(what_is_seen)" "sees sees sees"
  configure all </dev/null
  is "$(what_is_seen)" "sees sees sees"
  run_job
  has "$stderr" "a value that is set later wins, unless the program starts as 'fabric-check exec -- PROGRAM'"
}

@test "a dead rail takes two lines, once in a job, and the variables are still corrected" {
  run_job
  lab fault rdma-drop n2 1
  run -0 --separate-stderr lab run salloc --quiet --nodes=3 sh -c 'srun true; srun --label printenv NVSHMEM_HCA_LIST || true'
  is "$(grep ^fabric-check <<<"$stderr")" "fabric-check: warning: n2: mlx5_3:1 is Active, but n1 and n3 get no RDMA reply from it [port-unreachable]
fabric-check: corrected: n2: 7 of 8 rails are left, and the rest is hidden from the job"
  is "$output" "1: ^mlx5_3:1"
  run -0 lab run NCCL_IB_HCA=mlx5_0,mlx5_3 srun --quiet --nodes=3 true
  has_once "$output" "NCCL_IB_HCA='=mlx5_0' (was mlx5_0,mlx5_3)"
  run -0 lab run srun --quiet --nodes=3 sh -c 'NCCL_IB_HCA=mlx5_3 fabric-check exec -- printenv NCCL_IB_HCA'
  is "$(grep -c '^=mlx5_0:1,mlx5_4:1' <<<"$output")" 1
}

@test "a dead node takes one line, and its reason counts its rails" {
  run_job
  lab fault rdma-drop n2 all
  run -1 lab run srun --nodes=3 true
  has_once "$output" "[port-unreachable]"
  has "$output" "; likewise 7 more ports"
  has "$(node_reason n2)" "observed no reply on 8 of 8 rails"
}

@test "a port that is repaired during the job stays hidden, and is not given to a step that checks afresh" {
  lab fault rdma-drop n2 1
  job=$(lab run salloc --no-shell --nodes=3 2>&1 | sed -n 's/.*Granted job allocation //p')
  lab run srun --quiet --jobid="$job" true
  lab heal
  run_job --jobid="$job" --fabric-check
  runs_on ib 1
}

@test "mounts that the node makes later arrive, and ranks can read each other's memory" {
  lab fault rdma-drop n2 1
  lab on n2 sh -ec 'mkdir -p /run/auto; mount -t tmpfs auto /run/auto; mount --make-shared /run/auto; mkdir /run/auto/home'
  job=$(submit --nodelist=n2,n3 --wrap "$sees; until [ -e /run/auto/home/file ]; do sleep 0.1; done")
  wait_until 30 grep -qs blind "$LAB_DIR/slurm-$job.out"
  lab on n2 sh -ec 'mount -t tmpfs home /run/auto/home; touch /run/auto/home/file'
  wait_until 30 job_is "$job" COMPLETED
  lab on n2 umount --recursive /run/auto

  # To open this file takes the same right as CMA.
  run -0 lab run srun --quiet --nodelist=n2,n3 --ntasks-per-node=2 sh -ec 'echo $$ >"pid.$SLURMD_NODENAME.$SLURM_LOCALID"
    until [ -s "pid.$SLURMD_NODENAME.$((1 - SLURM_LOCALID))" ]; do sleep 0.1; done
    : <"/proc/$(cat "pid.$SLURMD_NODENAME.$((1 - SLURM_LOCALID))")/mem"; touch "read.$SLURM_PROCID"
    until [ "$(ls read.* | wc -l)" = 4 ]; do sleep 0.1; done'
}

@test "if hiding fails, the job runs with its variables and is told" {
  lab fault rdma-drop n2 1
  lab on n2 sh -ec 'mkdir /dev/char; touch /dev/char/no-link'
  run_job
  lab on n2 rm -r /dev/char
  runs_on ib 1
  has_once "$stderr" "warning: n2: the lost rail could not be hidden (/dev/char/no-link: "
  is "$(value_of 1 NVSHMEM_HCA_LIST)" ^mlx5_3:1
}

@test "a job's own /tmp from job_container/tmpfs stays its own" {
  printf '%s\n' AutoBasePath=true BasePath=/run/job-tmp | put_file all /etc/slurm/job_container.conf
  lab root sh -c 'printf "%s\n" AutoBasePath=true BasePath=/run/job-tmp >/etc/slurm/job_container.conf'
  hooks=$LAB_PREFIX/libexec/fabric-check
  lab reconfigure JobContainerType=job_container/tmpfs PrologFlags=Contain "Prolog=$hooks/prolog" "Epilog=$hooks/epilog"
  lab fault rdma-drop n2 1
  job=$(submit --wait --nodelist=n2,n3 --wrap "touch /tmp/from-script; srun -N1 -w n2 sh -c '$sees; ls /tmp'")
  is "$(job_output "$job" | grep -v '^fabric-check\|^srun')" $'blind\nfrom-script'
  run ! lab on n2 ls /tmp/from-script
}
