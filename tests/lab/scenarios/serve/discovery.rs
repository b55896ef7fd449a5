//! A new rack: an unknown machine is found, and installed from its pasted entry.

use cozybake_lab::{BootDisk, Firmware, Hardware, Lab};

use super::deploy::{image, serve, settings, wait_said};
use super::{MAC, blank, dhcp, proxy_dhcp};

const LAYOUT: &str = "network:
  layout:
    ethernets: {first: {}, second: {}}
    bonds:
      bond0:
        interfaces: [first, second]
        parameters: {mode: active-backup, mii-monitor-interval: 100}
        addresses: [10.0.0.0/24]
        routes: [{to: default, via: 10.0.0.1}]
        nameservers: {addresses: [10.0.0.2]}";

/// Besides its blank disk: a SATA disk, a disk on two paths, two NVMe namespaces and a USB stick.
fn hardware(lab: &Lab) -> Hardware {
    lab.sh(
        "head -c 8M /dev/urandom >sata.disk; echo , | sfdisk sata.disk
        truncate -s 20M san.disk one.disk two.disk; truncate -s 60G stick.disk
        sha256sum {sata,san,one,two}.disk >disks.sums",
    );
    let mut hardware = Hardware {
        boot_disk: BootDisk::Blank(50),
        restarts_cold: true,
        ..blank(Firmware::Bios)
    };
    let mut add =
        |option: &str, value: &str| hardware.qemu_args.extend([option, value].map(String::from));
    add(
        "-smbios",
        "type=1,manufacturer=Acme,product=R1,serial=SN-0042",
    );
    for controller in [
        "virtio-scsi-pci,id=hba",
        "nvme,id=nvme,serial=nv-1",
        "qemu-xhci",
    ] {
        add("-device", controller);
    }
    let san = "scsi-hd,bus=hba.0,serial=SAN-1,wwn=0x5000c500a1b2c3d4,share-rw=on";
    for (index, (file, device)) in [
        (
            "sata",
            "ide-hd,bus=ide.0,serial=  Sata 1,model=Samsung SSD 870 EVO 500GB",
        ),
        ("san", san),
        ("san", san),
        ("one", "nvme-ns,bus=nvme"),
        ("two", "nvme-ns,bus=nvme"),
        ("stick", "usb-storage,serial=STICK-1"),
    ]
    .into_iter()
    .enumerate()
    {
        let file = lab.path(&format!("{file}.disk"));
        add(
            "-drive",
            &format!(
                "if=none,id=d{index},format=raw,file.locking=off,file.filename={}",
                file.display()
            ),
        );
        add("-device", &format!("{device},drive=d{index}"));
    }
    hardware
}

#[test]
fn slow_a_pasted_entry_installs_the_machine_that_was_found() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12\nprovider: metal\n{LAYOUT}\n{}",
        settings(&lab)
    ));
    serve(&lab, &format!("--discover --image {}", image().display()));
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    let machine = lab.machine("new").nic().mac(MAC).nic().no_seed();
    let guest = machine.vm(hardware(&lab)).create();
    lab.sh(&format!(
        "sha256sum {} >boot.sum",
        guest.boot_disk().display()
    ));
    guest.power_on();

    wait_said(&lab, &guest, "  - {name: ", 1);
    let said = lab.sh("tr -s ' ' <serve.log");
    for (row, times) in [
        (" Acme R1 SN-0042 1 x QEMU", 1),
        (" up virtio_net", 2),
        (" 53.7 GB - boot - blank", 1),
        (" Samsung_SSD_870_EVO_500GB Sata_1 - dos", 1),
        (" SAN-1 5000c500a1b2c3d4 blank", 1),
        // Linux ignores the ids of QEMU's namespaces.
        (" nv-1 - blank", 2),
        (" (removable) 64.4 GB QEMU_HARDDISK STICK-1 ", 1),
    ] {
        assert_eq!(said.matches(row).count(), times, "{row} in {said}");
    }
    guest.wait_console("waits to be listed");
    lab.sh("sha256sum --check boot.sum disks.sums; ! grep 'took its' serve.log");

    lab.sh("{ echo nodes:; grep '^  - {name: ' serve.log; } >>cozybake.yaml");
    wait_said(&lab, &guest, "node-123456: installed", 1);
    guest.wait_until("test -d /etc/cozybake -a $(hostname) = node-123456");
    guest.sh("ip -o address show dev bond0 | grep 10.0.0.10/24; test $(wc -w </sys/class/net/bond0/bonding/slaves) = 2");
    let id = guest.sh("cat /etc/cozybake-installation");
    guest.power_cut();
    lab.sh(&format!(
        "grep {id} cozybake.installed.json; sha256sum --check disks.sums; test $(stat -c %b stick.disk) = 0"
    ));
    assert_eq!(guest.console().matches("looking for disks").count(), 1);
}
