# A data NIC that could do RoCE, behind a switch that drops it.
# shellcheck shell=bash disable=SC2154
card bnxt_re0 kind=roce provider=bnxt_re network=1 netdev=eth1 board=BCM957508 'rate=100 Gb/sec (4X EDR)' largest_packet=-1
with_rdma_cm
