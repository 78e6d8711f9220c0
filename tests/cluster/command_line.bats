# The fabric-check program and what is installed with it. These tests need no lab.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154
bats_require_minimum_version 1.5.0
load checks

setup() {
  PATH=$FABRIC_CHECK_PREFIX/bin:$PATH
  data=$source_dir/tests/data
  cd "$BATS_TEST_TMPDIR" || return
}

subcommands=(node env exec explain snapshot status test sweep resume release report ticket survey doctor withdraw prolog epilog health)

# ibstat STATE PHYSICAL_STATE
ibstat() {
  cat <<END
CA 'mlx5_0'
	CA type: MT4123
	Number of ports: 1
	Port 1:
		State: $1
		Physical state: $2
		Rate: 200
		Base lid: 4
		SM lid: 1
		Link layer: InfiniBand
END
}

# A copy of the machine with one InfiniBand and one Ethernet port, in ./tree, with both ports in this state.
tree_in_state() {
  cp -R "$data/wrong-port" tree
  echo "$1" | tee tree/sys/class/infiniband/mlx4_0/ports/*/state >/dev/null
}

# exports [NAME=VALUE]... fabric-check env ARG...: the lines for a shell, in an otherwise empty environment.
exports() { env --ignore-environment "PATH=$PATH" "$@" 2>/dev/null; }
on_terminal() { script --quiet --return --command "$1" /dev/null </dev/null; }

@test "--version names the release of Slurm, and every --help has an example" {
  [[ $(fabric-check --version) =~ ^fabric-check\ [0-9]+\.[0-9]+\.[0-9]+\ \(Slurm\ [0-9]{2}\.[0-9]{2}\)$ ]]
  run -0 fabric-check --help
  has "$output" "Exit status: "
  for command in "${subcommands[@]}"; do
    has "$output" "  $command "
    has "$(fabric-check "$command" --help)" "Example:"
  done
}

@test "the exit status is 0 if usable, 1 if failed and 3 if unknown" {
  run -0 fabric-check node --root "$data/wrong-port"
  tree_in_state '2: INIT'
  run -1 fabric-check node --root tree
  has "$output" "[port-init]"
  rm tree/sys/class/infiniband/mlx4_0/ports/*/state
  run -3 fabric-check node --root tree --fabric ib
}

# rejects CAUSE ARG...
rejects() {
  run -2 --separate-stderr fabric-check "${@:2}"
  is "$output" ""
  [[ $stderr == "fabric-check: "* ]]
  has "$stderr" "$1"
}

@test "bad usage exits 2 and names the cause on standard error" {
  rejects "name a subcommand"
  rejects frobnicate frobnicate
  rejects "'myrinet' is not one of" node --fabric myrinet
  rejects "'sometimes' is not one of" env --export sometimes
  rejects /no/tree node --root /no/tree
  rejects "there is no user 'no-such-user'" node --user no-such-user
  rejects "FILE is required" explain
  rejects "'12_3' is not a job's number" report 12_3
  rejects "either a host list or --all" resume
  rejects "either a host list or --all" resume n1 --all
  rejects "SLURM_JOB_ID" prolog
}

@test "bad and oversized input exits 2 and names the cause" {
  rejects "absent.txt: No such file" explain absent.txt
  rejects "Is a directory" explain .
  echo "my job hangs" >prose.txt
  rejects ibstat explain prose.txt
  rejects "If this is a job's log, it shows no fabric fault" explain /dev/null
  rejects "larger than the limit" explain /dev/zero
  rejects "standard input: larger than the limit" explain - </dev/zero
  rejects "absent.toml: No such file" --config absent.toml node --root "$data/wrong-port"
  printf '\ntimeout = 20\n' >bad.toml
  rejects "bad.toml:2: 'timeout' must be" --config bad.toml node --root "$data/wrong-port"
  head -c 2M /dev/zero >big.toml
  rejects "larger than the limit" --config big.toml node --root "$data/wrong-port"
}

@test "colour appears only on a terminal, and never under NO_COLOR" {
  export TERM=xterm
  unset NO_COLOR
  command="fabric-check node --root '$data/wrong-port'"
  has "$(on_terminal "$command")" $'\e['
  lacks "$(NO_COLOR=1 on_terminal "$command")" $'\e'
  lacks "$(on_terminal "$command --json")" $'\e'
  lacks "$(eval "$command")" $'\e'
}

