# The engine's policy, wherever SELinux is on.

install_selinux_policy() {
  install_addon "${SELINUX_ADDON[@]}"
  # Its files were written before the policy that labels them.
  engine_relabel
}

set_up_selinux() {
  if selinuxenabled 2>/dev/null; then
    step 'installing the SELinux policy' install_selinux_policy
  fi
}

AFTER_INSTALL+=(set_up_selinux)
