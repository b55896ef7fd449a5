# No head start over data disks that hold anything. It may be an old pool, which is a trace that
# founding must know of, and only the storage packages can read it.

disks_are_blank() {
  local disk
  run_hooks "${BEFORE_POOL[@]}"
  for disk in "${DATA_DISKS[@]}"; do
    [[ -b $disk ]]
    refuse_if_used "$disk"
  done
}

FORMING_CHECKS+=(disks_are_blank)
