extends: families/linux
scripts: [packages, rpm, zypper, suse-kernel]
packages: [nfs-client, open-iscsi, multipath-tools, lvm2, thin-provisioning-tools, iptables, apparmor-parser, curl, tar, gzip]
kernel_packages: ["{flavour}-devel-{kernel}"]
ca_trust: {dir: /etc/pki/trust/anchors, update: [update-ca-certificates]}
selinux:
  packages: [k3s-selinux]
  repositories: [{name: k3s, url: "https://rpm.rancher.io/k3s/stable/common/microos/noarch", key: "https://rpm.rancher.io/public.key"}]
zfs:
  auto: true
  packages: [zfs]
  repositories: [{name: filesystems, url: "https://download.opensuse.org/repositories/filesystems/{version}"}]
drbd_loader: none
limits: ["Piraeus has no DRBD loader for SUSE, so these nodes have only local volumes"]
