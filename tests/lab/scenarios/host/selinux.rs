//! A virtual machine laid out as Rocky's image for OCI: XFS on LVM, with SELinux enforcing. The
//! policy is Debian's, in which the recipe `lvm-disk` makes three domains permissive. The engine's
//! own policy is a stand-in.

use super::{agent_with_profile, lab_with, notes, wait_prepared};
use cozybake_lab::{BootDisk, Guest, Hardware, Image, Recipe, apt_repository};

const PACKAGES: &str = "selinux-policy-default xfsprogs cloud-guest-utils";
const PROFILE: &str = "extends: debian12\nselinux: {packages: [k3s-selinux]}";
const LABEL: &str = "system_u:object_r:initrc_exec_t:s0";
const HOLD_AFTER_GROWPART: &str = r#"install <(printf '#!/bin/sh\n/usr/bin/growpart "$@"; touch /run/held; sleep infinity\n') /usr/local/sbin/growpart"#;

/// The free extents, and those of the volume `other`.
fn spared_extents(guest: &Guest) -> String {
    guest.sh("lvs --noheadings -o vg_free_count,seg_size_pe system/other | xargs")
}

#[test]
fn slow_a_root_on_lvm_grows_across_a_power_cut_with_selinux_enforcing() {
    let lab = lab_with("distro: debian12");
    let debian = Image::debian12();
    let image = debian.clone().with_debs(debian.debs(PACKAGES), PACKAGES);
    let policy = Recipe::new("empty-debs").arg("k3s-selinux=1.6").build();
    lab.publish("policy", &apt_repository(policy));
    lab.sh(&format!(
        "qemu-img create -f qcow2 -F qcow2 -b {} disk 60G",
        image.lvm_disk().display()
    ));
    let root = image.vm_root().display().to_string();
    let arguments = "root=/dev/mapper/system-root rw console=ttyS0 net.ifnames=0 mitigations=off quiet \
        security=selinux enforcing=1";
    let hardware = Hardware {
        boot_disk: BootDisk::File(lab.path("disk")),
        qemu_args: vec![
            "-kernel".into(),
            format!("{root}/vmlinuz"),
            "-initrd".into(),
            format!("{root}/initrd.img"),
            "-append".into(),
            arguments.into(),
        ],
        ..Hardware::default()
    };
    let guest = agent_with_profile(&lab, "debian12", PROFILE)
        .vm(hardware)
        .before(&format!(
            "echo 'deb {}/policy ./' >/etc/apt/sources.list
            echo '/usr/local/bin/k3s -- {LABEL}' >/etc/selinux/default/contexts/files/file_contexts.local",
            lab.mirror().url()
        ))
        .before(HOLD_AFTER_GROWPART)
        .start();

    guest.wait_console("growing the root volume");
    guest.wait_until("test -e /run/held; rm -f /usr/local/sbin/growpart; sync /usr/local/sbin");
    guest.power_cut();
    guest.power_on();
    guest.wait_console("host done");
    wait_prepared(&guest);

    assert_eq!(guest.sh("getenforce"), "Enforcing");
    assert_eq!(guest.sh("df -BG --output=size / | tail -n1 | xargs"), "60G");
    // The image has 999 extents, of which the root had 768.
    assert_eq!(spared_extents(&guest), "215 16");
    let notes = notes(&guest);
    assert!(
        !notes.contains("disk") && !notes.contains("root"),
        "{notes}"
    );
    assert_eq!(
        guest.sh("dpkg --status k3s-selinux >&2; stat -c %C /usr/local/bin/k3s"),
        LABEL
    );
    guest.sh("pidof iscsid multipathd; iptables -C FORWARD -s 10.42.0.0/16 -j ACCEPT");
    assert_eq!(
        guest.wait_stage("k3s", "waiting")["step"],
        "looking for the cluster"
    );
}
