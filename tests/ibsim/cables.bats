#!/usr/bin/env bats
# Swapped cables, on a simulated fabric with a real subnet manager. Each card of a node is an adapter of its own there.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0
load ../cluster/checks

setup() { export ask=${FABRIC_CHECK_BUILD:?set it to the build directory}/tests/ibsim/ask_fabric FABRIC_NET=$BATS_TEST_TMPDIR/net; }

# cable_with LEAF: eight nodes of two cards, on four leaves and a spine. LEAF is a formula in node and rail.
cable_with() {
  local node rail leaf port cables=()
  printf 'Switch 8 "spine"\n[7] "manager"[1]\n[8] "n2"[1]\n'
  for leaf in 0 1 2 3; do printf '[%d] "leaf-%d"[20]\n' $((leaf + 1)) "$leaf"; done
  printf '\nHca 1 "manager"\n[1] "spine"[7]\n\nHca 1 "n2"\n[1] "spine"[8]\n'
  for node in {0..7}; do
    for rail in 0 1; do
      leaf=$(($1)) port=$((2 * node + rail + 1))
      printf '\nHca 1 "gpu%d-%d"\n[1] "leaf-%d"[%d]\n' "$node" "$rail" "$leaf" "$port"
      cables[leaf]+="[$port] \"gpu$node-$rail\"[1]"$'\n'
    done
  done
  for leaf in 0 1 2 3; do
    printf '\nSwitch 20 "leaf-%d"\n%s[20] "spine"[%d]\n' "$leaf" "${cables[leaf]}" $((leaf + 1))
  done
} >"$FABRIC_NET"

# review_after COMMANDS
review_after() {
  run -0 --separate-stderr timeout --signal=KILL 120 "$BATS_TEST_DIRNAME/with-fabric" '
    # The simulator is a process, and may miss the 40 ms in which a switch replies.
    far_end() { until on "$1" "$ask" neighbour | grep .; do sleep 0.1; done; }
    is_on() { [[ $(far_end "$1") == *" $3 $2" ]]; }
    # move CARD LEAF PORT CARD LEAF PORT
    move() {
      printf "Unlink \"%s\"\n" "$1" "$4" >&9
      printf "Link \"%s\"[1] \"%s\"[%s]\n" "$@" >&9
      until is_on "${@:1:3}" && is_on "${@:4}"; do sleep 0.1; done
    }
    '"$1"'
    for node in gpu{0..7}; do for rail in 0 1; do echo "$node $rail $(far_end "$node-$rail")"; done; done | "$ask" cables'
}

rail_optimised='node / 4 * 2 + rail'

@test "a fabric that is cabled as it was meant gets no finding, whether or not it is rail-optimised" {
  for plan in "$rail_optimised" 'node / 2' '(node + rail) % 4'; do
    cable_with "$plan"
    review_after :
    is "$output" "16 ports"
  done
}

@test "two cables that are swapped on one node, or between two, are both named" {
  cable_with "$rail_optimised"
  review_after 'move gpu1-0 leaf-1 4 gpu1-1 leaf-0 3'
  is "$output" "16 ports
gpu1: the cables of mlx5_0:1 (leaf-1 port 4) and mlx5_1:1 (leaf-0 port 3) are swapped"
  review_after 'move gpu1-0 leaf-2 13 gpu6-0 leaf-0 3'
  is "$output" "16 ports
gpu1: the cable of mlx5_0:1 (leaf-2 port 13) is swapped with that of mlx5_0:1 (leaf-0 port 3) on gpu6
gpu6: the cable of mlx5_0:1 (leaf-0 port 3) is swapped with that of mlx5_0:1 (leaf-2 port 13) on gpu1"
}
