# The site's own sources of packages. The part for the package manager supplies:
#
#   pkg_source_files                 prints the files that may name sources
#   pkg_trust_keys FILE...
#   pkg_set_site_sources SOURCE...   in place of those of an earlier call

if [[ $PACKAGE_MIRROR ]]; then
  ARCHIVES=()
fi
# A baked image has the add-ons that it could get.
if [[ $PACKAGE_MIRROR == none ]]; then
  ZFS_ADDON=("${ZFS_ADDON[0]}")
  SELINUX_ADDON=("${SELINUX_ADDON[0]}")
fi

# The files stay, empty, as an upgrade would bring back a missing one.
turn_off_other_sources() {
  local file
  while read -r file; do
    if [[ -s $file && $file != */cozybake-site.* ]]; then
      write_file "$file.disabled" 600 <"$file"
      write_file "$file" </dev/null
    fi
  done < <(pkg_source_files)
}

switch_sources() {
  local sources
  if [[ $PACKAGE_MIRROR ]]; then
    turn_off_other_sources
  fi
  if [[ -d /etc/cozybake/package-keys ]]; then
    pkg_trust_keys /etc/cozybake/package-keys/*
  fi
  mapfile -t sources < <(expand "${PACKAGE_SOURCES[@]}")
  pkg_set_site_sources "${sources[@]}"
}

use_site_sources() {
  step 'setting package sources' switch_sources
}

BEFORE_INSTALL+=(use_site_sources)
