//! A virtual machine with the real ZFS, and a data disk that a real iSCSI target serves.

use super::{AGENT_IP, SERVER_IP, agent, notes, wait_prepared};
use cozybake_lab::{Background, Guest, Hardware, Image, LAB_IP, Lab, Recipe};

const TARGET: &str = "iqn.2026-01.test.lab:data";
/// What a node tells the first server of a pool that an earlier installation left.
const FINGERPRINT: &str = "cat /var/lib/cozybake/pool-made";

pub fn image_with_zfs() -> Image {
    let debian = Image::debian12();
    let module = Recipe::new("zfs-module")
        .arg(debian.vm_root())
        .arg(debian.debs("zfs-dkms gcc"));
    let tools = debian.debs("zfsutils-linux");
    debian
        .with_debs(module.build(), "zfs-dkms")
        .with_debs(tools, "zfsutils-linux")
}

/// Serves the file `lun` on the lab's address.
fn start_target(lab: &Lab) -> Background {
    let files = Recipe::new("unpack").arg(Image::debian12().debs("tgt"));
    let settings = format!(
        "tgt={}; PATH=$tgt/usr/sbin:$PATH; export TGT_IPC_SOCKET=$PWD/tgt
        export LD_LIBRARY_PATH=$tgt/usr/lib/x86_64-linux-gnu:$tgt/lib/x86_64-linux-gnu",
        files.build().display()
    );
    let daemon = format!("{settings}; exec tgtd --foreground --iscsi portal={LAB_IP}:3260");
    let target = lab.spawn("tgtd", &daemon);
    lab.wait_until(&format!("{settings}; tgtadm --mode system --op show"));
    lab.sh(&format!(
        "{settings}; tgtadm --mode target --op new --tid 1 --targetname {TARGET}
        tgtadm --mode logicalunit --op new --tid 1 --lun 1 --backing-store $PWD/lun
        tgtadm --mode target --op bind --tid 1 --initiator-address {AGENT_IP}"
    ));
    target
}

/// The pool's name and GUID, once it is open on both disks.
#[track_caller]
fn open_pool(guest: &Guest) -> String {
    wait_prepared(guest);
    assert!(!notes(guest).contains("pool"), "{}", notes(guest));
    let disks = "zpool status -L | awk '$1 ~ /^[sv]d/ {print $1, $2}' | xargs";
    assert_eq!(guest.sh(disks), "vdb ONLINE sda ONLINE");
    guest.sh("zpool list -Ho name,guid")
}

#[test]
fn slow_a_zfs_pool_with_an_iscsi_disk_outlasts_a_reboot_and_a_rebuild() {
    let lab = Lab::new();
    lab.sh("truncate -s 512M local lun");
    let _target = start_target(&lab);
    lab.cluster(&format!(
        "distro: debian12
storage: {{backend: zfs, replicas: 1}}
nodes:
- {{name: server, role: server, ip: {SERVER_IP}}}
- name: agent
  role: agent
  ip: {AGENT_IP}
  data_disks: [virtio-disk1, '/dev/disk/by-path/ip-{LAB_IP}:3260-iscsi-{TARGET}-lun-1']"
    ));
    let hardware = Hardware {
        disks: vec![lab.path("local")],
        ..Hardware::default()
    };
    let daemons = "systemctl show -P InvocationID iscsid systemd-networkd";
    let guest = agent(&lab)
        .image(image_with_zfs())
        .vm(hardware)
        .before(&format!(
            "node='iscsiadm -m node -T {TARGET} -p {LAB_IP}'
            $node -o new; $node -o update -n node.startup -v automatic; $node --login
            {daemons} >/before"
        ))
        .start();
    guest.wait_console("host done");
    let pool = open_pool(&guest);
    assert_eq!(guest.sh(daemons), guest.sh("cat /before"));
    assert_eq!(guest.sh(FINGERPRINT), "", "a new pool is no trace");
    let name = pool.split('\t').next().unwrap();
    let volume = format!("{name}/tenant");
    guest.sh(&format!("zfs create -V 8M -o lab:mark=kept {volume}"));

    guest.reboot();
    assert_eq!(open_pool(&guest), pool);

    guest.rebuild();
    assert_eq!(open_pool(&guest), pool);
    assert_eq!(guest.sh(&format!("zfs list -Ho lab:mark {volume}")), "kept");
    let describe = format!("zfs list -Ho guid,cozybake:tag {name} | sha256sum | head -c8");
    let fingerprint = guest.sh(FINGERPRINT);
    assert_eq!(guest.sh(&describe), fingerprint);
    guest.sh(&format!("zfs set cozybake:tag=x {name}"));
    assert_ne!(guest.sh(&describe), fingerprint);
}