@test "env quotes its values, so that a shell gets them as they are" {
  cp -R "$data/wrong-port" tree
  odd='$(touch${IFS}ran)`id`;*'\'
  cp -R tree/sys/class/infiniband/mlx4_0 "tree/sys/class/infiniband/$odd"
  job=("NCCL_IB_HCA=mlx4_0,$odd" "UCX_NET_DEVICES=mlx4_0:1,$odd" "MV2_IBA_HCA=$odd")
  script=$(exports "${job[@]}" fabric-check env --root tree --fabric roce)
  has "$script" "export NCCL_IB_HCA='=mlx4_0:2"
  wanted=$(exports "${job[@]}" fabric-check node --root tree --fabric roce --json | jq --sort-keys '.nodes[0].env')
  is "$(exports sh -c "$script"$'\n'"jq --null-input --sort-keys 'env | del(.PATH, .PWD)'")" "$wanted"
  [ ! -e ran ]
  is "$(exports fabric-check env --root tree --export never)" ""
}

@test "works only as root: each node gets the dat.conf entry of its own Active port" {
  is "$(exports fabric-check env --root "$data/only-as-root-head")" "export I_MPI_DAPL_PROVIDER=ofa-v2-mlx4_0-2"
  is "$(exports fabric-check env --root "$data/only-as-root-compute")" ""
  is "$(exports I_MPI_DAPL_PROVIDER=ofa-v2-mlx4_0-2 fabric-check env --root "$data/only-as-root-compute")" \
    "export I_MPI_DAPL_PROVIDER=ofa-v2-mlx4_0-1"
}

@test "wrong port: asked for RoCE, MVAPICH2 gets port 2; not asked, every stack stays on port 1" {
  mv2() { sh -c "$(exports "$@")"$'\n''env' | grep ^MV2_ | LC_ALL=C sort | xargs; }
  wanted="MV2_DEFAULT_PORT=2 MV2_IBA_HCA=mlx4_0 MV2_USE_RDMAOE=1 MV2_USE_RoCE=1"
  is "$(mv2 fabric-check env --root "$data/wrong-port" --fabric roce)" "$wanted"
  is "$(MV2_USE_RDMAOE=1 mv2 MV2_USE_RDMAOE=1 fabric-check env --root "$data/wrong-port")" "$wanted"
  run -0 exports fabric-check env --root "$data/wrong-port"
  has "$output" "export UCX_NET_DEVICES=mlx4_0:1"
  has "$output" "export NVSHMEM_HCA_PE_MAPPING=mlx4_0:1:1"
  lacks "$output" ":2"
  lacks "$output" MV2_
}

@test "explain takes several files, and standard input, as the nodes of one job" {
  ibstat Active LinkUp | tee gpu01.txt >gpu02.txt
  run -0 fabric-check explain gpu01.txt - <gpu02.txt
  ibstat Down Polling >gpu03.txt
  run -1 fabric-check explain gpu0{1,2,3}.txt
  has_once "$output" "error: gpu03: mlx5_0:1 is Down (Polling) [link-down]"
  run -1 fabric-check explain gpu0{1,2,3}.txt --json
  fits_schema <<<"$output"
  is "$(jq -r '.nodes[] | .name, .ports[0].usable' <<<"$output" | xargs)" "gpu01 true gpu02 true gpu03 false"
}

@test "node --json fits the schema, and the schema refuses what does not" {
  run fabric-check node --json
  fits_schema <<<"$output"
  run -0 env UCX_NET_DEVICES=mlx9_9:1 fabric-check node --root "$data/wrong-port" --json
  json=$output
  fits_schema <<<"$json"
  for damage in '.verdict = "fine"' 'del(.nodes[0].ports[0].usable)' '.nodes[0].changes[0].new = 1'; do
    run ! fits_schema < <(jq "$damage" <<<"$json")
  done
}

@test "node --root passes a snapshot" {
  fabric-check snapshot --root "$data/wrong-port" own.tar.gz
  mkdir own
  tar -xf own.tar.gz -C own
  sys=$(find own -maxdepth 2 -name sys)
  is "$(fabric-check node --root "${sys%/sys}")" "$(fabric-check node --root "$data/wrong-port")"
}

@test "env gets the corpus's cases of machines and variables right" {
  cases=$source_dir/../shared/cases
  [[ -d $cases ]] || skip "there is no corpus in $cases"
  "$cases/run" "$(command -v fabric-check)" "$cases"/{machines,variables}
}

