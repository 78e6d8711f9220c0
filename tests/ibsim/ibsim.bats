#!/usr/bin/env bats
# The real libibmad, against a simulated fabric with a real subnet manager.
# shellcheck disable=SC2016

bats_require_minimum_version 1.5.0

setup() { export ask=${FABRIC_CHECK_BUILD:?set it to the build directory}/tests/ibsim/ask_fabric; }
with_fabric() { run -0 --separate-stderr timeout --signal=KILL 120 "$BATS_TEST_DIRNAME/with-fabric" "$1"; }

@test "the subnet manager's GUID is the one that sminfo gives, and a LID that nobody has gives none" {
  with_fabric 'read -r _ _ _ lid _ _ guid _ < <(on n2 sminfo); printf "%016x\n" "${guid%,}"
    until on n2 "$ask" "$lid" | grep .; do sleep 0.1; done; echo "[$(on n2 "$ask" 999)]"'
  [[ ${lines[0]} =~ [1-9a-f] && ${lines[1]} == "${lines[0]}" && ${lines[2]} == "[]" ]]
}

@test "ticket names the switch port that the cable is in, and remembers it once the link is down" {
  export helper=${FABRIC_CHECK_PREFIX:?set it to the prefix}/bin/fabric-check SLURM_CONF=/nowhere
  with_fabric 'cp "$helper" .; far_end() {
      until SLURMD_NODENAME=$1 on "$1" ./fabric-check ticket "$1" | sed -n "s/^  Other end *//p" | grep GUID; do sleep 0.1; done
    }
    on n2 ibswitches | sed -n "/\"leaf-2\"/s/.*\(0x[0-9a-f]*\) ports.*/\1/p"
    port_is "4: ACTIVE" "5: LinkUp"; far_end n1; far_end n2
    echo "Unlink \"n2\"" >&9; port_is "1: DOWN" "2: Polling"; far_end n2'
  [[ ${lines[1]} == '"leaf-1" port 1, GUID 0x'* ]]
  [[ ${lines[2]} == "\"leaf-2\" port 5, GUID ${lines[0]}" && ${lines[3]} == "${lines[2]} (last known, "* ]]
}
