# The install stage: packages and binaries. It skips what is there, so it also runs on a baked image.
# A package manager's file supplies the pkg_* functions.

os_release() {
  # shellcheck source=/dev/null
  (. /etc/os-release && echo "${!1}")
}

# Fills in a profile's placeholders, one word a line.
expand() {
  version=$(os_release VERSION_ID)
  ((!$#)) || printf '%s\n' "$@" | sed "s/{version}/$version/g; s/{major}/${version%%.*}/g; s/{codename}/$(os_release VERSION_CODENAME)/g; $(pkg_placeholders)"
}

check_machine() {
  found="$(os_release ID) $(os_release VERSION_ID)"
  # A member may since have been upgraded to the next release.
  has_data || [[ $found. == "$OS_ID ${OS_VERSION:+$OS_VERSION.}"* ]] ||
    die "this file is for $DISTRO, but the machine runs $found" 'render it again with the right distro'
  [[ -d /proc/sys/net/ipv6 ]] || die 'Geneve needs IPv6' 'boot without ipv6.disable=1'
  [[ $(od -An -j4 -tu1 /sys/firmware/efi/efivars/SecureBoot-* 2>/dev/null) != *1 ]] ||
    note 'Secure Boot is on: DRBD needs a key enrolled at the console'
  (($(awk '/^MemTotal/{print $2}' /proc/meminfo) > 22000000)) || note 'Cozystack needs 24 GB of memory'
  (($(df --output=size /var/lib | tail -n1) > 42000000)) || note 'Cozystack needs 50 GB of disk'
}

# Only a machine that is in no cluster yet, and only once.
reboot_once() {
  ! has_data || die "$1" 'reboot when it suits you'
  [[ ! -e $DATA/rebooted ]] || die "$1, even after a reboot" "$2"
  write_file "$DATA/rebooted" <<<"$1"
  say "rebooting: $1"
  systemctl reboot
  sleep infinity
}

install_host() {
  # cloud-init does not flush what it wrote, and will not write it again after a power cut.
  sync
  # One quiet try beside the package manager; the step below repeats it and reports.
  (
    set -eo pipefail
    install_binaries
  ) &>/dev/null &
  step 'installing packages' install_packages
  step='downloading k3s' && record running
  wait
  step 'downloading k3s' install_binaries
  run_hooks "${AFTER_INSTALL[@]}"
}

stage_install() {
  show_status_at_login
  step 'checking the machine' check_machine
  # Nothing that needs the network may stand between a member's boot and k3s.
  has_data || {
    run_hooks "${BEFORE_INSTALL[@]}"
    install_host
  }
  finish
}
