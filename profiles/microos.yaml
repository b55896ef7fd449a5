extends: families/linux
title: openSUSE MicroOS
format: ignition
network: keyfiles
os_id: opensuse-microos
scripts: [rpm, layered, transactional]
packages: [nfs-client, open-iscsi, multipath-tools, lvm2, thin-provisioning-tools, iptables, curl, tar, gzip]
ca_trust: {dir: /etc/pki/trust/anchors, update: [update-ca-certificates]}
selinux:
  packages: [k3s-selinux]
  repositories: [{name: k3s, url: "https://rpm.rancher.io/k3s/stable/common/microos/noarch", key: "https://rpm.rancher.io/public.key"}]
drbd_loader: none
ignition:
  user: root
  medium: volume
  writable: [/etc, /var, /root]
  mounted_late: [/usr/local, /opt, /home, /srv]
  files:
    # Updates are still staged, and take effect when the admin or kured reboots.
    /etc/transactional-update.conf: "REBOOT_METHOD=none\n"
tested:
  level: stand-ins
  detail: Ignition applied the output to a Debian tree with a stand-in for transactional-update; MicroOS itself was not booted
limits:
  - Piraeus has no DRBD loader for MicroOS, so these nodes have only local volumes
