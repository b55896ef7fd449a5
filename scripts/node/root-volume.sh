# cloud-init does not grow a root on LVM. If that is too small for Cozystack, it gets the
# unpartitioned space that follows its partition. Extents that were free before stay free.

# How many those are. The file exists from the first change until the last.
SPARED_EXTENTS=$DATA/spared-extents

# A devices file that came with the image names the disk on which the image was made.
run_lvm() {
  lvm "$@" --config devices/use_devicesfile=0
}

free_extents() {
  local volume=$1
  run_lvm lvs --noheadings -o vg_free_count "$volume"
}

grow_volume() {
  local volume=$1 partition disk free gained
  read -r _ partition disk < <(lsblk -snrpo NAME "$volume" | xargs)
  if [[ ! -e $SPARED_EXTENTS ]]; then
    free=$(free_extents "$volume")
    write_lines "$SPARED_EXTENTS" "$free"
    sync
  fi
  # It exits with 1 if there is no room left.
  growpart "$disk" "${partition##*[!0-9]}" || (($? == 1))
  run_lvm pvresize "$partition"
  gained=$(($(free_extents "$volume") - $(<"$SPARED_EXTENTS")))
  if ((gained > 0)); then
    run_lvm lvextend -l "+$gained" "$volume" "$partition"
  fi
  fsadm resize "$volume"
  rm "$SPARED_EXTENTS"
}

grow_root() {
  local volume
  # cloud-init obeys this file too.
  [[ -e /etc/growroot-disabled ]] && return
  # Where /var is a volume of its own, that is the one that Kubernetes fills.
  volume=$(findmnt -nvo SOURCE -t xfs,ext4 -T /var/lib)
  # Not with encryption, multipath, RAID, a thin pool or a second disk in between.
  [[ $(lsblk -snro TYPE "$volume" 2>/dev/null | xargs) == 'lvm part disk' ]] || return
  if [[ -e $SPARED_EXTENTS ]] || ! has_enough_disk; then
    optional_step 'growing the root volume' 'the root volume was not grown' grow_volume "$volume"
  fi
}

BEFORE_INSTALL+=(grow_root)
