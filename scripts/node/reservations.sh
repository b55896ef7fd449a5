# What `tuning` keeps from pods must be there, with some left over. The kubelet would exit, and
# huge pages would starve the machine.

check_reserved_cpus() {
  local cpu remedy='lower tuning.reserved_cpus and render again, or use a larger machine'
  for cpu in "${RESERVED_CPUS[@]}"; do
    grep -qx "processor\s*: $cpu" /proc/cpuinfo || die "this machine has no CPU $cpu" "$remedy"
  done
  if ((${#RESERVED_CPUS[@]} == $(grep -c ^processor /proc/cpuinfo))); then
    die "all ${#RESERVED_CPUS[@]} CPUs are reserved, and none is left for pods" "$remedy"
  fi
}

check_reserved_memory() {
  local total
  total=$(($(kibibytes_of_memory) / 1024))
  if ((RESERVED_MEBIBYTES > 0 && RESERVED_MEBIBYTES + 1024 > total)); then
    die "reserved memory and huge pages take $RESERVED_MEBIBYTES MiB, and this machine has $total" \
      'lower them in tuning to leave 1 GiB or more and render again, or use a larger machine'
  fi
}

check_reservations() {
  step 'checking the reserved CPUs' check_reserved_cpus
  step 'checking the reserved memory' check_reserved_memory
}

BEFORE_STORAGE+=(check_reservations)
