# Distros whose packages take effect at the next boot. All go into one transaction, so that one
# reboot is enough. The distro's part supplies `pkg_layer`.

pkg_placeholders() { :; }

layer_and_reboot() {
  (($# > 0)) || return 0
  # A live ISO would only boot afresh.
  if [[ -e /run/ostree-live ]]; then
    note "a live system goes without $*"
    return
  fi
  if [[ ! -e $STATE/layered ]]; then
    pkg_layer "$@"
    touch "$STATE/layered"
    # A power cut can lose a staged transaction, and the next one then needs a reboot too. The
    # file has a line for each, and the first three get one.
    echo >>"$DATA/layerings"
    (($(wc -l <"$DATA/layerings") > 3)) || rm -f "$DATA/rebooted"
  fi
  reboot_once "not active yet: $*" 'see whether the system boots into its newest deployment'
}

# shellcheck disable=SC2086
install_packages() {
  local wanted
  wanted=$(pkg_missing "${PACKAGES[@]}")
  if selinuxenabled 2>/dev/null; then
    wanted+=" $(pkg_missing ${SELINUX_ADDON[0]})"
    add_repositories "${SELINUX_ADDON[@]}"
  fi
  layer_and_reboot $wanted
}

# install_addon ADDON...
# shellcheck disable=SC2086
install_addon() {
  local packages=$1 wanted
  wanted=$(pkg_missing $packages)
  add_repositories "$@"
  layer_and_reboot $wanted
}
