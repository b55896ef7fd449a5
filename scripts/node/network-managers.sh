# Left to themselves, networkd and NetworkManager remove the CNI's routes and take over its links.

leave_cni_alone() {
  local links='cilium_* lxc* ovn* ovs-* br-int genev_sys_* mirror0 *_h' priority
  [[ -e $DATA/network-ready ]] && return

  # Its routing rules hide the node's own pods.
  if systemctl -q is-enabled nm-cloud-setup 2>/dev/null; then
    systemctl disable --now nm-cloud-setup.{timer,service}
    for priority in $(ip rule | grep -oE '^30[2-5][0-9]{2}'); do
      ip rule del pref "$priority"
    done
  fi

  write_lines /etc/NetworkManager/conf.d/cozystack.conf \
    '[keyfile]' "unmanaged-devices+=interface-name:${links// /;interface-name:}"
  write_lines /etc/systemd/networkd.conf.d/cozystack.conf \
    '[Network]' ManageForeignRoutes=no ManageForeignRoutingPolicyRules=no
  write_lines /etc/systemd/network/05-cozystack.network \
    '[Match]' "Name=$links" '[Link]' Unmanaged=yes
  if is_active NetworkManager; then
    systemctl reload NetworkManager
  fi
  if is_active systemd-networkd; then
    # Only a restart reads networkd.conf, but it drops the addresses that an iSCSI root needs.
    if grep -qs . /sys/class/iscsi_session/*/state; then
      networkctl reload
    else
      systemctl restart systemd-networkd
    fi
  fi
  touch "$DATA/network-ready"
}
