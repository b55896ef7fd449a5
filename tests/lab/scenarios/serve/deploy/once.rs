//! What is written, when, and what is refused. The image is a stand-in.

use cozybake_lab::{BootDisk, Firmware, Guest, Hardware, Lab};

use super::{blank, cozybake, dhcp, proxy_dhcp, serve, settings, small_image, wait_said};

const MAC: &str = "52:54:00:12:34:56";

fn cluster(lab: &Lab, disk: &str) {
    lab.cluster(&format!(
        "distro: debian12
provider: metal
nodes: [{{name: one, role: server, ip: 10.0.0.10, mac: '{MAC}', install_disk: {disk}}}]
{}",
        settings(lab)
    ));
    small_image(lab, "image.raw", "debian");
}

fn start(lab: &Lab, hardware: Hardware) -> Guest {
    let hardware = Hardware {
        memory_mib: 1024,
        ..hardware
    };
    let machine = lab.machine("one").nic().mac(MAC).no_seed();
    machine.vm(hardware).start()
}

/// A file of the partition that starts at this MiB.
fn read(lab: &Lab, mib: u32, request: &str) -> String {
    lab.sh(&format!(
        "debugfs -R '{request}' 'used?offset={}'",
        mib << 20
    ))
}

#[test]
fn slow_a_used_disk_is_installed_once_and_again_on_one_order() {
    let lab = Lab::new();
    cluster(&lab, "virtio-disk1");
    // Where the image has zeros, the disk has none.
    lab.sh("head -c 300M /dev/zero | tr '\\0' x >used");
    let server = serve(&lab, "--image image.raw");
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    let hardware = Hardware {
        disks: vec![lab.path("used")],
        ..blank(Firmware::Bios)
    };

    // A piece that changes after `serve` has checked it.
    lab.sh("folder=$(readlink /proc/$(cat pid)/fd/* | grep /images/)
        ls -S $folder/* | sed -n 1p >piece; cp $(cat piece) whole; truncate -s -1 $(cat piece)");
    let guest = start(&lab, hardware);
    let wrong = "one: stopped; not installed, since a piece of the image has the wrong checksum";
    wait_said(&lab, &guest, wrong, 1);
    guest.wait_console("has the wrong checksum");
    guest.power_cut();
    lab.sh("cmp -n 4096 used /dev/zero; cp whole $(cat piece)");

    server.stop();
    let server = serve(&lab, "--image image.raw");
    guest.power_on();
    wait_said(&lab, &guest, "one: sent to its disk", 1);
    guest.power_cut();
    lab.sh("sfdisk --verify used 2>&1 | grep 'No errors'; test -z \"$(sfdisk --dump used 2>&1 >/dev/null)\"
        for mib in 2 32; do e2fsck -fn \"used?offset=$((mib << 20))\"; done
        test $(head -c 255M used | tr -dc x | wc -c) -lt 200000");
    let seed = "/lib/cloud/seed/nocloud/user-data";
    assert_eq!(
        read(&lab, 2, &format!("cat {seed}")),
        lab.sh("cozybake render")
    );
    let inode = read(&lab, 2, &format!("stat {seed}"));
    assert!(
        inode.contains("0600") && inode.contains("var_lib_t"),
        "{inode}"
    );
    let id = read(&lab, 32, "cat /etc/cozybake-installation");

    server.stop();
    lab.sh("sha256sum used >used.sum; rm cozybake.installed.json");
    let server = serve(&lab, "--image image.raw");
    guest.power_on();
    wait_said(&lab, &guest, &format!("--reinstall one={id}"), 1);
    guest.power_cut();
    lab.sh("sha256sum -c used.sum");

    lab.sh(&format!("cozybake serve --reinstall one={id}"));
    guest.power_on();
    wait_said(&lab, &guest, "one: installed", 1);
    guest.power_cut();
    let new_id = read(&lab, 32, "cat /etc/cozybake-installation");
    assert_ne!(new_id, id);

    // The same order, to a server that does not know that it is spent.
    server.stop();
    lab.sh("sha256sum used >used.sum; rm cozybake.installed.json");
    serve(&lab, &format!("--image image.raw --reinstall one={id}"));
    guest.power_on();
    wait_said(&lab, &guest, &format!("--reinstall one={new_id}"), 1);
    guest.power_cut();
    lab.sh("sha256sum -c used.sum");
}

#[test]
fn slow_the_medium_boots_in_every_way_and_refuses_what_would_not_run() {
    let lab = Lab::new();
    cluster(&lab, "{max_size: 400M, min_size: 290M}");
    small_image(&lab, "other.raw", "ubuntu");
    let drive = "-device ide-cd,drive=medium,bootindex=0";
    let stick = "-device qemu-xhci -device usb-storage,drive=medium,bootindex=0,removable=on";
    let large_sectors = "virtio-blk-pci,logical_block_size=4096,physical_block_size=4096";
    for (firmware, image, medium, disk, reason) in [
        (
            Firmware::Bios,
            "image.raw",
            drive,
            large_sectors,
            "nothing is written, since /dev/vdb has sectors of 4096 bytes, and the image is made for 512",
        ),
        (
            Firmware::Bios,
            "other.raw",
            stick,
            "virtio-blk-pci",
            "not installed, since the image holds ubuntu 12, and the node runs Debian 12",
        ),
        (
            Firmware::SecureBoot,
            "image.raw",
            stick,
            "nvme,serial=one",
            "not installed, since the image lacks the driver nvme",
        ),
    ] {
        lab.sh(&format!(
            "{} iso --installer --image {image} -o n.iso; rm -f disk; truncate -s 300M disk",
            cozybake()
        ));
        let [iso, file] = ["n.iso", "disk"].map(|name| lab.path(name).display().to_string());
        let args = format!(
            "-drive if=none,id=medium,format=raw,readonly=on,file={iso} {medium} \
             -drive if=none,id=disk,format=raw,file={file} -device {disk},drive=disk"
        );
        let hardware = Hardware {
            firmware,
            boot_disk: BootDisk::Blank(1),
            qemu_args: args.split(' ').map(String::from).collect(),
            ..Hardware::default()
        };
        let guest = start(&lab, hardware);
        guest.wait_console("restarting in 60 s");
        guest.power_cut();
        assert!(guest.console().contains(reason), "{}", guest.console());
        let is_untouched = reason.starts_with("nothing");
        let length = if is_untouched { "300M" } else { "8K" };
        lab.sh(&format!("cmp -n {length} disk /dev/zero"));
    }
}
