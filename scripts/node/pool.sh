# The pool on the data disks. A disk is written only if it is blank, and only until the pool is
# made: device names can change between boots. The part for LVM or ZFS supplies:
#
#   pool_owns DISK            succeeds if the disk is in this cluster's pool already
#   pool_build BLANK_DISK...  makes the pool, or completes it; the other DATA_DISKS are its own
#   pool_open
#   pool_describe             prints the pool's id and its tags, and fails if there is no pool
#   pool_tag TAG
#
# and, for snapshots of etcd, `pool_free_bytes`, `pool_device` and the functions on volumes.

# Any failure to look ends the step, and so counts as "in use".
refuse_if_used() {
  local disk=$1 found
  found=$(wipefs -n -i -O TYPE "$disk")
  # Its partitions, and where it is mounted.
  found+=$(lsblk -nro NAME "$disk" | tail -n+2)
  found+=$(lsblk -nro MOUNTPOINT "$disk")
  if [[ $found ]]; then
    die "$disk is not blank (${found//$'\n'/ }), and was left untouched" \
      "name another disk, or erase it with: wipefs -a $disk"
  fi
}

# Every disk is looked at before any is written.
make_pool() {
  local disk blank_disks=() fingerprint
  run_hooks "${BEFORE_POOL[@]}"
  for disk in "${DATA_DISKS[@]}"; do
    [[ -b $disk ]] || die "there is no disk $disk" 'attach it, or correct data_disks'
    if ! pool_owns "$disk"; then
      refuse_if_used "$disk"
      blank_disks+=("$disk")
    fi
  done
  # Before the first write, so that a power cut does not make a new pool look old.
  if ((${#blank_disks[@]} == ${#DATA_DISKS[@]})) && ! pool_describe; then
    touch "$DATA/pool-is-new"
    sync
  fi
  pool_build "${blank_disks[@]}"
  # A pool from an earlier installation is a trace of the cluster, which the first server asks for.
  if [[ ! -e $DATA/pool-is-new ]]; then
    fingerprint=$(pool_describe | sha256sum | head -c8)
  fi
  write_lines "$DATA/pool-made" "$fingerprint"
  sync
}

set_up_pool() {
  if [[ -e $DATA/pool-made ]]; then
    # A dead disk must not keep a member out of its cluster, and a call to one may never return.
    pool_open &>/dev/null || note "the pool $POOL does not open: check ${DATA_DISKS[*]}" &
    timeout 30 tail -s.1 --pid $! -f /dev/null
  else
    step 'making the storage pool' make_pool
  fi
}

AFTER_STORAGE+=(set_up_pool)
