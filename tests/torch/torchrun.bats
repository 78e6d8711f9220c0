#!/usr/bin/env bats
# A real all-reduce over Gloo, from the sbatch script that most training jobs have.
# shellcheck disable=SC2016,SC2154

bats_require_minimum_version 1.5.0
load ../lab
load ../cluster/checks

torch=${FABRIC_LAB_CACHE:-/var/cache/fabric-check-lab}/pytorch/bin

setup_file() { start_lab --nodes 2 --prolog; }
teardown_file() { stop_lab; }

setup() {
  [[ -x $torch/torchrun ]] || skip "PyTorch from conda-forge is missing: scripts/install-deps torch"
  reset_lab
  install -m 644 /dev/stdin "$LAB_DIR/train.py" <<'END'
import datetime, torch, torch.distributed as dist
dist.init_process_group("gloo", timeout=datetime.timedelta(seconds=30))
total = torch.full((1 << 16,), dist.get_rank() + 1.0)
dist.all_reduce(total)
print(f"sum {total.min().item():g}")
dist.destroy_process_group()
END
}

# train SCRIPT_LINE [SBATCH_OPTION]...: prints the job's output.
train() {
  install -m 755 /dev/stdin "$LAB_DIR/train.sh" <<END
#!/bin/bash
#SBATCH --nodes=2 --ntasks-per-node=1 --output=train.out
$1
head=\$(scontrol show hostnames "\$SLURM_JOB_NODELIST" | head -n 1)
srun --kill-on-bad-exit $torch/torchrun --nnodes=2 --nproc-per-node=1 --rdzv-id="\$SLURM_JOB_ID" --rdzv-backend=c10d \\
  --rdzv-endpoint="\$head:29500" train.py
END
  lab run sbatch --quiet --wait "${@:2}" train.sh >/dev/null || true
  cat "$LAB_DIR/train.out"
}

sums() { grep -o 'sum 3' <<<"$1" | wc -l; }

@test "a healthy job is told nothing" {
  run train ''
  is "$(sums "$output")" 2
  lacks "$output" fabric-check
}

@test "a wrong interface, and loopback, fail without the check and are cured with it" {
  for interface in ens9 lo; do
    run train "export GLOO_SOCKET_IFNAME=$interface" --fabric-check=off
    is "$(sums "$output")" 0
    run train "export GLOO_SOCKET_IFNAME=$interface"
    is "$(sums "$output")" 2
    has_once "$output" "GLOO_SOCKET_IFNAME=eth0 (was $interface)"
  done
}
