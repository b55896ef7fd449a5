# Installs packages with apt, dnf or zypper, whose parts supply these functions:
#
#   pkg_missing PACKAGE...      prints those that are not installed
#   pkg_available PACKAGE...    succeeds if the sources have them all
#   pkg_install PACKAGE...
#   pkg_download PACKAGE...     keeps them, and all that they need, in the cache
#   pkg_install_downloaded PACKAGE...
#                               needs no network, and completes a call that was interrupted
#   pkg_refresh                 reads the sources' indexes, and fails if one does not answer
#   pkg_repair                  completes an installation that was interrupted
#   pkg_placeholders            prints a sed script that fills in {kernel} and the like
#   pkg_kernel_followers        prints the packages that bring later kernels' headers and modules
#   pkg_upgrade_kernel
#   pkg_add_repository NAME URL KEY_URL
#   pkg_add_archive URL NUMBER  adds a source of old packages, until pkg_drop_archives
#
# Package names hold no spaces, so lists of them are split on purpose.

INSTALL_PACKAGES=pkg_install

# The running kernel's packages may have left the mirror: try the archives, else move to a kernel
# that is there.
find_kernel_packages() {
  local url number=0
  pkg_available "$@" && return
  # Nothing can wait for later, when the archives are gone again.
  INSTALL_PACKAGES=pkg_install
  # Only a mirror that answers can show that they are gone.
  pkg_refresh
  for url in $(expand "${ARCHIVES[@]}"); do
    pkg_add_archive "$url" "$((++number))"
  done
  pkg_available "$@" && return
  pkg_drop_archives
  if ! engine_has_data && [[ ! -e $DATA/rebooted ]]; then
    pkg_upgrade_kernel
  fi
  reboot_once "no package source has $*" 'use a newer image'
}

# shellcheck disable=SC2046,SC2086
install_packages() {
  local wanted for_kernel optional package
  pkg_repair
  run_hooks "${BEFORE_PACKAGES[@]}"
  wanted=$(pkg_missing "${PACKAGES[@]}")
  for_kernel=$(pkg_missing $(expand "${KERNEL_PACKAGES[@]}"))
  # Optional packages are looked for once for each kernel.
  if [[ ! -e $DATA/kernel-$KERNEL ]]; then
    optional=$(pkg_missing $(expand "${OPTIONAL_KERNEL_PACKAGES[@]}") $(pkg_kernel_followers))
  fi
  [[ $wanted$for_kernel$optional ]] || return 0

  # One broken third-party source must not stop the others.
  pkg_refresh || :
  if [[ $for_kernel ]]; then
    find_kernel_packages $for_kernel
  fi
  for package in $optional; do
    if pkg_available "$package"; then
      wanted+=" $package"
    fi
  done
  if [[ $wanted$for_kernel ]]; then
    "$INSTALL_PACKAGES" $wanted $for_kernel
  fi
  pkg_drop_archives
  sync
  touch "$DATA/kernel-$KERNEL"
}

# install_addon 'PACKAGE...' [REPOSITORY_NAME URL KEY_URL]...
# shellcheck disable=SC2086
install_addon() {
  local packages=$1 wanted
  wanted=$(pkg_missing $packages)
  if [[ $wanted ]]; then
    add_repositories "$@"
    pkg_install $wanted
  fi
}
