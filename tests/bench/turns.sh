# Timing commands in turns, so that a change in the machine's load hits all of them alike.
# shellcheck shell=bash

lab() { scripts/lab "$@"; }

# in_turns RUNNER ROUNDS RUNS HYPERFINE_ARG...: prints each command's median in milliseconds, on one line.
# The first round only warms the caches.
in_turns() {
  local runner=$1 rounds=$2 runs=$3 round
  shift 3
  for ((round = 0; round <= rounds; round++)); do
    # shellcheck disable=SC2016
    $runner sh -c 'times=$(mktemp) && hyperfine --shell=none --runs "$0" --export-json "$times" "$@" >/dev/null 2>&1 &&
      cat "$times"; rm "$times"' "$runs" "$@" </dev/null
  done | jq --slurp --raw-output --argjson rounds "$rounds" '
    if length <= $rounds then error("a timed command failed") else .[1:] end
    | map(.results | map(.times)) | transpose | map(add | sort | .[length / 2 | floor] * 1000) | join(" ")'
}

# row WORK MS BASELINE_MS TARGET [COMMON_MS]: the common part is taken off both times.
row() {
  awk -v work="$1" -v ms="$2" -v base="$3" -v target="$4" -v common="${5:-0}" 'BEGIN {
    ms -= common; base -= common
    printf "%-50s %9.1f %9.1f %6.2f %6.2f %s\n", work, ms, base, ms / base, target, ms / base <= target ? "" : "missed" }'
}

# allocate NODES: prints the id of a job that holds them.
allocate() { lab run salloc --no-shell --nodes="$1" 2>&1 | sed -n 's/.*Granted job allocation //p'; }

# gives_verdict VERDICT SRUN_ARG...: a check that gave up early would be quick for the wrong reason.
gives_verdict() {
  local verdict=$1
  shift
  [[ $(lab run srun --quiet "$@" printenv FABRIC_CHECK_VERDICT 2>/dev/null | sort -u) == "$verdict" ]]
}

# helper_memory NODES: the resident size of the deciding node's helper.
helper_memory() {
  local helper dir
  helper=$(lab prefix)/bin/fabric-check dir=$(lab dir)
  lab on n1 mv "$helper" "$helper.real" </dev/null
  printf '#!/bin/sh\nexec /usr/bin/time -f %%M -o %q %q "$@"\n' "$dir/kib" "$helper.real" >"$dir/measured"
  lab on n1 install -m 755 measured "$helper" </dev/null
  gives_verdict ok --nodes="$1" --mem=64M --fabric-check
  echo "  the helper's resident size: $(($(<"$dir/kib") / 1024)) MiB (target 20)"
}
