# ZFS under a head start. It is installed by itself, since its build may fail.

# shellcheck disable=SC2086
download_zfs() {
  local wanted
  check_kernel_for_zfs
  wanted=$(pkg_missing ${ZFS_ADDON[0]})
  if [[ $wanted ]]; then
    add_repositories "${ZFS_ADDON[@]}"
    pkg_download $wanted
    echo "$wanted" >"$DEFERRED-zfs"
    sync
  fi
}

# shellcheck disable=SC2046
install_downloaded_zfs() {
  install_downloaded $(<"$DEFERRED-zfs")
  load_module zfs
}

finish_zfs() {
  if [[ -e $DEFERRED-zfs ]]; then
    zfs_step install_downloaded_zfs
    sync
    rm "$DEFERRED-zfs"
  fi
}

FETCH_ZFS=download_zfs
BEFORE_INSTALL+=(finish_zfs)
BEFORE_STORAGE+=(finish_zfs)
