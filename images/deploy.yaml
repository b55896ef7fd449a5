# What the deploy system is made of: files of Debian's packages, as they are. A path stands for every file that starts
# with it. {arch} is amd64 or arm64.
source: https://deb.debian.org/debian
suite: trixie
# The Ed25519 key that signs the suite: Debian's release key 4158 7F7D B8C7 74BC CF13 1416 762F 67A0 B2C3 9DE4.
key: 465875397f3828f25179d00ffcced6c4f144b615b2a40a7c9ef79d161a9a5f4a
components: [main, non-free-firmware]

# It depends on the package with the signed kernel.
kernel: linux-image-{arch}
# Each brings the modules that it needs.
modules:
  - crypto/
  - drivers/ata/
  - drivers/block/
  - drivers/hv/
  - drivers/md/dm-mod.
  - drivers/message/
  - drivers/mmc/
  - drivers/net/bonding/
  - drivers/net/ethernet/
  - drivers/net/hyperv/
  - drivers/net/mdio/
  - drivers/net/phy/
  - drivers/net/usb/
  - drivers/net/virtio_net.
  - drivers/net/vmxnet3/
  - drivers/net/xen-netfront.
  - drivers/nvme/host/
  - drivers/pci/controller/
  - drivers/scsi/
  - drivers/usb/host/
  - drivers/usb/storage/
  - drivers/virtio/
  - fs/btrfs/
  - fs/efivarfs/
  - fs/ext4/
  - fs/isofs/
  - fs/nls/nls_utf8.
  - fs/xfs/
  - net/8021q/
  - net/bridge/bridge.

# Each package brings the libraries that it depends on.
files:
  attr: [usr/bin/getfattr, usr/bin/setfattr]
  busybox: [usr/bin/busybox]
  # BusyBox's own shell would run its applets in place of the programs below.
  dash: [usr/bin/dash, usr/bin/sh]
  dmsetup: [usr/sbin/dmsetup]
  efibootmgr: [usr/bin/efibootmgr]
  fdisk: [usr/sbin/sfdisk]
  libdeflate-tools: [usr/bin/libdeflate-]
  lvm2: [usr/sbin/lvm]
  udev:
    - usr/bin/udevadm
    - usr/lib/systemd/systemd-udevd
    - usr/lib/udev/ata_id
    - usr/lib/udev/scsi_id
    - usr/lib/udev/rules.d/50-udev-default.rules
    - usr/lib/udev/rules.d/60-persistent-storage.rules
    - usr/lib/udev/rules.d/75-net-description.rules
  util-linux: [usr/bin/fallocate, usr/bin/lsblk, usr/sbin/blkid, usr/sbin/blockdev]
  firmware-bnx2: [usr/lib/firmware/]
  firmware-bnx2x: [usr/lib/firmware/]
  firmware-intel-misc: [usr/lib/firmware/intel/ice/ddp/]
  firmware-misc-nonfree: [usr/lib/firmware/cxgb4/, usr/lib/firmware/tigon/]
  firmware-qlogic: [usr/lib/firmware/]
  firmware-realtek: [usr/lib/firmware/rtl_nic/]
# Only programs that are left out need these.
unused_libraries: [liblastlog2-2, libncursesw6, libpam-modules, libpam-runtime]

# What starts the kernel: a name of ours, then a package and a path in it.
loaders:
  amd64:
    shim.efi: [shim-signed, usr/lib/shim/shimx64.efi.signed]
    grub-network.efi: [grub-efi-amd64-signed, usr/lib/grub/x86_64-efi-signed/grubnetx64.efi.signed]
    grub-medium.efi: [grub-efi-amd64-signed, usr/lib/grub/x86_64-efi-signed/gcdx64.efi.signed]
    undionly.kpxe: [ipxe, usr/lib/ipxe/undionly.kpxe]
    isolinux.bin: [isolinux, usr/lib/ISOLINUX/isolinux.bin]
    isohdpfx.bin: [isolinux, usr/lib/ISOLINUX/isohdpfx.bin]
    ldlinux.c32: [syslinux-common, usr/lib/syslinux/modules/bios/ldlinux.c32]
  arm64:
    shim.efi: [shim-signed, usr/lib/shim/shimaa64.efi.signed]
    grub-network.efi: [grub-efi-arm64-signed, usr/lib/grub/arm64-efi-signed/grubnetaa64.efi.signed]
