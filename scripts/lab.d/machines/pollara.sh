# Four 400G rails that have no board id and one subnet each, with routes between them; and two 400G storage ports.
# shellcheck shell=bash disable=SC2154
echo 'driver ionic' >/etc/libibverbs.d/ionic.driver
for number in 0 1 2 3; do
  rail "ionic_$number" kind=roce provider=ionic network=1 "netdev=rail$number" "address=10.78.$number.${host#n}/24" \
    board= type=MT4098 'rate=400 Gb/sec (4X NDR)'
done
for number in 0 1; do
  card "mlx5_$number" kind=roce "network=$((number + 2))" "netdev=store$number" type=MT4129 board=MT_0000000838 'rate=400 Gb/sec (4X NDR)'
done
