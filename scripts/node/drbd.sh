# DRBD built by DKMS, which signs it with a key that can be enrolled for Secure Boot.

install_drbd() {
  local enrol='mokutil --import /var/lib/shim-signed/mok/MOK.der'
  # drbd-utils brings a unit that would take devices away from LINSTOR.
  systemctl mask drbd.service
  install_addon "${DRBD_ADDON[@]}"
  load_module drbd || note "DRBD does not load yet: run $enrol, reboot and confirm at the console"
}

set_up_drbd() {
  step 'installing drbd-dkms' install_drbd
}

AFTER_INSTALL+=(set_up_drbd)
