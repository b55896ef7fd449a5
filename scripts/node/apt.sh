# Debian and Ubuntu.

# needrestart would restart iscsid under a live iSCSI root.
export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
APT_ARCHIVES=/etc/apt/sources.list.d/cozybake-archive.list

# Without its closing summary, the last line is the one that names the cause.
apt_get() {
  apt-get -qy -o DPkg::Lock::Timeout=60 -o DPkg::Options::=--force-confold \
    --no-install-recommends "$@" |& sed -u '/^E: \(Some\|Unable to fetch\)/d'
}

installed_packages() {
  dpkg-query -Wf '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p'
}

kernel_meta_packages() {
  installed_packages | grep -E '^linux-image-[a-z]' | grep -v unsigned || :
}

# {date} is when the kernel was installed, so a snapshot of that day has its headers.
pkg_placeholders() {
  local installed
  # Some releases of the Rust coreutils ignore `date -r`.
  installed=$(stat -c @%Y "/var/lib/dpkg/info/linux-image-$KERNEL.list" 2>/dev/null)
  installed=$(date -ud "${installed:-now}" +%Y%m%dT%H%M%SZ)
  echo "s/{kernel}/$KERNEL/g; s/{date}/$installed/"
}

pkg_missing() {
  printf '%s\n' "$@" | grep -vxFf <(installed_packages) || :
}

pkg_available() {
  [[ $(apt-cache policy "$@" | grep -c 'Candidate: [0-9]') == "$#" ]]
}

pkg_refresh() {
  apt_get -o APT::Update::Error-Mode=any update
}

pkg_repair() {
  if [[ $(ls /var/lib/dpkg/updates)$(dpkg --audit) ]]; then
    apt_get clean
    dpkg --force-confold --configure -a || :
    pkg_refresh || :
    apt_get -f install
  fi
}

# Prints the installed meta-packages of headers, unless they are held.
header_meta_packages() {
  installed_packages | grep -E '^linux-headers-[a-z]' | grep -vxFf <(apt-mark showhold) || :
}

# The running system does not need the new tools in its initramfs, and rebuilding it is nearly half
# the work. A stand-in on dpkg's PATH skips that and leaves no setting to restore. A new kernel
# (-c) still gets its own.
# shellcheck disable=SC2016,SC2086
pkg_install() {
  local headers
  # These bring the newest kernel, and apt upgrades its headers only if they are named.
  if [[ $* =~ linux-(image|modules-extra)-[a-z] ]]; then
    headers=$(header_meta_packages)
  fi
  printf '#!/bin/sh\n[ "$1" = -u ] || exec /usr/sbin/update-initramfs "$@"\n' |
    write_file "$DATA/path/update-initramfs" 755
  apt_get -o "DPkg::Path=$DATA/path:$PATH" install "$@" $headers
}

pkg_download() {
  pkg_install --download-only "$@"
}

# Left to themselves, the packages' scripts reload systemd 17 times, and start multipathd before
# it has its configuration.
pkg_install_downloaded() {
  SYSTEMD_OFFLINE=1 dpkg --force-confold --configure -a || :
  SYSTEMD_OFFLINE=1 pkg_install -f "$@" &&
    systemctl daemon-reload &&
    systemctl start --no-block sockets.target
}

# linux-image-generic is followed by linux-headers-generic and linux-modules-extra-generic.
pkg_kernel_followers() {
  kernel_meta_packages |
    sed 's/image/headers/p; s/headers/modules-extra/; s/modules-extra-virtual/image-extra-virtual/'
}

# shellcheck disable=SC2046
pkg_upgrade_kernel() {
  apt_get install $(kernel_meta_packages)
}

# The source is URL,SUITE, and its component is always main.
pkg_add_archive() {
  local source=$1
  echo "deb [check-valid-until=no] ${source/,/ } main" >>"$APT_ARCHIVES"
  pkg_refresh || :
}

pkg_drop_archives() {
  rm -f "$APT_ARCHIVES"
}

pkg_source_files() {
  printf '%s\n' /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}
}

pkg_trust_keys() {
  install -m644 "$@" /etc/apt/trusted.gpg.d
}

# Each source is "URL SUITE COMPONENT...".
pkg_set_site_sources() {
  write_lines /etc/apt/sources.list.d/cozybake-site.list "${@/#/deb }"
}

# The source is URL,SUITE,COMPONENT.
pkg_add_repository() {
  local name=$1 source=$2 key_url=$3
  local key=/etc/apt/keyrings/$name.asc
  if [[ $key_url ]]; then
    download --create-dirs -o "$key" "$key_url"
  fi
  write_lines "/etc/apt/sources.list.d/$name.list" \
    "deb ${key_url:+[signed-by=$key] }${source//,/ }"
  pkg_refresh || :
}
