# The head start. The install stage only downloads the packages that Kubernetes can start without,
# and the host stage installs them. While a new cluster forms, the engine starts in between.

CAN_WAIT='^(nfs-|open-iscsi|iscsi-|multipath-|device-mapper-|lvm2|thin-|kernel.*-devel'
CAN_WAIT+='|linux-(headers|(image|modules-extra)-[a-z]))'
# Lists those that are downloaded, until they are installed.
DEFERRED=$DATA/deferred
# Each fails if it finds a sign that the cluster is not new.
FORMING_CHECKS=()

# shellcheck disable=SC2086
install_or_defer() {
  local package needed later
  for package in "$@"; do
    if [[ $package =~ $CAN_WAIT ]]; then
      later+=" $package"
    else
      needed+=" $package"
    fi
  done
  if [[ $needed ]]; then
    pkg_install $needed
  fi
  if [[ $later ]]; then
    pkg_download $later
    echo "$later" >>"$DEFERRED"
  fi
}

# The network is needed only if something has emptied the cache since.
install_downloaded() {
  pkg_install_downloaded "$@" && return
  pkg_repair
  pkg_refresh
  pkg_install "$@"
}

# shellcheck disable=SC2046
install_deferred() {
  if [[ -e $DEFERRED ]]; then
    step 'installing storage packages' install_downloaded $(<"$DEFERRED")
    sync
    rm "$DEFERRED"
  fi
}

# A member starts early only after a power cut in its head start.
may_start_early() {
  if engine_has_data; then
    ls "$DEFERRED"*
  else
    run_hooks "${FORMING_CHECKS[@]}"
  fi
}

# shellcheck disable=SC2181
take_head_start() {
  attempt may_start_early
  if (($? == 0)); then
    touch "$STATE/head-start"
    # Its unit is ordered after this stage.
    systemctl start --no-block --job-mode=ignore-dependencies "$ENGINE_UNIT"
  fi
}

INSTALL_PACKAGES=install_or_defer
# After a power cut, the install stage's own repair would empty the cache, and need the mirror.
BEFORE_INSTALL+=(install_deferred)
BEFORE_STORAGE+=(take_head_start install_deferred)
