# ZFS. With `host.zfs: auto` it gets one try, and a failure is a warning.

check_kernel_for_zfs() {
  if [[ $ZFS_STOCK_KERNEL_ONLY && ($KERNEL != *.x86_64 || $KERNEL == *uek*) ]]; then
    die "OpenZFS has no build for kernel $KERNEL" \
      'boot the stock x86_64 kernel, or set host.zfs to false'
  fi
}

install_zfs() {
  check_kernel_for_zfs
  install_addon "${ZFS_ADDON[@]}"
  load_module zfs
}

zfs_step() {
  if [[ $ZFS_REQUIRED ]]; then
    step 'installing ZFS' "$@"
  else
    optional_step 'installing ZFS' 'going on without ZFS' "$@"
  fi
}

FETCH_ZFS=install_zfs

set_up_zfs() {
  zfs_step "$FETCH_ZFS"
}

AFTER_INSTALL+=(set_up_zfs)
