# The RHEL family.

RPM_REPOSITORIES=/etc/yum.repos.d

# {release} is the kernel's minor release, which the rest of the system may have left.
pkg_placeholders() {
  local flavour=kernel release
  case $KERNEL in
    *+*) flavour=kernel-${KERNEL#*+} ;;
    *uek*) flavour='kernel-uek' ;;
  esac
  release=$(os_release VERSION_ID)
  if [[ $KERNEL =~ el([0-9]+)_([0-9]+) ]]; then
    release=${BASH_REMATCH[1]}.${BASH_REMATCH[2]}
  fi
  echo "s/{kernel}/${KERNEL%+*}/g; s/{flavour}/$flavour/g; s/{release}/$release/g"
}

pkg_available() {
  (($(dnf -q repoquery --qf '%{name}\n' "$@" | sort -u | grep -c .) == $#))
}

pkg_refresh() {
  dnf -y --refresh makecache
}

# dnf upgrades a package that is named, and installed already.
pkg_install() {
  dnf -y --setopt=install_weak_deps=0 install "$@" "${UPGRADED_PACKAGES[@]}"
}

# The next transaction would otherwise empty the cache.
pkg_download() {
  pkg_install --downloadonly --setopt=keepcache=1 "$@"
}

pkg_install_downloaded() {
  pkg_install '--setopt=*.metadata_expire=-1' "$@"
}

# shellcheck disable=SC2046
pkg_upgrade_kernel() {
  dnf -y upgrade $(expand '{flavour}*')
}

# An archive's packages are signed with the distro's own keys.
pkg_add_archive() {
  local url=$1 number=$2 keys=(/etc/pki/rpm-gpg/*)
  pkg_add_repository "cozybake-archive$number" "$url" "${keys[*]/#/file://}"
}

pkg_source_files() {
  printf '%s\n' "$RPM_REPOSITORIES"/*.repo
}

pkg_trust_keys() {
  install -Dm644 -t /etc/pki/rpm-gpg "$@"
}

# A key never comes from the source that it is to vouch for.
pkg_set_site_sources() {
  local url number=0 keys=(/etc/pki/rpm-gpg/*)
  for url in "$@"; do
    printf '%s\n' "[cozybake-site$((++number))]" "name=$url" "baseurl=$url" gpgcheck=1 \
      "gpgkey=${keys[*]/#/file://}" skip_if_unavailable=0
  done | write_file "$RPM_REPOSITORIES/cozybake-site.repo"
}
