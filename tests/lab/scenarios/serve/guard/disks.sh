# shellcheck shell=bash disable=SC2154
# What may be on a disk. Each function fills $disk. The Ignition distros' layouts are stand-ins.

# Takes a line for sfdisk for each partition.
partitions() {
    printf '%s\n' 'label: gpt' "$@" | sfdisk --quiet "$disk"
    udevadm settle
}

# Takes a device, a file system and the files to put on it.
fill() {
    local device=$1 file
    "mkfs.$2" -q ${label:+-L "$label"} "$device" >/dev/null
    shift 2
    mount "$device" /mnt
    for file; do install -D <(echo /opt/bin/cozybake-node) "/mnt/$file"; done
    umount /mnt
}

volume_group() {
    partitions ,
    vgcreate --quiet "$1" "${disk}1" >/dev/null
}

blank() { :; }

by_the_release() {
    partitions ,1M ,40M ,
    mkswap --quiet "${disk}2"
    fill "${disk}3" ext4 etc/fstab var/lib/cloud/seed/nocloud/user-data etc/cloud/cloud.cfg.d/99-cozybake.cfg
}

dirty_ext4() {
    partitions ,
    fill "${disk}1" ext4 etc/cozybake/node.env
}

dirty_xfs() {
    partitions ,
    fill "${disk}1" xfs etc/cozybake/node.env
}

dirty_btrfs() {
    partitions ,
    fill "${disk}1" btrfs
    mount "${disk}1" /mnt
    btrfs --quiet subvolume create /mnt/@
    btrfs --quiet subvolume create /mnt/@/var
    btrfs --quiet subvolume create /mnt/@/default
    btrfs --quiet subvolume set-default /mnt/@/default
    mkdir -p /mnt/@/var/lib/cozybake
    umount /mnt
}

# The root has grown, so it lies on both sides of the swap.
lvm_root() {
    volume_group node
    lvcreate --size 100M --name root node >/dev/null
    lvcreate --size 8M --name swap node >/dev/null
    lvextend --size 320M node/root >/dev/null
    fill /dev/node/root xfs etc/cozybake/node.env
}

ostree() {
    partitions ,
    fill "${disk}1" xfs ostree/deploy/fedora-coreos/deploy/4f2a.0/etc/cozybake/node.env
}

new_coreos() {
    partitions ,
    label=boot fill "${disk}1" ext4 ignition/config.ign
}

new_flatcar() {
    partitions ,
    label=OEM fill "${disk}1" btrfs config.ign
}

dirty_half_ext4() {
    partitions ,
    fill "${disk}1" ext4 etc/fstab etc/cloud/cloud.cfg.d/05_logging.cfg var/lib/cloud/seed/nocloud/user-data
}

dirty_half_xfs() {
    partitions ,
    fill "${disk}1" xfs etc/fstab
}

half_flatcar() {
    partitions 'size=100M, name=USR-A' 'name=ROOT'
    fill "${disk}1" ext4
    dd if=/dev/zero of="${disk}1" bs=2k seek=1 count=1k status=none
}

other_system() {
    volume_group other
    lvcreate --size 100M --name root other >/dev/null
    fill /dev/other/root ext4 etc/fstab
}

encrypted() {
    partitions ,
    echo password | cryptsetup luksFormat --type luks1 --pbkdf-force-iterations 1000 "${disk}1"
}

thin_volumes() {
    volume_group thin
    lvcreate --size 100M --thinpool pool --activate n --zero n thin >/dev/null
}

damaged() {
    partitions ,
    fill "${disk}1" ext4 etc/cozybake/node.env
    debugfs -w -R 'clri /etc' "${disk}1"
}

# Leaves it mounted, with a journal to replay and a file that is deleted but open.
keep_busy() {
    local folder
    folder=$(mktemp -d)
    blockdev --setrw "$disk" "${disk}1"
    if [ "$(blkid -p -o value -s TYPE "${disk}1")" = btrfs ]; then
        mount -o commit=3600 "${disk}1" "$folder"
    else
        mount "${disk}1" "$folder"
    fi
    exec 3>"$folder/orphan"
    setsid sleep infinity </dev/null >&3 2>&3 &
    rm "$folder/orphan"
    date | dd of="$folder/log" conv=fsync status=none
}
