# Whether this machine is the one that its file was made for, and can run Cozystack.

os_release() {
  local key=$1
  # shellcheck source=/dev/null
  (. /etc/os-release && echo "${!key}")
}

check_machine() {
  local system
  system="$(os_release ID) $(os_release VERSION_ID)"
  # A member may since have been upgraded to the next release. With the dots, 9.4 passes for 9
  # and 10 does not pass for 1.
  if ! engine_has_data && [[ $system. != "$OS_ID ${OS_VERSION:+$OS_VERSION.}"* ]]; then
    die "this file is for $DISTRO, but the machine runs $system" \
      'render it again with the right distro'
  fi
  [[ -d /proc/sys/net/ipv6 ]] || die 'Geneve needs IPv6' 'boot without ipv6.disable=1'

  # The variable's value follows four bytes of attributes.
  if [[ $(od -An -j4 -tu1 /sys/firmware/efi/efivars/SecureBoot-* 2>/dev/null) == *1 ]]; then
    note 'Secure Boot is on: DRBD needs a key enrolled at the console'
  fi
  # The models that hypervisors offer by default lack this flag, and so does ARM.
  grep -q sse4_2 /proc/cpuinfo ||
    note 'Cozystack needs x86-64-v2: for a virtual machine, choose the CPU model "host"'
}

kibibytes_of_memory() {
  awk '/^MemTotal/{print $2}' /proc/meminfo
}

kibibytes_of_disk() {
  df --output=size /var/lib | tail -n1
}

# Here and for memory, the limit allows for what the firmware and the other partitions take.
has_enough_disk() {
  (($(kibibytes_of_disk) > 42000000))
}

in_gigabytes() {
  local kibibytes=$1
  echo $(((kibibytes / 1024 + 512) / 1024))
}

check_size() {
  local memory disk
  memory=$(kibibytes_of_memory)
  disk=$(kibibytes_of_disk)
  ((memory > 22000000)) ||
    note "Cozystack needs 24 GB of memory, and this machine has $(in_gigabytes "$memory")"
  has_enough_disk ||
    note "Cozystack needs 50 GB of disk, and /var/lib has $(in_gigabytes "$disk")"
}
