extends: families/linux
title: Fedora CoreOS
format: ignition
network: keyfiles
os_id: fedora
scripts: [rpm, layered, ostree]
# Most are in the image already. So is an NFS client, under a name that conflicts with nfs-utils.
packages: [iscsi-initiator-utils, device-mapper-multipath, lvm2, device-mapper-persistent-data, iptables-nft]
modules: [br_netfilter, geneve, openvswitch, nf_tables]
optional_modules: [overlay, dm_multipath, ip_tables, iptable_nat]
ca_trust: {dir: /etc/pki/ca-trust/source/anchors, update: [update-ca-trust]}
selinux:
  packages: [k3s-selinux]
  repositories: [{name: k3s, url: "https://rpm.rancher.io/k3s/stable/common/coreos/noarch", key: "https://rpm.rancher.io/public.key"}]
drbd_loader: none
ignition:
  user: core
  medium: live-iso
  writable: [/etc, /var, /usr/local, /opt, /home, /root, /srv, /mnt]
  files:
    # Zincati has no mode that updates without rebooting.
    /etc/zincati/config.d/90-cozybake.toml: "[updates]\nenabled = false\n"
tested:
  level: stand-ins
  detail: Ignition applied the output to a Debian tree with a stand-in for rpm-ostree; Fedora CoreOS itself was not booted
limits:
  - Fedora CoreOS has no kernel headers, and its kernels outrun DRBD, so these nodes have only local volumes
  - Automatic updates are off; run `rpm-ostree upgrade` and reboot one node at a time
