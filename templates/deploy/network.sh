# shellcheck shell=sh
# The deploy system's network. Cards keep the kernel's names, and a list of them is one argument.

cards() {
    for device in /sys/class/net/*/device; do
        if [ -e "$device" ]; then basename "${device%/device}"; fi
    done
}

card_with_mac() {
    for card in $(cards); do
        if [ "$(cat "/sys/class/net/$card/address")" = "$1" ]; then
            echo "$card"
            return
        fi
    done
    say "no network card has the address $1"
}

# By the kernel's name, or by any that udev would give it in the installed system.
cards_named() {
    for card in $(cards); do
        for alias in "$card" $(udevadm info --query=property "/sys/class/net/$card" | sed -n 's/^ID_NET_NAME_[A-Z]*=//p'); do
            # shellcheck disable=SC2254 # It is a pattern.
            case $alias in $1) echo "$card" && break ;; esac
        done
    done | grep . || say "no network card is called $1"
}

# set_links LINKS SETTING...
set_links() {
    links=$1
    shift
    for link in $links; do ip link set "$link" "$@"; done
}

# set_option LINK FILE VALUE
set_option() {
    echo "$3" >"/sys/class/net/$1/$2"
}

add_bond() {
    modprobe bonding max_bonds=0
    echo "+$1" >/sys/class/net/bonding_masters
}

# add_vlan NAME BELOW ID
add_vlan() {
    ip link add link "$2" name "$1" type vlan id "$3"
}

add_bridge() {
    ip link add name "$1" type bridge
}

# add_members BOND_OR_BRIDGE LINKS
add_members() {
    set_links "$2" down
    set_links "$2" master "$1"
    set_links "$2" up
}

add_name_server() {
    echo "nameserver $1" >>/etc/resolv.conf
}

# On the first of these links that gets one. A switch port can take 30 s to forward.
lease() {
    for link in $1; do
        if udhcpc -i "$link" -s /cozybake/lease -f -q -n -t 20 -T 2 >/dev/null 2>&1; then return; fi
    done
    say 'no DHCP server has answered'
}

take_network_down() {
    : >/etc/resolv.conf
    for path in /sys/class/net/*/; do
        link=$(basename "$path")
        if [ -e "$path/device" ]; then
            ip address flush dev "$link"
            ip link set "$link" down mtu 1500
        elif [ -e "$path" ] && [ "$link" != lo ]; then
            ip link delete "$link"
        fi
    done
}

use_boot_card() {
    mac=$(tr ' ' '\n' </proc/cmdline | sed -n 's/^BOOTIF=01-//p' | tr - :)
    card=$(card_with_mac "$mac")
    set_links "$card" up
    lease "$card"
}

# reaches URL SECONDS
reaches() {
    end=$(($(date +%s) + $2))
    until wget -q -T 5 -O /dev/null "$1/boot.ipxe" 2>/dev/null; do
        [ "$(date +%s)" -lt "$end" ] || return 1
        sleep 1
    done
}

# connect URL: prints `declared` or `dhcp` once the boot tree answers. A site can keep its boot
# server on a network that only DHCP on the boot card leads to.
connect() (
    set +e
    while :; do
        if [ -e /cozybake/declared-network ]; then
            say 'bringing up the declared network'
            # shellcheck source=/dev/null
            . /cozybake/declared-network
            if reaches "$1" 60; then echo declared && exit; fi
            say "$1 does not answer on the declared network"
            take_network_down
        fi
        say 'asking for an address by DHCP'
        use_boot_card
        if reaches "$1" 20; then echo dhcp && exit; fi
        say "$1 does not answer"
        take_network_down
    done
)
