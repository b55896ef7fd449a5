# An imported image lacks the udev rules that make /dev/oracleoci. Its names stand for SCSI units,
# which OCI_UNITS has in the order of DATA_DISKS, with 0 for any other name.

find_oci_volumes() {
  local index disk unit volumes
  for index in "${!DATA_DISKS[@]}"; do
    disk=${DATA_DISKS[index]}
    unit=${OCI_UNITS[index]}
    if ((unit > 0)) && [[ ! -b $disk ]]; then
      volumes=(/dev/disk/by-path/pci-*-scsi-0:0:0:"$unit")
      [[ -b ${volumes[0]} ]] || die "there is no disk $disk" \
        'attach it under that name, paravirtualized; the image needs Storage.ConsistentVolumeNaming'
      DATA_DISKS[index]=${volumes[0]}
    fi
  done
}

BEFORE_POOL+=(find_oci_volumes)
