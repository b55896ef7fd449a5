# ZFS. With `host.zfs: auto` it gets one try, and a failure is a warning.

install_zfs() {
  if [[ $ZFS_STOCK_KERNEL_ONLY && ($KERNEL != *.x86_64 || $KERNEL == *uek*) ]]; then
    die "OpenZFS has no build for kernel $KERNEL" \
      'boot the stock x86_64 kernel, or set host.zfs to false'
  fi
  install_addon "${ZFS_ADDON[@]}"
  load_module zfs
}

set_up_zfs() {
  if [[ $ZFS_REQUIRED ]]; then
    step 'installing ZFS' install_zfs
  else
    optional_step 'installing ZFS' 'going on without ZFS' install_zfs
  fi
}

AFTER_INSTALL+=(set_up_zfs)
