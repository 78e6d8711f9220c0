#!/usr/bin/env bats
# The readers of ACS and the IOMMU on a real kernel's files, in a guest with no network.
# bats file_tags=vm

bats_require_minimum_version 1.5.0
load ../cluster/checks

setup_file() {
  local reader=${FABRIC_CHECK_BUILD:?set it to the build directory}/tests/fabric/read_pci
  export kernel=${FABRIC_LAB_CACHE:-/var/cache/fabric-check-lab}/kernel/vmlinux image=$BATS_FILE_TMPDIR/initramfs
  mkdir -p "$BATS_FILE_TMPDIR"/root/{proc,sys}
  cd "$BATS_FILE_TMPDIR/root" || return
  cp /bin/busybox "$reader" .
  ldd "$reader" | grep -o '/[^ ]*' | xargs cp --parents --target-directory=.
  printf '%s\n' '#!/busybox sh' '/busybox mount -t proc proc /proc' '/busybox mount -t sysfs sys /sys' /read_pci '/busybox reboot -f' >init
  chmod 755 init
  find . | cpio --quiet --create --format=newc >"$image"
}

# One root port has ACS and a card behind it. The other has no ACS, and a card behind a switch.
boot_with() {
  timeout 300 qemu-system-x86_64 -machine q35 -accel tcg -cpu max -m 256 -nodefaults -display none -no-reboot -serial stdio \
    -kernel "$kernel" -initrd "$image" -append "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check $1" \
    -device intel-iommu -device pcie-root-port,id=first,chassis=1,addr=2 -device virtio-rng-pci,bus=first \
    -device pcie-root-port,id=second,chassis=2,addr=3,disable-acs=on -device x3130-upstream,id=up,bus=second \
    -device xio3130-downstream,id=down,bus=up,chassis=3 -device virtio-rng-pci,bus=down </dev/null
}

@test "with the IOMMU on, the kernel turns redirection on where a port has ACS, and the readers see both" {
  run -0 boot_with intel_iommu=on
  has "$output" "0000:00:02.0 behind []: redirects"
  has "$output" "0000:00:03.0 behind []: passes"
  has "$output" "0000:01:00.0 behind [0000:00:02.0]: passes, translated"
  has "$output" "0000:04:00.0 behind [0000:00:03.0 0000:02:00.0 0000:03:00.0]: passes, translated"
  has "$output" "virtual: true"
}

@test "with iommu=pt nothing is translated" {
  run -0 boot_with "intel_iommu=on iommu=pt"
  has "$output" "0000:01:00.0 behind [0000:00:02.0]: passes, untranslated"
  lacks "$output" ", translated"
}
