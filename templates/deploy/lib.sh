# shellcheck shell=sh
# What every job of the deploy system can use.

# shellcheck source=templates/deploy/network.sh
. /cozybake/network.sh

say() {
    echo "cozybake: $*" >&2
}

# post URL [FILE]
post() {
    if [ $# = 2 ]; then
        wget -q -T 30 -O /dev/null --post-file "$2" "$1"
    else
        wget -q -T 30 -O /dev/null --post-data '' "$1"
    fi
}

# download URL FILE: outlasts a server that is started again.
download() (
    for _ in $(seq 24); do
        if error=$(wget -q -T 30 -O "$2" "$1" 2>&1); then exit 0; fi
        case $error in *' 404 '*) break ;; esac
        sleep 5
    done
    say "$error"
    exit 1
)

# mount_medium LABEL TITLE: at /medium. A virtual drive can take long to appear.
mount_medium() (
    mkdir -p /medium
    for _ in $(seq 120); do
        # blkid's own search passes over a stick, as that has partitions.
        for folder in /sys/block/*; do
            device=/dev/${folder##*/}
            [ "$(blkid -p -o value -s LABEL "$device" 2>/dev/null)" = "$1" ] || continue
            mount -t iso9660 -o ro "$device" /medium || continue
            if grep -qsxF "$2" /medium/.disk/info; then exit 0; fi
            umount /medium
        done
        sleep 1
    done
    exit 1
)
