# openSUSE and SLES.

RPM_REPOSITORIES=/etc/zypp/repos.d
export ZYPP_LOCK_TIMEOUT=60

# Exit codes from 100 to 103, and 106, are news and not errors.
run_zypper() {
  zypper -n --gpg-auto-import-keys "$@" || [[ $? =~ ^10[0-36]$ ]]
}

# `uname -r` lacks the build number in the headers' release, and kernel-default-base has more
# numbers after that.
pkg_placeholders() {
  local release
  release=$(rpm -qf "/lib/modules/$KERNEL/kernel" | grep -om1 "${KERNEL%-*}\.[0-9]*")
  echo "s/{flavour}/kernel-${KERNEL##*-}/g; s/{kernel}/$release/g"
}

pkg_available() {
  run_zypper install --dry-run --oldpackage "$@"
}

pkg_refresh() {
  zypper -n refresh
}

pkg_install() {
  run_zypper install --no-recommends --oldpackage "$@"
}

pkg_download() {
  pkg_install --download-only "$@"
}

pkg_install_downloaded() {
  run_zypper --no-refresh install --no-recommends --oldpackage "$@"
}

pkg_upgrade_kernel() {
  run_zypper update "$(expand '{flavour}*')"
}

pkg_add_archive() {
  local url=$1 number=$2
  pkg_add_repository "cozybake-archive$number" "$url"
}

# A service would bring its repositories back.
pkg_source_files() {
  printf '%s\n' "$RPM_REPOSITORIES"/*.repo /etc/zypp/services.d/*.service
}

pkg_trust_keys() {
  rpm --import "$@"
}

# `run_zypper` would trust any key that a source offers. So these are read here, with only the keys
# that rpm has, and never refresh by themselves.
pkg_set_site_sources() {
  local url key number=0
  for key in /usr/lib/rpm/gnupg/keys/*.asc; do
    [[ ! -e $key ]] || rpm --import "$key"
  done
  for url in "$@"; do
    printf '%s\n' "[cozybake-site$((++number))]" "baseurl=$url" autorefresh=0 gpgcheck=1 \
      repo_gpgcheck=1
  done | write_file "$RPM_REPOSITORIES/cozybake-site.repo"
  for ((number = 1; number <= $#; number++)); do
    zypper -n refresh "cozybake-site$number" ||
      die "zypper cannot read or trust ${!number}" 'check the URL, and host.package_keys'
  done
}
