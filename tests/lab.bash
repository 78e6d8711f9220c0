# Helpers for bats tests that run on scripts/lab. See docs/lab.md.
# shellcheck shell=bash

lab_script=$(dirname "${BASH_SOURCE[0]}")/../scripts/lab

# At its own limit bats ends only a test's children, and then waits for ever for the output of theirs.
lab() { timeout --kill-after=10 "${BATS_TEST_TIMEOUT:-0}" "$lab_script" "$@"; }

# For setup_file. Takes the options of `lab up`; each test file gets a lab of its own.
start_lab() {
  FABRIC_LAB=bats-$(basename "$BATS_TEST_FILENAME" .bats)-$$
  export FABRIC_LAB
  lab up ${FABRIC_CHECK_PREFIX:+--prefix "$FABRIC_CHECK_PREFIX"} "$@"
  LAB_DIR=$(lab dir)
  LAB_PREFIX=$(lab prefix)
  export LAB_DIR LAB_PREFIX
}

# For teardown_file.
stop_lab() { [[ -z ${FABRIC_LAB:-} ]] || lab down; }

# For the teardown of a test that has failed.
show_logs() {
  local node
  for node in $(lab nodes); do lab log "$node" | tail -n 20 | sed "s/^/$node: /"; done
}

# For setup.
reset_lab() {
  lab reset
  find "${LAB_DIR:?}" -mindepth 1 -delete
}

# wait_until SECONDS CMD...
wait_until() {
  local limit=$1 deadline=$((SECONDS + $1)) tries=0
  shift
  until "$@"; do
    if ((SECONDS >= deadline)); then
      echo "still false after $limit s: $*" >&2
      lab root squeue --states=all >&2
      lab root sinfo --list-reasons >&2
      return 1
    fi
    # A long wait would keep a processor from the other labs.
    if ((++tries < 10)); then sleep 0.2; else sleep 0.5; fi
  done
}

# submit SBATCH_ARG...: prints the job's id.
submit() { lab run sbatch --parsable "$@"; }

# job_field JOB FIELD: a field of `squeue --Format`, such as NodeList, RestartCnt, Reason or admin_comment.
job_field() { lab root squeue --noheader --states=all --jobs="$1" --Format="$2:4096" | sed 's/ *$//'; }
was_refused() { [[ $(job_field "$1" admin_comment) == "fabric-check: refusal"* ]]; }
job_state() { job_field "$1" State; }
job_is() { [[ $(job_state "$1") == "$2" ]]; }
nothing_runs() { [[ -z $(lab root squeue --noheader --states=running,completing,configuring) ]]; }
job_output() { cat "$LAB_DIR/slurm-$1.out"; }

node_state() { lab root sinfo --noheader --nodes="$1" --format=%T; }
node_reason() { lab root sinfo --noheader --nodes="$1" --format=%E; }
node_is() { [[ $(node_state "$1") == "$2" ]]; }

# Prints the drained and draining nodes on one line, or nothing.
drained_nodes() { lab root sinfo --noheader --Node --states=drain --format=%N | sort -uV | paste -sd' '; }

# put_file NODE|all PATH [MODE]: standard input becomes that file, on those nodes only.
put_file() {
  local nodes=$1 content node
  content=$(cat)
  [[ $nodes != all ]] || nodes=$(lab nodes)
  for node in $nodes; do
    # shellcheck disable=SC2016
    lab on "$node" sh -c 'rm -f "$1" && cat >"$1" && chmod "$2" "$1"' sh "$2" "${3:-644}" <<<"$content" || return
  done
}

# configure NODE|all, with the TOML on standard input.
configure() { put_file "$1" /etc/fabric-check.toml; }

# replace_helper NODE|all, with a script on standard input.
replace_helper() { put_file "$1" "$LAB_PREFIX/bin/fabric-check" 755; }

# require_mpi STACK
require_mpi() {
  local problem
  problem=$("${lab_script%/*}/lab.d/bin/with-mpi" "$1" true 2>&1) && return
  if [[ ${CI:-} == true ]]; then
    echo "no test may skip in CI: $problem" >&2
    return 1
  fi
  skip "$problem"
}
