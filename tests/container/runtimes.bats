#!/usr/bin/env bats
# Real container runtimes: crun under `srun --container`, and Apptainer through `exec`.
# shellcheck disable=SC2016,SC2119,SC2154
load images

setup_file() { start_site --nodes 2 --prolog; }

use_crun() {
  local crun='crun --cgroup-manager=disabled --rootless=true --root=/dev/shm/crun' id=%n.%u.%j.%s.%t
  put_file all /etc/slurm/oci.conf <<END
RunTimeQuery="$crun state $id"
RunTimeKill="$crun kill -a $id"
RunTimeDelete="$crun delete --force $id"
RunTimeRun="$crun run --bundle %b $id"
END
}

# bundle_of IMAGE: prints its path.
bundle_of() {
  local bundle=$1.bundle devices=true
  [[ -d $1/dev/infiniband ]] || devices=false
  install -d -m 777 "$bundle"
  mv "$1" "$bundle/rootfs"
  chmod -R a+rwX "$bundle/rootfs"
  lab run sh -c 'cd "$0" && crun spec --rootless' "$bundle"
  jq --argjson devices "$devices" '.mounts += [{destination: "/dev/infiniband", source: "/dev/infiniband", options: ["rbind"]} | select($devices)]' \
    "$bundle/config.json" >"$bundle/changed"
  mv "$bundle/changed" "$bundle/config.json"
  echo "$bundle"
}

under_crun() { lab run timeout 60 srun --quiet -N2 --container "$(bundle_of "$1")" /bin/sh -c "${2:-echo ran}"; }

@test "with crun, each image's fault is named, a good image gets no finding, and no correction is claimed that does not get in" {
  use_crun
  each_fault_is_named under_crun
  lab fault rdma-drop n2 0
  run -0 --separate-stderr under_crun "$(make_image corrected)" 'echo $MV2_IBA_HCA $(ls /dev/infiniband)'
  if [[ $(lab run srun -V) == *22.05* ]]; then
    has "$stderr" "would correct: n[1-2]"
    is "$(tally "$output")" "2 uverbs0 uverbs1"
  else
    is "$(tally "$output")" "2 mlx5_1 uverbs0 uverbs1"
  fi
}

require_apptainer() {
  apptainer=${FABRIC_LAB_CACHE:-/var/cache/fabric-check-lab}/apptainer/bin/apptainer
  [[ -x $apptainer ]] || skip "no Apptainer: scripts/install-deps containers installs it"
}

through_exec() { lab run timeout 60 srun --quiet -N2 fabric-check exec -- "$apptainer" --silent exec --userns "$@"; }

under_apptainer() {
  local hide=()
  [[ -d $1/dev/infiniband ]] || hide=(--containall)
  through_exec "${hide[@]}" "$1" /bin/sh -c 'echo ran'
}

@test "with Apptainer, each image's fault is named, and what --containall hides" {
  require_apptainer
  each_fault_is_named under_apptainer
  run -0 through_exec -C --bind /dev/infiniband "$LAB_DIR/good" /bin/ls /dev/infiniband
  is "$(tally "$output")" "2 uverbs0 2 uverbs1"
  run -0 through_exec -C "$LAB_DIR/good" /bin/sh -c '[ ! -e /dev/infiniband ]'
  has "$output" "add --bind /dev/infiniband"
}

@test "Apptainer starts beside a hidden device, and does not see it" {
  require_apptainer
  echo 'hide_dead_ports = true' | configure all
  lab fault rdma-drop n2 0
  run -0 --separate-stderr lab run srun --quiet -N2 "$apptainer" --silent exec --userns "$(make_image hidden)" /bin/ls /sys/class/infiniband
  is "$(tally "$output")" "2 mlx5_1"
}

@test "a correction survives --cleanenv and --env only through exec" {
  require_apptainer
  image=$(make_image good)
  lab fault rdma-drop n2 0
  run -0 --separate-stderr lab run timeout 60 srun --quiet -N2 "$apptainer" --silent exec --userns --cleanenv "$image" /bin/sh -c 'echo "[$MV2_IBA_HCA]"'
  is "$(tally "$output")" "2 []"
  run -0 --separate-stderr through_exec --cleanenv "$image" /bin/sh -c 'echo $MV2_IBA_HCA $NCCL_IB_HCA'
  is "$(tally "$output")" "2 mlx5_1 =mlx5_1:1"
  run -0 --separate-stderr through_exec -e --env NCCL_IB_HCA=mlx5_0,mlx5_1 "$image" /bin/sh -c 'echo $NCCL_IB_HCA'
  [[ $(tally "$output") =~ ^2\ =?mlx5_1(:1)?$ ]]
}
