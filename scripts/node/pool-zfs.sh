# A ZFS pool, striped: LINSTOR keeps the copies. Its name is in each disk's label.

pool_owns() {
  local disk=$1
  [[ $(lsblk -nrpo NAME "$disk" | xargs -n1 blkid -p -s LABEL -o value) == "$POOL" ]]
}

# Forced, as a rebuilt machine has another host id.
pool_open() {
  zpool list "$POOL" || zpool import -f "$POOL"
}

pool_describe() {
  zfs list -Ho guid,cozybake:tag "$POOL"
}

pool_tag() {
  local tag=$1
  zfs set "cozybake:tag=$tag" "$POOL"
}

# A disk without a partition table is refused unless forced; these were just found blank.
pool_build() {
  local blank_disks=("$@")
  if ((${#blank_disks[@]} == ${#DATA_DISKS[@]})); then
    zpool create -f -m none -o failmode=continue "$POOL" "${blank_disks[@]}"
  else
    pool_open
    if ((${#blank_disks[@]} > 0)); then
      zpool add -f "$POOL" "${blank_disks[@]}"
    fi
  fi
}

pool_free_bytes() {
  zfs list -Hpo available "$POOL"
}

pool_list_volumes() {
  zfs list -Hro name "$POOL"
}

pool_add_volume() {
  local name=$1 size=$2
  zfs create -sV "$size" "$POOL/$name"
}

# udev makes the link some time after the volume.
pool_device() {
  local name=$1
  zvol_wait >&2
  echo "/dev/zvol/$POOL/$name"
}

pool_rename_volume() {
  local name=$1 new=$2
  zfs rename "$POOL/$name" "$POOL/$new"
}

pool_remove_volume() {
  local name=$1
  zfs destroy "$POOL/$name"
}
