//! Virtual machines whose root is a logical volume on a device-mapper disk, which the usual LVM
//! filter would hide.

use super::kernel::assert_host_is_ready;
use super::{agent, lab_with, wait_prepared};
use cozybake_lab::{Firmware, Guest, Hardware, Image, Lab};

/// Does an installer's work: moves the system to LVM on `$disk` and boots it, before cozybake's
/// units have started. The old root stays as the boot partition. `$early` names the files that the
/// initramfs needs.
const MOVE_ROOT: &str = r#"
vgcreate system "$disk"; lvcreate -y -L 16M -n swap system; lvcreate -y -l 100%FREE -n root system
mkswap /dev/system/swap; mkfs.ext4 -q -E nodiscard /dev/system/root; mount /dev/system/root /mnt
printf '%s\n' '/dev/system/root / ext4' '/dev/system/swap none swap' >/etc/fstab
rm -r /opt/lab; cp -ax /. /mnt
cd /; find $early | cpio -o -H newc >/early.cpio
sed -i "s|root=LABEL=root|root=/dev/mapper/system-root $arguments|; s|^initrd.*|& /early.cpio|" /boot/grub/grub.cfg
umount /mnt; reboot -f"#;

/// What the next `update-initramfs` would carry into the initramfs, without its minutes of emulated
/// work.
const PUT_FILTER_IN_INITRAMFS: &str = "mount LABEL=root /mnt; cd /
    find etc/lvm/*.conf etc/multipath* | cpio -o -H newc -A -F /mnt/early.cpio; umount /mnt";

fn start_on_new_root(lab: &Lab, packages: &str, hardware: Hardware, make_disk: &str) -> Guest {
    let image = Image::debian12().with(packages);
    let guest = agent(lab)
        .image(image)
        .vm(hardware)
        .before(make_disk)
        .before(MOVE_ROOT)
        .start();
    // The console costs the guest nothing while it copies.
    guest.wait_console("cozybake: install running");
    assert_eq!(guest.sh("findmnt -no SOURCE /"), "/dev/mapper/system-root");
    wait_prepared(&guest);
    guest
}

/// `layers` are the kinds of device from the root down.
#[track_caller]
fn assert_root_outlasts_a_reboot(lab: &Lab, guest: &Guest, layers: &str) {
    guest.sh(PUT_FILTER_IN_INITRAMFS);
    guest.reboot();
    wait_prepared(guest);
    assert_host_is_ready(lab, guest);
    assert_eq!(
        guest.sh("lsblk --inverse --list -no TYPE $(findmnt -no SOURCE /) | xargs"),
        layers
    );
    let groups = guest.sh(r#"truncate -s 16M /tenant
        vgcreate --config 'devices/global_filter="a|.*|"' tenant $(losetup --find --show /tenant) >&2
        vgs --noheadings -o vg_name | xargs"#);
    assert_eq!(
        groups, "system",
        "the host sees its own volumes, and not a workload's"
    );
}

#[test]
fn slow_root_on_luks_is_kept_and_secure_boot_is_warned_of() {
    let lab = lab_with("distro: debian12");
    lab.sh("truncate -s 3G luks");
    let hardware = Hardware {
        firmware: Firmware::SecureBoot,
        disks: vec![lab.path("luks")],
        ..Hardware::default()
    };
    let make_disk = "head -c 32 /dev/urandom >/key
        cryptsetup luksFormat -q --key-size 256 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /dev/vdb /key
        cryptsetup open --key-file /key /dev/vdb crypt; echo 'crypt /dev/vdb /key luks' >>/etc/crypttab
        disk=/dev/mapper/crypt early=key arguments=cryptopts=target=crypt,source=/dev/vdb,key=/key,luks";
    let guest = start_on_new_root(&lab, "cryptsetup-initramfs", hardware, make_disk);
    let console = guest.console();
    let before_packages = console.split("installing packages").next().unwrap();
    assert!(
        before_packages.contains("warning: Secure Boot is on")
            && before_packages.contains("GB of memory"),
        "{console}"
    );
    assert_root_outlasts_a_reboot(&lab, &guest, "lvm crypt disk");
}

#[test]
fn slow_root_on_multipath_is_kept() {
    let lab = lab_with("distro: debian12");
    lab.sh("truncate -s 3G san");
    let mut qemu_args = vec!["-device".to_owned(), "virtio-scsi-pci".into()];
    for path in ["a", "b"] {
        let drive = format!(
            "if=none,id={path},format=raw,file.locking=off,file={}",
            lab.path("san").display()
        );
        let device = format!("scsi-hd,drive={path},wwn=0x5000c50015ea71ad");
        qemu_args.extend(["-drive".into(), drive, "-device".into(), device]);
    }
    let make_disk = "disk=/dev/mapper/35000c50015ea71ad early=etc/multipath
        multipath -a /dev/sda; multipathd reconfigure; until [ -e $disk ]; do sleep 1; done";
    let hardware = Hardware {
        qemu_args,
        ..Hardware::default()
    };
    let guest = start_on_new_root(&lab, "multipath-tools-boot", hardware, make_disk);
    assert_root_outlasts_a_reboot(&lab, &guest, "lvm mpath disk disk");
}
