#!/usr/bin/env bats
# `test` in a user's own job, from a folder of theirs, on a lab where fabric-check is not installed.
# FABRIC_TEST_ARCHIVE names an archive to unpack there. The tests with the tag `verbs` also run on the VM lab.
# shellcheck disable=SC2016,SC2154
load ../cluster/cluster
load ../fabric/fabric

setup_file() { FABRIC_CHECK_PREFIX='' start_either_lab --nodes 3 --rails 2 --no-plugin; }

setup() {
  reset_lab
  helper=$LAB_DIR/bin/fabric-check
  if [[ -n ${FABRIC_TEST_ARCHIVE:-} ]]; then
    lab run tar --strip-components=1 -xzf - <"$FABRIC_TEST_ARCHIVE"
  else
    lab run install -D /dev/stdin "$helper" <"$FABRIC_CHECK_PREFIX/bin/fabric-check"
  fi
}

in_job() { lab run timeout 200 salloc --quiet -N3 "$@"; }
steps_of() { lab root squeue --noheader --steps --jobs="$1" --format=%j | sort | paste -sd' '; }
steps_are() { [[ $(steps_of "$1") == "$2" ]]; }

# Its step holds every processor of its nodes. Sets job.
start_hung_job() {
  job=$(submit -N3 --exclusive --wrap 'srun --job-name=hung sleep 600')
  wait_until 60 steps_are "$job" "batch hung"
}

# bats test_tags=verbs
@test "a healthy job passes, a dead rail and a dead node are named, and no trace is left" {
  run -0 in_job "$helper" test
  has "$output" "fabric-check: ok: n[1-3]"
  lacks "$output" --exclude

  lab fault rdma-drop n2 0
  run -0 in_job "$helper" test
  has "$output" "n2: rxe0:1 is Active, but n1 and n3 get no RDMA reply"
  has "$output" $'ok: n[1,3]\nfabric-check: warning: n2\nfabric-check: for the next submission: --exclude=n2'

  lab fault rdma-drop n2 1
  run -1 --separate-stderr in_job "$helper" test --json
  fits_schema <<<"$output"
  is "$(jq --raw-output '[.nodes[].verdict, .exclude] | join(" ")' <<<"$output")" "ok failed ok n2"
  is "$(drained_nodes)$(lab on n2 find /run /var/lib -maxdepth 1 -name fabric-check)" ""
}

# bats test_tags=verbs
@test "--job tests a hung job's nodes for its owner and for root, and leaves it running" {
  start_hung_job
  run -0 lab run "$helper" test --job "$job"
  has "$output" "ok: n[1-3]"
  lab fault link-down n3 0
  lab fault link-down n3 1
  run -1 lab run "$helper" test --job "$job"
  has "$output" "failed: n3"
  run -1 lab root "$helper" test --job "$job"
  has "$output" "failed: n3"
  wait_until 30 steps_are "$job" "batch hung"
  is "$(job_state "$job") $(drained_nodes)" "RUNNING "
}

@test "--good gives nodes on which a step can run, or fails if there are too few" {
  run -0 in_job "$helper" test --good 3
  is "$output" "n[1-3]"
  lab fault link-down n1 1
  run -0 --separate-stderr in_job sh -c 'srun -N2 -w "$("$0" test --good 2)" printenv SLURMD_NODENAME | sort' "$helper"
  is "$output" $'n2\nn3'
  has "$stderr" "n1: rxe1:1 is Down"
  run -1 --separate-stderr in_job "$helper" test --good 3
  is "$output" ""
  has "$stderr" "3 nodes are wanted, and only 2 of 3 pass together"
}

@test "a script's own options do not reshape the test, and under srun it runs once" {
  run -0 in_job --ntasks-per-node=1 env SLURM_LABELIO=1 SLURM_STDINMODE=none SLURM_EXPORT_ENV=NONE "$helper" test --full
  [[ $output == *"rail 1 ("*"), from row to column"* ]]
  run -0 lab run timeout 100 srun -N3 "$helper" test
  has_once "$output" "ok: n[1-3]"
}

@test "a variable that would fail the job is named, and its folder is not shared" {
  lab run sh -c 'mkdir secret-project && echo NCCL_IB_DISABLE=1 >secret-project/nccl.conf'
  run -0 in_job env NCCL_IB_HCA=mlx5_9 "$helper" test
  has "$output" "NCCL_IB_HCA=mlx5_9 needs correcting"
  has "$output" "warning: n[1-3]"
  run -0 in_job env "NCCL_CONF_FILE=$LAB_DIR/secret-project/nccl.conf" "$helper" test --share report.tar.gz
  has "$output" secret-project
  lacks "$(tar -xzOf "$LAB_DIR/report.tar.gz" | tr -d '\0')" secret-project
}

