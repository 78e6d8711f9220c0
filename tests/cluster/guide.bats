#!/usr/bin/env bats
# The administrator's guide, word for word: from the deb to `enforce`, and back.
# FABRIC_TEST_DEB names a real deb. Without it, one is made of the build's files.
# shellcheck disable=SC2016,SC2119,SC2154

load role

guide=$BATS_TEST_DIRNAME/../../docs/admin-guide.md

make_deb() {
  local tree=$BATS_TEST_TMPDIR/deb
  DESTDIR=$tree cmake --install "$FABRIC_CHECK_BUILD" --prefix /usr --strip
  mkdir "$tree/DEBIAN"
  printf '%s\n' 'Package: fabric-check' 'Version: 0' "Architecture: $(dpkg --print-architecture)" \
    'Maintainer: The fabric-check project' 'Description: the files of a build' >"$tree/DEBIAN/control"
  dpkg-deb --root-owner-group -Znone --build "$tree" "$LAB_DIR/fabric-check_0.deb"
}

# commands_under HEADING: the lines of the guide's shell blocks there.
commands_under() {
  awk -v heading="$1" '/^#+ / && !block { here = $0 == "## " heading } /^```/ { block = /sh$/; next } here && block' "$guide"
}

# The lab's administrator is root already.
type_in() { lab root bash -euc "sudo() { \"\$@\"; }; yes | { $1; }" </dev/null; }

slurm_files() { lab on "$1" cat /etc/slurm/{slurm,plugstack}.conf; }

@test "five commands and one file take eight nodes to observe and enforce, and one command leaves nothing behind" {
  FABRIC_CHECK_PREFIX=/usr start_lab --with ssh --nodes 8 --machine ib-2rail \
    --machine n5=dgx-h100 --machine n6=dgx-h100 --machine n7=dgx-h100 --machine n8=dgx-h100
  if [[ -n ${FABRIC_TEST_DEB:-} ]]; then cp "$FABRIC_TEST_DEB" "$LAB_DIR"; else make_deb; fi
  lab fault link-down n7 2
  lab root scontrol update NodeName=n2 Comment="rack 12"
  before=$(slurm_files n1)
  mapfile -t commands < <(commands_under "The first ten minutes")
  is "${#commands[@]}" 5

  type_in "${commands[0]}"
  type_in "${commands[1]} --check"
  type_in "${commands[1]}"
  is "$(slurm_files n1)" "$before"
  run -0 type_in "${commands[2]}"
  has "$output" "Odd: n7: mlx5_4:1 is not Active"
  has "$(<"$LAB_DIR/fabric-check.toml")" 'hosts = "n[5-8]"
rails = ["mlx5_0", "mlx5_3", "mlx5_4", "mlx5_5", "mlx5_6", "mlx5_9", "mlx5_10", "mlx5_11"]
expect.fabric = "ib"'
  has "$(<"$LAB_DIR/fabric-check.toml")" 'hosts = "n[1-4]"
rails = ["mlx5_0", "mlx5_1"]'

  type_in "${commands[3]}"
  lab fault link-down n3 all
  run -0 lab run timeout 60 srun --quiet -w 'n[1-3]' true
  is "$output$(drained_nodes)" ""
  wait_until 30 sh -c "'$lab_script' run fabric-check status | grep -q '^would-drain  *n3 '"
  run -0 type_in "${commands[3]}"
  is "$(changes_in "$output")" 0

  sed -i 's/^mode = "observe"/mode = "enforce"/' "$LAB_DIR/fabric-check.toml"
  type_in "${commands[4]}"
  run -0 as_admin doctor --all
  job_gives ok -w 'n[1-2]'
  job_gives corrected -w 'n[5-8]'
  health_checks n3
  is "$(drained_nodes) $(weight_of n7)" "n3 1700000001"
  job=$(submit -w 'n[1-2]' --fabric-check=fabric=efa --wrap true)
  wait_until 120 job_field_is "$job" Priority 0.00000000000000
  wait_until 30 nothing_runs
  as_admin sweep 'n[1-2]'
  has "$(node_comment n2)" "rack 12 {fabric-check/1 "

  type_in "$(commands_under "Remove") -e fabric_check_reconfigure_seconds=2"
  is "$(drained_nodes) $(weight_of n7) $(node_comment n2)" " 1 rack 12"
  wait_until 60 job_is "$job" COMPLETED
  lacks "$(lab root scontrol show nodes && lab root scontrol show jobs | grep AdminComment)" fabric-check
  is "$(slurm_files n1)" "$before"
  files='ls -d /etc/fabric-check* /run/fabric-check /var/lib/fabric-check /var/cache/fabric-check /usr/*/fabric-check'
  is "$(lab on n8 sh -c "$files" 2>/dev/null)$(lab root sh -c "$files" 2>/dev/null)" ""
  lab run timeout 120 srun --quiet -N8 true
  is "$(drained_nodes)" ""
}
