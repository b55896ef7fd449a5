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
  # Once in each boot.
  if [[ ! -e $STATE/layered ]]; then
    pkg_layer "$@"
    touch "$STATE/layered"
    # A power cut can lose a staged transaction, and the next one then needs a reboot too. So each
    # adds a line here, and the first three let `reboot_once` reboot again.
    echo >>"$DATA/layerings"
    if (($(wc -l <"$DATA/layerings") <= 3)); then
      rm -f "$DATA/rebooted"
    fi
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

# install_addon 'PACKAGE...' [REPOSITORY_NAME URL KEY_URL]...
# shellcheck disable=SC2086
install_addon() {
  local packages=$1 wanted
  wanted=$(pkg_missing $packages)
  add_repositories "$@"
  layer_and_reboot $wanted
}
