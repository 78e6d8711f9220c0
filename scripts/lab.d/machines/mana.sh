# A card that gives a program connections, and no datagrams.
# shellcheck shell=bash
with_rdma_cm
rail mana_0 kind=roce provider=mana network=1 netdev=eth1 cable=refuses_datagrams=1
