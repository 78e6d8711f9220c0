#!/usr/bin/env bats
# What the helper in the relocatable archive needs. FABRIC_TEST_ARCHIVE names the archive.
bats_require_minimum_version 1.5.0
load ../cluster/checks

setup() {
  [[ -n ${FABRIC_TEST_ARCHIVE:-} ]] || skip "FABRIC_TEST_ARCHIVE is not set"
  tar -C "$BATS_TEST_TMPDIR" --strip-components=1 -xf "$FABRIC_TEST_ARCHIVE"
  helper=$BATS_TEST_TMPDIR/bin/fabric-check
}

newest_version() { objdump -T "$helper" | grep -oP "$1_\K[0-9.]+" | sort -V | tail -n 1; }

@test "it needs only glibc 2.28 and libibverbs, from where the system keeps them" {
  is "$(objdump -p "$helper" | awk '$1 ~ /NEEDED|RPATH|RUNPATH/ && $2 !~ /^(ld-linux|lib(c|m|dl|rt|pthread)\.)/ { print $2 }')" libibverbs.so.1
  is "$(printf '%s\n' "$(newest_version GLIBC)" 2.28 | sort -V | tail -n 1)" 2.28
  is "$(newest_version IBVERBS)" 1.1
}

@test "it runs under AlmaLinux 8's own loader and glibc, where this system's programs do not" {
  tools=${FABRIC_LAB_CACHE:-/var/cache/fabric-check-lab}/portable
  glibc=$tools/$(uname -m)-conda-linux-gnu/sysroot/lib64
  loaders=("$glibc"/ld-linux-*.so.*)
  under_glibc() { "${loaders[0]}" --inhibit-cache --library-path "$glibc:$tools/lib" "$@"; }
  has "$(under_glibc "$glibc/libc.so.6")" "version 2.28"
  run ! under_glibc /usr/bin/srun --version
  run -0 under_glibc "$helper" node --root "$BATS_TEST_DIRNAME/../data/wrong-port"
  has "$output" "ok: fabric ib"
  run -0 under_glibc "$helper" node
}
