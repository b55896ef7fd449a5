# iSCSI and multipath. They are started at each boot and not enabled, which would reload systemd.

start_storage_services() {
  # Never restarted: the root disk may need it.
  systemctl start iscsid
  # Without this file the RHEL family skips the unit. Disks with one path, such as the boot disk,
  # stay unclaimed.
  [[ -e /etc/multipath.conf ]] ||
    write_lines /etc/multipath.conf 'defaults {' 'find_multipaths yes' '}'
  write_lines /etc/multipath/conf.d/cozystack-drbd-blacklist.conf \
    'blacklist {' 'devnode "^drbd[0-9]+"' '}'
  if ! systemctl reload-or-restart multipathd || ! is_active multipathd; then
    note 'multipathd is not running'
  fi
}
