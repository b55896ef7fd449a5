#!/bin/sh
# Says whether a disk may be erased, and writes nothing to it.
#
#   guard.sh DISK [ID]
#
# It may if it holds no cozybake node, or the installation ID. Only then is the exit status 0.
# Otherwise the disk stays read-only, and the output is `node ID`, or `unknown ID WHY` if the disk
# may hold a node. This needs BusyBox and util-linux's blkid; for LVM, also lvm and dmsetup.
set -eu
export LC_ALL=C

disk=$(readlink -f "$1")
name=${disk##*/}
ordered=${2-}

# What is found goes to files, since subshells find some of it.
found=$(mktemp -d)
touch "$found/marks" "$found/doubts" "$found/ids" "$found/uuids"
trap 'rm -r "$found"' EXIT

doubt() {
    echo "$1" >>"$found/doubts"
}

# Prints nothing if the device has no such tag.
tag() {
    blkid -p -o value -s "$1" "$2" || [ $? = 2 ]
}

list_partitions() {
    for entry in "/sys/block/$name/$name"* "/sys/block/$name/holders/"*; do
        # A multipath disk has its partitions as devices of their own.
        if [ -e "$entry/partition" ] || grep -qs '^part' "$entry/dm/uuid"; then
            echo "/dev/${entry##*/}"
        fi
    done
}

table_has_entries() {
    case $(tag PTTYPE "$disk") in
    '') return 1 ;;
    dos) start=446 length=64 ;;
    *) start=$((2 * $(blockdev --getss "$disk"))) length=2048 ;;
    esac
    [ "$(dd if="$disk" bs=1 skip="$start" count="$length" 2>/dev/null | tr -d '\000' | wc -c)" != 0 ]
}

# Unlike `test -e`, this tells a missing file from a damaged folder.
exists() {
    if error=$(ls -d "$1" 2>&1); then return 0; fi
    case $error in
    *'No such file'* | *'Not a directory'*) ;;
    *) doubt "$label is damaged" ;;
    esac
    return 1
}

look_in_root() {
    [ -d "$1" ] || return 0
    # A node that has booted, the same on a /var of its own, and an installation's last file.
    for mark in etc/cozybake var/lib/cozybake lib/cozybake etc/cloud/cloud.cfg.d/99-cozybake.cfg; do
        if exists "$1/$mark"; then echo "$mark" >>"$found/marks"; fi
    done
    # Flatcar and Fedora CoreOS before their first boot.
    grep -ls cozybake-node "$1/config.ign" "$1/ignition/config.ign" >>"$found/marks" || true
    grep -hsxE '[0-9a-f]{12}' "$1/etc/cozybake-installation" "$1/cozybake-installation" >>"$found/ids" || true
}

# A read-only mount would still replay the journal.
mount_untouched() {
    case $type in
    ext?) mount -t ext4 -o ro,noload "$1" "$2" ;;
    xfs) mount -t xfs -o ro,norecovery,nouuid "$1" "$2" ;;
    btrfs)
        mount -t btrfs -o ro,subvolid=5,rescue=nologreplay "$1" "$2" ||
            mount -t btrfs -o ro,subvolid=5,nologreplay "$1" "$2"
        ;;
    esac
}

look_in_file_system() {
    top=$(mktemp -d)
    if ! mount_untouched "$1" "$top" 2>/dev/null; then
        doubt "the $type on $label cannot be mounted"
        rmdir "$top"
        return
    fi
    for root in "$top" "$top"/ostree/deploy/* "$top"/ostree/deploy/*/deploy/*; do
        look_in_root "$root"
    done
    if [ "$type" = btrfs ]; then
        for root in "$top"/* "$top"/@/.snapshots/*/snapshot; do look_in_root "$root"; done
    fi
    umount "$top"
    rmdir "$top"
}

# Activating a volume group can write to it, so each volume is mapped by hand.
look_in_volumes() {
    columns=segtype,seg_start,seg_size,pvseg_start,pe_start,vg_extent_size,lv_name
    if ! segments=$(lvm pvs --readonly --segments --noheadings --units s --nosuffix \
        --sort seg_start --options "$columns" "$1" 2>/dev/null); then
        doubt "the LVM on $label cannot be read"
        return
    fi
    tables=$(mktemp -d "$found/XXXXXX")
    echo "$segments" | while read -r layout start size extent first extent_size volume; do
        case $layout:$volume in
        free:*) ;;
        linear:[!\[]*) echo "$start $size linear $1 $((first + extent * extent_size))" >>"$tables/$volume" ;;
        *) doubt "the LVM on $label has volumes that are not linear" ;;
        esac
    done
    modprobe dm-mod 2>/dev/null || true
    for table in "$tables"/*; do
        [ -e "$table" ] || continue
        if dmsetup create --readonly cozybake-guard <"$table" 2>/dev/null; then
            look_at /dev/mapper/cozybake-guard "the volume ${table##*/}"
            dmsetup remove --retry cozybake-guard
        else
            doubt "the volume ${table##*/} cannot be read"
        fi
    done
}

# In a subshell, as it calls itself for each volume.
look_at() (
    label=$2
    if ! dd if="$1" of=/dev/null count=1 2>/dev/null || ! type=$(tag TYPE "$1"); then
        doubt "$label cannot be read"
        exit
    fi
    case $type in
    # No node has its files on these.
    '' | swap | vfat | exfat | ntfs | BitLocker | iso9660 | udf | VMFS*) exit 0 ;;
    ext[234] | xfs | btrfs) look_in_file_system "$1" ;;
    LVM2_member) look_in_volumes "$1" ;;
    *) doubt "$label holds $type" ;;
    esac
    tag UUID "$1" >>"$found/uuids"
)

# An installation leaves a random id. Any other disk is named after what is on it.
installation_id() {
    if [ "$(sort -u "$found/ids" | wc -l)" = 1 ]; then
        sort -u "$found/ids"
    else
        tag PTUUID "$disk" | sort - "$found/uuids" "$found/ids" | sha256sum | cut -c 1-12
    fi
}

partitions=$(list_partitions)
# Without this, ext4 would still delete orphans and note errors.
for device in "$disk" $partitions; do blockdev --setro "$device"; done

if [ -z "$partitions" ] && table_has_entries; then
    doubt "the kernel does not show the partitions of $disk"
fi
for device in "$disk" $partitions; do
    case $(tag PART_ENTRY_NAME "$device" 2>/dev/null) in
    # Flatcar's /usr, where an image that was cut off most likely ends.
    USR-A | USR-B) ;;
    *) look_at "$device" "$device" ;;
    esac
done

id=$(installation_id)
if [ -z "$ordered" ] || [ "$id" != "$ordered" ]; then
    if [ -s "$found/marks" ]; then
        echo "node $id"
        exit 1
    elif [ -s "$found/doubts" ]; then
        echo "unknown $id $(head -n 1 "$found/doubts")"
        exit 1
    fi
fi
for device in "$disk" $partitions; do blockdev --setrw "$device"; done
