# AWS numbers its NVMe disks in no fixed order, so a name may lead to one that is erased when the
# instance stops.

refuse_instance_storage() {
  local disk
  for disk in "${DATA_DISKS[@]}"; do
    if [[ $(lsblk -nro MODEL "$disk") == *Instance*Storage* ]]; then
      die "$disk is instance storage" 'name /dev/sdf in data_disks'
    fi
  done
}

BEFORE_POOL+=(refuse_instance_storage)
