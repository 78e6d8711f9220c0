# Two InfiniBand ports. Odd and even nodes are in two subnets, which a router joins.
# shellcheck shell=bash disable=SC2154
for number in 0 1; do rail "mlx5_$number" network=1 "subnet=$((1 + ${host#n} % 2))" "sm_lid=$((1 + ${host#n} % 2))"; done
