# shellcheck shell=sh
# What disks a machine has, and which of them fit a description. The facts come from sysfs where it
# has them, so that every installer sees the same. A disk goes by the kernel's name, such as sda.

# Prints a line for each FILE, which is empty if the disk lacks it. Arguments: DISK FILE...
attribute() {
    attributes=/sys/block/$1
    shift
    for file in "$@"; do
        value=
        read -r value 2>/dev/null <"$attributes/$file" || true
        printf '%s\n' "$value"
    done
}

from_udev() {
    database=/run/udev/data/b$(attribute "$1" dev)
    if [ -f "$database" ]; then sed -n "s/^E:$2=//p" "$database"; fi
}

# Prints COUNT bytes from OFFSET of a page of a SCSI disk's own data. Arguments: DISK PAGE OFFSET COUNT
from_page() {
    page=/sys/block/$1/device/vpd_pg$2
    if [ -e "$page" ]; then dd if="$page" bs=1 skip="$3" count="$4" 2>/dev/null || true; fi
    echo
}

# The first line that says anything, or `-`. Padding goes, and each other gap becomes one `_`, as in
# the cluster file's descriptions.
first_word() {
    LC_ALL=C tr -cs 'A-Za-z0-9.\n-' _ |
        awk '{ gsub(/^_|_$/, "") } word == "" { word = $0 } END { print (word == "" ? "-" : word) }'
}

# SCSI cuts a SATA disk's model to 16 characters. Page 89 has all 40, with each pair swapped.
model_of() {
    {
        from_page "$1" 89 114 40 | LC_ALL=C sed 's/\(.\)\(.\)/\2\1/g'
        from_udev "$1" ID_MODEL
        attribute "$1" device/model device/name
    } | first_word
}

serial_of() {
    {
        attribute "$1" serial device/serial
        from_page "$1" 80 4 252
        from_udev "$1" ID_SERIAL_SHORT
    } | first_word
}

# Only its hex digits. For a disk that has none, the kernel makes up an id of another form.
wwn_of() {
    attribute "$1" wwid device/wwid |
        awk '/^(naa|eui|uuid)\./ { gsub(/^[a-z]*\.|-/, ""); wwn = $1 } END { print (wwn == "" ? "-" : wwn) }'
}

megabytes_of() {
    echo $(($(attribute "$1" size) * 512 / 1000000))
}

is_on_usb() {
    case $(readlink -f "/sys/block/$1") in
    */usb[0-9]*) return 0 ;;
    esac
    return 1
}

is_multipath() {
    [ -e "/sys/block/$1/dm/uuid" ] && grep -q '^mpath-' "/sys/block/$1/dm/uuid"
}

# The same for every path to one disk. A WWN alone would not do, as cheap disks share theirs.
identity_of() (
    if is_multipath "$1"; then
        set -- "/sys/block/$1/slaves/"*
        identity_of "${1##*/}"
        exit
    fi
    wwn=$(wwn_of "$1")
    if [ "$wwn" = - ] || is_on_usb "$1"; then
        echo "$1"
    else
        echo "$wwn/$(serial_of "$1")/$(attribute "$1" size)"
    fi
)

# The identities of all that a device, such as a partition, has its blocks on.
disks_under() (
    folder=$(readlink -f "/sys/class/block/$1")
    if [ -e "$folder/partition" ]; then folder=${folder%/*}; fi
    identity_of "${folder##*/}"
    for lower in "$folder/slaves/"*; do
        if [ -e "$lower" ]; then disks_under "${lower##*/}"; fi
    done
)

# A BMC's virtual drives are on USB. A medium is an installer's own, or one with its answers.
kind_of() {
    if is_on_usb "$1"; then
        echo usb
    elif blkid -p -o export "/dev/$1" 2>/dev/null | grep -qixE 'TYPE=(iso9660|udf)|LABEL=(OEMDRV|cidata|config-2)'; then
        echo medium
    else
        echo disk
    fi
}

is_disk() {
    case $1 in
    sr[0-9]* | fd[0-9]* | mmcblk*boot[0-9]* | mmcblk*rpmb) return 1 ;;
    esac
    # Each path to an NVMe namespace is a hidden disk, and a card reader with no card has no size.
    [ -e "/sys/block/$1/device" ] && [ "$(attribute "$1" hidden)" != 1 ] && [ "$(attribute "$1" size)" != 0 ]
}

# Prints a line for each disk: DEVICE MEGABYTES KIND MODEL SERIAL WWN, with `-` for what it lacks.
# Of several paths to a disk, that is multipath's device, or else the first path that can be read.
list_disks() {
    for folder in /sys/block/*; do
        path=${folder##*/}
        is_disk "$path" || continue
        device=/dev/$path identity=$(identity_of "$path") rank=1
        dd if="$device" of=/dev/null count=1 2>/dev/null || rank=2
        for holder in "$folder/holders/"*; do
            holder=${holder##*/}
            if is_multipath "$holder"; then
                device=/dev/mapper/$(attribute "$holder" dm/name) identity=$(identity_of "$holder") rank=0
            fi
        done
        echo "$rank $identity $device $(megabytes_of "$path") $(kind_of "$path")" \
            "$(model_of "$path") $(serial_of "$path") $(wwn_of "$path")"
    done | sort | awk '!seen[$2]++ { print $3, $4, $5, $6, $7, $8 }' | sort
}

# Prints the devices that fit. What is not of the kind `disk` fits only by its serial number or WWN.
# Arguments, each of which may be empty: MIN_MEGABYTES MAX_MEGABYTES MODEL SERIAL WWN
disks_that_fit() {
    list_disks | awk -v min="$1" -v max="$2" -v model="$3" -v serial="$4" -v wwn="$5" '
        function fits(word, pattern) {
            if (pattern == "") return 1
            gsub(/\./, "[.]", pattern)
            gsub(/\*/, ".*", pattern)
            return tolower(word) ~ ("^" tolower(pattern) "$")
        }
        $3 != "disk" && serial == "" && wwn == "" { next }
        min != "" && $2 + 0 < min + 0 { next }
        max != "" && $2 + 0 > max + 0 { next }
        fits($4, model) && fits($5, serial) && fits($6, wwn) { print $1 }'
}

show_disks() {
    list_disks | awk '{
        printf "%s: %.1f GB, model %s, serial %s, wwn %s", $1, $2 / 1000, $4, $5, $6
        if ($3 != "disk") printf " (%s: fits only by serial or wwn)", $3
        printf "\n"
    }'
}