@test "explain gets the corpus's cases right" {
  cases=$source_dir/../shared/cases
  [[ -d $cases ]] || skip "there is no corpus in $cases"
  "$cases/run" "$(command -v fabric-check)" "$cases/explain"
}

@test "node --root passes the corpus's real machines" {
  corpus=$source_dir/../shared/corpus
  [[ -d $corpus ]] || skip "there is no corpus in $corpus"
  for archive in "$corpus"/sysfs/*.tar.gz; do
    name=$(basename "$archive" .tar.gz)
    tar -xf "$archive"
    run fabric-check node --root "$name" --json
    fits_schema <<<"$output"
    case $name in
      gpud-* | hwloc-*) is "$name $status" "$name 0" ;;
      *) ((status != 2)) ;;
    esac
  done
}

@test "the example configuration is valid, also with its examples enabled, and has every key" {
  example=$FABRIC_CHECK_PREFIX/share/doc/fabric-check/examples/fabric-check.toml
  install -m 644 "$example" plain.toml
  fabric-check --config plain.toml node --root "$data/wrong-port"
  sed -E 's/^# (\[|[a-z_-]+ = )/\1/' "$example" >full.toml
  run -1 fabric-check --config full.toml node --root "$data/wrong-port" --name gpu001
  has "$output" "error: gpu001: "
  for unknown in 'x = 1' $'[[nodes]]\nx = 1' $'[[nodes]]\nexpect.x = 1'; do
    echo "$unknown" >unknown.toml
    run -2 fabric-check --config unknown.toml node --root "$data/wrong-port"
    for key in $(tr -d , <<<"${output#*valid keys: }"); do grep -Eq "$key( = |])" full.toml; done
  done
}

@test "promtool accepts the alert rules, and the schema is installed" {
  promtool check rules "$FABRIC_CHECK_PREFIX/share/doc/fabric-check/examples/alerts.yml"
  cmp "$FABRIC_CHECK_PREFIX/share/fabric-check/fabric-check.schema.json" "$source_dir/docs/fabric-check.schema.json"
}

@test "completion offers exactly the subcommands and options that --help lists" {
  # shellcheck source=/dev/null
  source "$FABRIC_CHECK_PREFIX/share/bash-completion/completions/fabric-check"
  offered() {
    COMP_WORDS=(fabric-check "$@") COMP_CWORD=$#
    _fabric_check
    printf '%s\n' "${COMPREPLY[@]}" | sort
  }
  is "$(offered '' | grep -v ^-)" "$(printf '%s\n' "${subcommands[@]}" | sort)"
  for command in "${subcommands[@]}"; do
    listed=$(fabric-check "$command" --help | sed -En 's/^  (-h,)?(--[a-z-]+).*/\2/p')
    is "$(offered "$command" --)" "$(sort <<<"$listed"$'\n--config')"
  done
}

@test "the scripts exit 0 and print nothing, even with nothing of Slurm's around them" {
  echo 'mode = "off"' >off.toml
  for hook in prolog epilog health; do
    run -0 env --ignore-environment "$FABRIC_CHECK_PREFIX/libexec/fabric-check/$hook" --config off.toml
    is "$output" ""
  done
}

@test "the scripts bound the helper by the timeout of the settings, however those were saved" {
  mkdir bin
  cp -R "$FABRIC_CHECK_PREFIX/libexec" .
  printf '#!/bin/sh\n[ "$1" = health ] || exec %s "$@"\nps -o args= $PPID >%s/parent\n' \
    "$FABRIC_CHECK_PREFIX/bin/fabric-check" "$PWD" >bin/fabric-check
  chmod +x bin/fabric-check
  limit_with() {
    printf '%b' "$1" >site.toml
    libexec/fabric-check/health --config site.toml
    cut -d' ' -f4 parent
  }
  for text in 'timeout="7s"' '\xEF\xBB\xBFtimeout = "7s"\r\n' "\ttimeout\t=\t'7s' # was timeout = '9s'" \
    '# timeout = "9s"\n"timeout" = "07s"\n' "timeout = '''7s'''"; do
    is "$(limit_with "$text")" 7
  done
  for text in '' 'timeout = "99s"' 'timeout = 7'; do is "$(limit_with "$text")" 20; done
}
