# An LVM thin pool. Each disk's UUID starts with the pool's name, so it is known as ours from the
# first write on.

pool_owns() {
  local disk=$1
  [[ $(blkid -p -s UUID -o value "$disk" | tr -d -) == "$POOL"* ]]
}

pool_open() {
  vgchange -ay "$POOL"
}

pool_describe() {
  vgs --noheadings -o vg_uuid,vg_tags "$POOL"
}

pool_tag() {
  local tag=$1
  vgchange --addtag "$tag" "$POOL"
}

pool_build() {
  local disk
  for disk in "$@"; do
    pvcreate --norestorefile \
      --uuid "$POOL$(tr -d - </proc/sys/kernel/random/uuid | head -c20)" "$disk"
  done
  # With a devices file, LVM sees only the disks that it lists.
  if [[ -e /etc/lvm/devices/system.devices ]]; then
    for disk in "${DATA_DISKS[@]}"; do
      lvmdevices --adddev "$disk"
    done
  fi
  for disk in "${DATA_DISKS[@]}"; do
    [[ $(pvs --noheadings -o vg_name "$disk") == *"$POOL" ]] && continue
    if vgs "$POOL"; then
      vgextend "$POOL" "$disk"
    else
      vgcreate "$POOL" "$disk"
    fi
  done
  lvs "$POOL/thin" || lvcreate -l 100%FREE --thinpool thin "$POOL"
  pool_open
}

pool_free_bytes() {
  lvs --noheadings --units b -o lv_size,data_percent "$POOL/thin" |
    awk '{printf "%.0f", $1 * (1 - $2 / 100)}'
}

pool_list_volumes() {
  lvs --noheadings -o lv_name "$POOL"
}

pool_add_volume() {
  local name=$1 size=$2
  lvcreate -n "$name" -V "$size" "$POOL/thin"
}

pool_device() {
  local name=$1
  echo "/dev/$POOL/$name"
}

pool_rename_volume() {
  local name=$1 new=$2
  lvrename "$POOL/$name" "$new"
}

pool_remove_volume() {
  local name=$1
  lvremove -y "$POOL/$name"
}
