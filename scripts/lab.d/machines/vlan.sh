# Converged Ethernet. The one card has the default route, and its switch port passes RoCE only on a VLAN.
# shellcheck shell=bash
with_rdma_cm
rail mlx5_0 kind=roce network=0 netdev=eth0 vlan=5 cable=first_gid=4 'rate=100 Gb/sec (4X EDR)'
