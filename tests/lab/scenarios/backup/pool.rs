//! A lone server and its data disk.

use super::{Engine, make_object, object, restoring_file, take_snapshot};
use crate::cluster::wait_saying;
use crate::forming::start_with_stand_in_disk;
use crate::host::zfs::image_with_zfs;
use cozybake_lab::{Guest, Hardware, Image, Kubeadm, Lab, Machine};

/// The platform's pods would only cost time.
const NO_PLATFORM: &str = "systemctl mask cozybake@platform";

fn lone_server(lab: &Lab, engine: &Engine, disk: &str, more: &str) {
    let node = format!("{{name: s1, role: server, ip: 10.0.0.10, data_disks: [{disk}]}}");
    engine.cluster(lab, &format!("nodes: [{node}]\n{more}"));
    lab.sh("cozybake kubeconfig -o kubeconfig; truncate -s 512M data");
}

fn virtual_machine<'a>(lab: &'a Lab, image: &Image) -> Machine<'a> {
    let hardware = Hardware {
        disks: vec![lab.path("data")],
        qemu_args: vec!["-smp".into(), "2".into()],
        ..Hardware::default()
    };
    let machine = lab.machine("s1").image(image.clone()).vm(hardware);
    machine.ip("10.0.0.10").before(NO_PLATFORM)
}

/// Returns the restored server, and the folder of the pool's devices.
fn comes_back_from_real_pool(lab: &Lab, backend: &str, image: &Image) -> (Guest, String) {
    let storage = format!("storage: {{backend: {backend}}}");
    lone_server(lab, &Engine(None), "virtio-disk1", &storage);
    let server = virtual_machine(lab, image).start();
    server.wait_stage("backup", "done");
    let pool = server.sh(". /etc/cozybake/node.env; echo $POOL");
    let (devices, make_volume) = match backend {
        "lvm" => (
            format!("/dev/{pool}"),
            format!("lvcreate -V 1G -n tenant {pool}/thin"),
        ),
        _ => (
            format!("/dev/zvol/{pool}"),
            format!("zfs create -sV 1G {pool}/tenant; zvol_wait"),
        ),
    };
    server.sh(&format!("{make_volume}; echo kept >{devices}/tenant; sync"));
    let kept = make_object(lab, "kept");
    take_snapshot(&server);
    let name = server.wait_until(&format!("ls {devices} | grep etcd- | tail -n1"));
    server.sh(&format!("[[ $(head -c8 {devices}/{name}) == Salted__ ]]"));
    server.power_cut();

    let server = virtual_machine(lab, image)
        .user_data(restoring_file(lab, &name))
        .start();
    server.wait_stage("backup", "done");
    assert_eq!(object(lab, "10.0.0.10", "kept"), kept);
    assert_eq!(server.sh(&format!("head -c4 {devices}/tenant")), "kept");
    server.wait_until(&format!(
        "test -b {devices}/{name}-again -a ! -e {devices}/{name}"
    ));
    (server, devices)
}

#[test]
fn slow_k3s_comes_back_from_lvm_and_outlasts_a_full_and_a_dead_pool() {
    let lab = Lab::new();
    let (server, devices) = comes_back_from_real_pool(&lab, "lvm", &Image::debian12());
    // As in every pool that cozybake has made, the thin pool has all the room.
    assert_eq!(server.sh("vgs --noheadings -o vg_free_count | xargs"), "0");
    let snapshots = format!("ls {devices} | grep etcd");
    let before = server.sh(&snapshots);
    // To the last chunk or two: this cluster's snapshot is so small that 1 MiB is room enough.
    server.sh(&format!(
        "chunks=$(lvs --noheadings --units k -o lv_size,data_percent {}/thin | awk '{{print int($1 * (1 - $2 / 100) / 64)}}')
        dd if=/dev/zero of={devices}/tenant bs=1M count=$((chunks * 64))K iflag=count_bytes oflag=direct
        systemctl restart --no-block cozybake@backup",
        devices.trim_start_matches("/dev/")
    ));
    wait_saying(&server, "backup", "retrying", "is full");
    assert_eq!(server.sh(&snapshots), before);

    server.power_cut();
    lab.sh("truncate -s 0 data; truncate -s 512M data");
    server.power_on();
    wait_saying(&server, "backup", "retrying", "does not open");
    assert_ne!(object(&lab, "10.0.0.10", "kept"), "");
}

#[test]
fn slow_k3s_comes_back_from_zfs() {
    comes_back_from_real_pool(&Lab::new(), "zfs", &image_with_zfs());
}

#[test]
fn slow_kubeadm_comes_back_from_its_data_disk() {
    let lab = Lab::new();
    comes_back_from_stand_in_disk(&lab, &Engine(Some(Kubeadm::start(&lab))));
}

#[test]
fn slow_k3s_comes_back_from_its_data_disk() {
    comes_back_from_stand_in_disk(&Lab::new(), &Engine(None));
}

/// The disk and its LVM are stand-ins here, which the scenario carries to the new machine.
fn comes_back_from_stand_in_disk(lab: &Lab, engine: &Engine) {
    lone_server(lab, engine, "/dev/vdb", "hardening: cis");
    let machine = || {
        engine
            .machine(lab, "s1")
            .ip("10.0.0.10")
            .before(NO_PLATFORM)
    };
    let server = start_with_stand_in_disk(machine());
    server.wait_stage("backup", "done");
    let kept = make_object(lab, "kept");
    take_snapshot(&server);
    let disk = server.sh("tar -C /var/lib -cz lab-lvm | base64");
    server.power_cut();

    let machine = machine().user_data(restoring_file(lab, "latest"));
    let machine = machine
        .file("/disk", disk)
        .before("base64 -d /disk | tar -C /var/lib -xz");
    let server = start_with_stand_in_disk(machine);
    server.wait_stage("backup", "done");
    assert_eq!(object(lab, "10.0.0.10", "kept"), kept);
}
