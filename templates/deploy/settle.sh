# shellcheck shell=sh disable=SC2154
# Making the written image this node's own. The seed goes into the root file system and not into a
# partition, so nothing stands in the way of the root's growth.

ROOT=/target

# map_partition START LENGTH: the disk has no table yet that the kernel could read.
map_partition() {
    modprobe dm-mod
    dmsetup create "image-$1" --table "0 $(($2 / 512)) linear $disk $(($1 / 512))"
}

type_of() {
    blkid -p -o value -s TYPE "$1" || true
}

# LVM sees no other disk, where a volume group could have the same name.
activate_volumes() {
    members=
    for device in /dev/mapper/image-*; do
        if [ "$(type_of "$device")" = LVM2_member ]; then members=${members:+$members,}$device; fi
    done
    if [ -n "$members" ]; then
        lvm vgchange --quiet --quiet --activate y --monitor n --devices "$members"
    fi
}

mount_root() {
    mkdir -p $ROOT
    for device in /dev/mapper/*; do
        type=$(type_of "$device" 2>/dev/null)
        case $type in ext[234] | xfs | btrfs) ;; *) continue ;; esac
        mount -t "$type" "$device" $ROOT || fail "the image's $type file system cannot be mounted"
        if [ -f $ROOT/etc/fstab ] && [ -d $ROOT/usr ]; then return; fi
        umount $ROOT
    done
    fail 'the image has no root on ext4, XFS or btrfs'
}

# The seed's folder can be on a volume of its own.
mount_var() {
    awk '$1 !~ /^#/ && $2 ~ "^/var(/lib(/cloud)?)?$" { print $2, $1, $3, $4 }' $ROOT/etc/fstab | sort >/run/var-mounts
    while read -r folder source type options; do
        case $source in
        UUID=* | LABEL=*) source=$(blkid -c /dev/null -o device -t "$source" /dev/mapper/* | head -n 1) ;;
        esac
        subvolume=$(echo "$options" | tr , '\n' | grep '^subvol' | head -n 1)
        mount -t "$type" -o "rw${subvolume:+,$subvolume}" "$source" "$ROOT$folder" ||
            fail "the image's $folder cannot be mounted"
    done </run/var-mounts
}

os_release() {
    cat $ROOT/usr/lib/os-release $ROOT/etc/os-release 2>/dev/null | sed -n "s/^$1=//p" | tail -n 1 | tr -d "\"'"
}

# The module that drives the PCI device behind a disk or a network card, if there is one.
driver_of() {
    path=$(readlink -f "$1/device") || return 0
    while [ -n "$path" ] && [ "$(readlink -f "$path/subsystem")" != /sys/bus/pci ]; do path=${path%/*}; done
    if [ -e "$path/driver/module" ]; then basename "$(readlink "$path/driver/module")"; fi
}

# check_driver DEVICE_IN_SYSFS
check_driver() {
    driver=$(driver_of "$1")
    [ -n "$driver" ] || return 0
    for list in "$ROOT"/lib/modules/*/modules.dep "$ROOT"/lib/modules/*/modules.builtin; do
        if [ -e "$list" ] && tr - _ <"$list" | grep -q "/$driver\.ko"; then return; fi
    done
    fail "the image lacks the driver $driver, which ${1##*/} needs; take an image with the whole kernel"
}

check_system() {
    # With the dots, 9.4 passes for 9 and 10 does not pass for 1.
    system="$(os_release ID) $(os_release VERSION_ID)"
    case $system. in
    "$os_id ${os_version:+$os_version.}"*) ;;
    *) fail "the image holds $system, and the node runs $distro" ;;
    esac
    if [ ! -e $ROOT/usr/bin/cloud-init ] || [ -e $ROOT/etc/cloud/cloud-init.disabled ]; then
        fail 'the image does not run cloud-init'
    fi
    check_driver "/sys/block/${disk##*/}"
    for card in $(cards); do
        if grep -qx up "/sys/class/net/$card/operstate"; then check_driver "/sys/class/net/$card"; fi
    done
}

# This kernel runs no SELinux policy, so a new file takes its folder's label from here.
inherit_label() {
    if label=$(getfattr --absolute-names --only-values -n security.selinux "${1%/*}" 2>/dev/null); then
        setfattr -n security.selinux -v "$label" "$1"
    fi
}

make_folder() {
    [ ! -d "$1" ] || return 0
    make_folder "${1%/*}"
    mkdir "$1"
    inherit_label "$1"
}

# add_file SOURCE PATH MODE
add_file() {
    make_folder "$ROOT/${2%/*}"
    install -m "$3" "$1" "$ROOT/$2"
    inherit_label "$ROOT/$2"
}

close_image() {
    awk -v root=$ROOT 'index($2, root) == 1 { print $2 }' /proc/mounts | sort -r | xargs -n 1 umount
    dmsetup remove_all
}
