# shellcheck shell=sh disable=SC2154
# Writing the image to $disk. The disk has no partition table until `commit`, so before that nothing
# boots from it and the guard sees no node on it. The job supplies `fail`, `fetch_piece` and `progress`.

# Each line has a start, a length and a SHA-256, or `zeros`. The first is the table's.
PIECES=/run/pieces
HEAD=/run/head
MIB=1048576

check_disk() {
    sector_size=$(blockdev --getss "$disk")
    disk_size=$(blockdev --getsize64 "$disk")
    if [ "$sector_size" != "$image_sector_size" ]; then
        refuse "$disk has sectors of $sector_size bytes, and the image is made for $image_sector_size"
    elif [ "$disk_size" -lt "$image_size" ]; then
        refuse "$disk has $((disk_size / MIB)) MiB, and the image needs $((image_size / MIB))"
    elif [ -d /sys/firmware/efi ] && [ -z "$esp" ]; then
        refuse 'the machine boots by UEFI, and the image has no EFI system partition'
    elif [ ! -d /sys/firmware/efi ] && [ -z "$has_bios_loader" ]; then
        refuse 'the machine boots by BIOS, and the image only by UEFI'
    fi
}

# zero START LENGTH: a file system relies on some of its zeros, so they cannot be skipped. Most
# disks make them on command, and the kernel writes them to the others.
zero() {
    fallocate --punch-hole --offset "$1" --length "$2" "$disk" 2>/dev/null ||
        fallocate --zero-range --offset "$1" --length "$2" "$disk"
}

# RAID and ZFS also sign the end of a disk, where the root will end.
erase() {
    zero 0 $MIB
    dd if=/dev/null of="$disk" conv=notrunc,fsync status=none
    zero $((disk_size - 4 * MIB)) $((4 * MIB))
    blockdev --rereadpt "$disk" 2>/dev/null || true
}

# get_piece SHA256 FILE
get_piece() {
    for _ in 1 2 3; do
        fetch_piece "$1" "$2" || fail 'a piece of the image could not be fetched'
        if [ "$(sha256sum <"$2")" = "$1  -" ]; then return; fi
    done
    fail 'a piece of the image has the wrong checksum'
}

# write_piece START LENGTH SHA256
write_piece() {
    if [ "$3" = zeros ]; then
        zero "$1" "$2" || fail "$disk could not be written"
        return
    fi
    piece=/run/piece-$1
    get_piece "$3" "$piece.gz"
    libdeflate-gunzip "$piece.gz" || fail 'a piece of the image could not be unpacked'
    dd if="$piece" of="$disk" bs=4M seek="$1" oflag=seek_bytes,direct conv=notrunc status=none ||
        fail "$disk could not be written"
    rm "$piece"
}

# write_share WORKER WORKERS: the first worker tells how far all are.
write_share() {
    number=0 told=0
    count=$(wc -l <$PIECES)
    sed 1d $PIECES | while read -r start length sha256; do
        number=$((number + 1))
        [ $((number % $2)) = "$1" ] || continue
        [ ! -e "$FAILED" ] || exit 1
        write_piece "$start" "$length" "$sha256"
        tenths=$((10 * number / count))
        if [ "$1" = 0 ] && [ "$tenths" -gt "$told" ]; then
            told=$tenths
            progress "writing the image: $((10 * tenths))%"
        fi
    done
}

# Several at once, so that the network, the processors and the disk all have work.
write_image() {
    workers=$(($(nproc) < 6 ? $(nproc) + 2 : 8))
    started=
    for worker in $(seq 0 $((workers - 1))); do
        write_share "$worker" "$workers" &
        started="$started $!"
    done
    outcome=0
    for process in $started; do wait "$process" || outcome=1; done
    [ $outcome = 0 ] || fail 'the image could not be written'
}

get_head() {
    read -r _ _ sha256 <$PIECES
    get_piece "$sha256" $HEAD.gz
    libdeflate-gunzip $HEAD.gz
}

# One sector, which a disk writes whole or not at all, makes the installation count.
commit() {
    dd if=$HEAD of="$disk" bs="$sector_size" skip=1 seek=1 conv=notrunc,fsync status=none
    dd if=$HEAD of="$disk" bs="$sector_size" count=1 conv=notrunc,fsync status=none
}

# GPT keeps a copy at the end of the disk. Without this, the first boot would move it.
move_backup_table() {
    sfdisk --quiet --no-reread --no-tell-kernel --relocate gpt-bak-std "$disk" 2>/dev/null
}

# The boot order stays the user's: the entry goes last in it, and first for one boot.
add_boot_entry() (
    label="cozybake $node"
    entries() { efibootmgr | sed -n "s/^Boot\([0-9A-F]\{4\}\). $label\(\t.*\)\{0,1\}\$/\1/p"; }
    modprobe efivarfs && mount -t efivarfs efivarfs /sys/firmware/efi/efivars || exit
    for old in $(entries); do efibootmgr --quiet --delete-bootnum --bootnum "$old"; done
    if [ "$(uname -m)" = x86_64 ]; then loader=BOOTX64.EFI; else loader=BOOTAA64.EFI; fi
    efibootmgr --quiet --create-only --disk "$disk" --part "$esp" --label "$label" --loader "\\EFI\\BOOT\\$loader" || exit
    order=$(efibootmgr | sed -n 's/^BootOrder: //p')
    efibootmgr --quiet --bootnext "$(entries)" || exit
    efibootmgr --quiet --bootorder "${order:+$order,}$(entries)"
)
