#!/bin/sh
# udhcpc runs this, with the lease in its environment.
# shellcheck disable=SC2154
[ "$1" = bound ] || exit 0
ip address add "$ip/${mask:-24}" dev "$interface"
if [ -n "${router-}" ]; then
    ip route add default via "${router%% *}" dev "$interface" metric 100 onlink
fi
for server in ${dns-}; do echo "nameserver $server"; done >>/etc/resolv.conf