@test "--share writes an archive that replays, without the lab's names, addresses or GUIDs" {
  lab fault link-down n2 0
  run -0 in_job "$helper" test --share report.tar.gz
  lab run sh -c 'mkdir report && tar -C report -xf report.tar.gz'
  is "$(find "$LAB_DIR/report" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | xargs)" "node1 node2 result.json timings.txt versions.txt"
  fits_schema <"$LAB_DIR/report/result.json"
  is "$(jq --raw-output .exclude "$LAB_DIR/report/result.json")" node2
  has "$(<"$LAB_DIR/report/versions.txt")" "$(lab run srun --version)"
  for number in 1 2; do
    is "$("$helper" node --root "$LAB_DIR/report/node$number" --json | jq '.nodes[0].ports')" \
      "$(lab on "n$number" "$helper" node --json | jq '.nodes[0].ports')"
    mapfile -t originals < <(lab on "n$number" sh -c 'cat /sys/class/infiniband/*/node_guid; hostname; hostname -I | xargs -n1')
    ((${#originals[@]} > 4))
    for original in "${originals[@]}"; do run -1 grep -rwF -- "$original" "$LAB_DIR/report"; done
  done
}

@test "outside a job, a node without the program, and a job that is not there are each named" {
  run -2 lab run "$helper" test
  has "$output" "run: salloc -N3 $helper test"
  run -2 lab run "$helper" test --job 99999
  is "$output" "fabric-check: there is no running job 99999"
  run -2 in_job "$helper" test n7
  has "$output" "n7 is not a node of job"
  roots_job=$(lab root sbatch --parsable -N1 --output=/dev/null --wrap 'sleep 100')
  wait_until 30 job_is "$roots_job" RUNNING
  run -2 lab run "$helper" test --job "$roots_job"
  has "$output" "only its owner or root"
  lab root scancel "$roots_job"

  lab on n2 mount -t tmpfs empty "${helper%/*}"
  run in_job "$helper" test
  lab on n2 umount "${helper%/*}"
  is "$status" 3
  has "$output" "n2: cannot run fabric-check there"
  has "$output" $'ok: n[1,3]\nfabric-check: unknown: n2'
}

@test "Ctrl-C ends the step at once, and a job that can start no step is told why" {
  start_hung_job
  # The step stays until the signal has come, since the member on this node never starts.
  lab on n3 sh -c 'printf "#!/bin/sh\n: >$1\nexec sleep 100\n" >/run/slow && chmod 755 /run/slow && mount --bind /run/slow "$0"' "$helper" "$LAB_DIR/slow-began"
  lab run sh -c 'echo $$ >pid; exec env --default-signal=INT "$0" test --job "$1"' "$helper" "$job" 2>"$BATS_TEST_TMPDIR/said" 3>&- &
  wait_until 30 steps_are "$job" "batch fabric-check hung"
  wait_until 30 test -e "$LAB_DIR/slow-began"
  lab run kill -INT "$(<"$LAB_DIR/pid")"
  wait "$!" || true
  wait_until 15 steps_are "$job" "batch hung"
  lab on n3 umount "$helper"
  has "$(<"$BATS_TEST_TMPDIR/said")" interrupted
  wait_until 10 nothing_left

  lab root scancel "$job"
  wait_until 30 nothing_runs
  run -3 lab run env "SLURM_JOB_ID=$job" 'SLURM_JOB_NODELIST=n[1-3]' "$helper" test
  has "$output" "srun started no task on n[1-3]: srun: error:"
}

@test "a job that stays too busy for a step is told so" {
  start_hung_job
  lab root scontrol suspend "$job"
  run -3 lab run env "SLURM_JOB_ID=$job" 'SLURM_JOB_NODELIST=n[1-3]' "$helper" test
  has "$output" "srun started no task on n[1-3]: the job could take no step for 30 s"
  lab root scontrol resume "$job"
  is "$(steps_of "$job")" "batch hung"
}

# bats test_tags=slurm:2302
@test "a command that needs libslurm says which release the archive is for" {
  [[ -n ${FABRIC_TEST_ARCHIVE:-} ]] || skip "FABRIC_TEST_ARCHIVE is not set"
  run -3 lab run "$helper" status
  has "$output" "built for Slurm 22.05, which is not installed"
}
