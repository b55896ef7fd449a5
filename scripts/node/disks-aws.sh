# A volume that is attached as /dev/sdf appears under that name only with Amazon's udev rules. On
# Xen it is /dev/xvdf. On Nitro it is an NVMe disk, whose controller knows the name.

# The name is at the start of the vendor's 1,024 bytes, with or without /dev/.
attached_as() {
  local volume=$1
  nvme id-ctrl -o binary "$volume" | tail -c1024 | head -c32 | tr -dc a-z0-9/
}

# Prints the device of the volume that is attached as sdLETTER or xvdLETTER, if there is one.
ebs_volume() {
  local letter=$1 volume
  if [[ -b /dev/xvd$letter ]]; then
    echo "/dev/xvd$letter"
    return
  fi
  for volume in /dev/disk/by-id/nvme-Amazon_Elastic_Block_Store_vol*; do
    if [[ -b $volume && $volume != *-part* && $(attached_as "$volume") == *[sv]d"$letter" ]]; then
      echo "$volume"
      return
    fi
  done
}

find_ebs_volumes() {
  local index disk volume
  for index in "${!DATA_DISKS[@]}"; do
    disk=${DATA_DISKS[index]}
    if [[ $disk == /dev/sd? || $disk == /dev/xvd? ]]; then
      volume=$(ebs_volume "${disk: -1}")
      DATA_DISKS[index]=${volume:-$disk}
    fi
  done
}

BEFORE_POOL+=(find_ebs_volumes)
