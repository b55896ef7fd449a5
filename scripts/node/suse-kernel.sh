# SUSE's minimal images have kernel-default-base, which lacks the modules for virtual machines, thin
# pools and iSCSI. It conflicts with the whole kernel of its release, so both go in one call.

replace_minimal_kernel() {
  local flavour=kernel-${KERNEL##*-}
  if rpm -q --quiet "$flavour-base"; then
    pkg_install "$flavour" "!$flavour-base"
    sync
    # The same release brings the rest of the running kernel's modules.
    [[ -e /lib/modules/$KERNEL/kernel ]] ||
      reboot_once "$flavour has replaced $flavour-base" "boot $flavour"
  fi
}

BEFORE_PACKAGES+=(replace_minimal_kernel)
