# What must hold on every shape of machine, under the prolog. docs/machines.md has the shapes.
# shellcheck shell=bash disable=SC2154,SC2016,SC2119,SC2120
bats_require_minimum_version 1.5.0
load ../lab
load ../fabric/fabric
load ../cluster/checks

teardown() {
  [[ -n ${BATS_TEST_COMPLETED:-} ]] || show_logs
  stop_lab
}

start_shape() {
  shape=$1
  start_lab --machine "$1" --nodes "${2:-3}" --prolog
}

# Before any job, as at a new site.
survey_site() { lab root fabric-check survey >"$LAB_DIR/survey.toml"; }

rails_are_apart() { [[ $shape == @(routed-roce|switchdev|hgx-next) ]]; }

health_check() { lab on "$1" env "SLURMD_NODENAME=$1" "$LAB_PREFIX/libexec/fabric-check/health"; }

# Leaves each node's variables in $output, as "RANK: NAME=VALUE", and what the job was told in $stderr.
run_job() {
  run -0 --separate-stderr lab run srun --quiet --label --nodelist=n1,n2,n3 "$@" \
    sh -c 'env | grep -E "^(FABRIC_CHECK_(FABRIC|PORTS|VERDICT)|FI|GLOO|I_MPI|MV2|NCCL|NVSHMEM|OMPI|PSM3|UCX)[_=]"'
  echo "$stderr"
}

value_of() { sed -n "s/^$1: $2=//p" <<<"$output"; }
variables_set() { sed -E 's/^[0-9]+: //; s/=.*//' <<<"$output" | grep -v ^FABRIC_CHECK | sort -u | xargs; }

# rails_of NODE: the labels of its compute ports, by rail.
rails_of() { lab on "$1" sh -c 'while read -r verbs; do echo "$(cat "/sys/class/infiniband_verbs/$verbs/ibdev"):1"; done </run/lab/rails'; }
sorted() { tr , '\n' | sed '/^$/d' | sort | paste -sd,; }

# runs_on FABRIC [LOST_RAIL]: the job of run_job had every compute port but that one of n2's. The other nodes lose that
# rail only where it reaches no other.
runs_on() {
  local rank lost
  for rank in 0 1 2; do
    lost=${2:-}
    ((rank == 1)) || rails_are_apart || lost=
    [ "$(value_of "$rank" FABRIC_CHECK_FABRIC)" = "$1" ]
    [ "$(value_of "$rank" FABRIC_CHECK_PORTS | sorted)" = "$(rails_of "n$((rank + 1))" | sed "${lost:+$((lost + 1))d}" | sorted)" ]
  done
}

# Prints the names of the variables, other than ours, that a batch script or its tasks have otherwise than with the check off.
changed_variables() {
  local option job
  for option in --fabric-check=off --comment=checked; do
    job=$(submit --wait --nodelist=n1,n2,n3 "$option" --wrap 'env; srun env | sed "s/^/task:/"')
    job_output "$job" | grep -E '^(task:)?\w+=' | grep -Ev '^(task:)?(_?SLURM|SRUN|SPANK|FABRIC_CHECK_)' | sort -u
  done | sort | uniq -u | sed 's/^task://; s/=.*//' | sort -u | xargs
}

# healthy FABRIC [VARIABLES]: only those are set, and from the second job on nothing is printed.
healthy() {
  local count name
  run_job
  runs_on "$1"
  for count in {1..20}; do health_check "n$((count % 3 + 1))"; done
  run_job
  runs_on "$1"
  [ -z "$stderr" ]
  [ "$(value_of 0 FABRIC_CHECK_VERDICT)" = ok ]
  for name in $(variables_set); do [[ " ${2:-} " == *" $name "* ]]; done
  [ -z "$(drained_nodes)" ]
}

# healthy_with_and_without_expect FABRIC VARIABLES [VARIABLES_WITH_EXPECT]
healthy_with_and_without_expect() {
  healthy "$1" "$2"
  is "$(changed_variables)" "$2"
  printf '%s\n' '[[nodes]]' 'hosts = "n[1-3]"' \
    "expect = { fabric = \"$1\"$([[ $1 == tcp ]] || echo ", ports = $(rails_of n1 | wc -l)") }" | configure all
  healthy "$1" "${3:-$2}"
  as_quiet_with_survey "$1"
  configure all </dev/null
}

# The survey's file is used as it is, but for the mode.
as_quiet_with_survey() {
  sed 's/^mode = "observe"/mode = "enforce"/' "$LAB_DIR/survey.toml" | configure all
  has "$(<"$LAB_DIR/survey.toml")" "expect.fabric = \"$1\""
  run_job
  runs_on "$1"
  is "$stderr$(value_of 0 FABRIC_CHECK_VERDICT)" ok
}

# spares_refuse_nothing FABRIC DEVICE...: each is dead on n2, and Down on n3.
spares_refuse_nothing() {
  local device
  for device in "${@:2}"; do
    lab fault rdma-drop n2 "$device"
    lab fault link-down n3 "$device"
  done
  run_job
  runs_on "$1"
  [ -z "$stderr" ]
  health_check n3
  [ -z "$(drained_nodes)" ]
  lab heal
}

dead_rail_is_left_out() {
  lab fault rdma-drop n2 1
  run_job
  runs_on "$1" 1
  [[ $stderr == *"warning: n2: $(rails_of n2 | sed -n 2p) is Active, but n1 and n3 get no RDMA reply"* ]]
  lab heal
}

dead_nodes_are_drained() {
  lab fault rdma-drop n2 all
  run ! lab run srun --quiet --nodelist=n1,n2,n3 touch ran
  [ ! -e "$LAB_DIR/ran" ]
  is "$(drained_nodes)" n2
  has "$(node_reason n2)" "fabric-check: port-unreachable "
  lab fault link-down n3 all
  echo 'max_drained = 3' | configure n3
  run health_check n3
  [[ $(node_reason n3) == "fabric-check: link-down "* ]]
}

# check_shape SHAPE FABRIC VARIABLES [SPARE_DEVICE]...: the variables are those that a library would fail without.
check_shape() {
  start_shape "$1"
  survey_site
  healthy_with_and_without_expect "$2" "$3"
  (($# == 3)) || spares_refuse_nothing "$2" "${@:4}"
  (($(rails_of n1 | wc -l) == 1)) || dead_rail_is_left_out "$2"
  dead_nodes_are_drained
}
