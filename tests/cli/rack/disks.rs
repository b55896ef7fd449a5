//! `install_disk` as a description. The disk script runs here on a stand-in for sysfs and /dev; the
//! lab runs it on the kernel's own.

use std::os::unix::fs::symlink;
use std::process::Command;

use crate::common::{Project, assert_has};
use crate::installer::on_volume;
use crate::rules::{self, judge};

const SAMSUNG: &str = "Samsung SSD 870 EVO 500GB";

fn node(distro: &str, disks: &str) -> Project {
    let nodes = format!("nodes: [{{name: s, role: server, {disks}}}]");
    rules::project(distro, "metal", &nodes)
}

struct Machine(Project);

impl Machine {
    fn link(&self, path: &str, target: &str) {
        std::fs::create_dir_all(self.0.path(path).parent().unwrap()).unwrap();
        symlink(self.0.path(target), self.0.path(path)).unwrap();
    }

    /// `place` is below /sys/devices.
    fn add(&self, place: &str, bytes: u64, attributes: &[(&str, &str)]) {
        let name = place.rsplit('/').next().unwrap();
        let folder = format!("sys/devices/{place}");
        self.0.write(&format!("dev/{name}"), "");
        self.0
            .write(&format!("{folder}/size"), format!("{}\n", bytes / 512));
        for (file, text) in attributes {
            self.0.write(&format!("{folder}/{file}"), text);
        }
        self.link(&format!("sys/class/block/{name}"), &folder);
        if !attributes.iter().any(|(file, _)| *file == "partition") {
            self.link(&format!("sys/block/{name}"), &folder);
        }
    }

    fn add_scsi(&self, place: &str, bytes: u64, [model, serial, wwid]: [&str; 3]) {
        let (model, page) = (
            format!("{model:16.16}\n"),
            format!("\0\x01\0A  {serial:>18}"),
        );
        let files = [
            ("device/model", model.as_str()),
            ("device/vpd_pg80", &page),
            ("device/wwid", &format!("{wwid}\n")),
        ];
        self.add(place, bytes, &files);
    }

    fn new() -> Self {
        let machine = Self(Project::empty());
        let sata = [SAMSUNG, "S6PXNM0T1", "naa.5002538f4230a1b2"];
        machine.add_scsi("ata1/sda", 500_107_862_016, sata);
        let padded = format!("{SAMSUNG:40}");
        let swapped = padded
            .as_bytes()
            .chunks(2)
            .flat_map(|pair| [pair[1], pair[0]]);
        let page: Vec<_> = [0; 114].into_iter().chain(swapped).collect();
        machine
            .0
            .write("sys/devices/ata1/sda/device/vpd_pg89", page);
        machine.add("ata1/sda/sda1", 1 << 30, &[("partition", "1")]);
        for path in ["fc1/sdb", "fc2/sdc"] {
            let lun = [
                "LUN C-Mode",
                "80A/x+1",
                "naa.600a098038303053453f463045727a41",
            ];
            machine.add_scsi(path, 2 << 40, lun);
        }
        machine.add_scsi(
            "usb1/1-1/sdd",
            32_000_000_000,
            ["Samsung Flash", "STICK1", ""],
        );
        machine.add_scsi("usb1/1-2/sde", 0, ["Virtual Floppy", "BMC", ""]);
        machine.add_scsi("ata2/sr0", 1 << 30, ["Virtual CD", "BMC", ""]);
        machine.add(
            "virtio1/vda",
            1 << 30,
            &[("device/vendor", ""), ("serial", "iso")],
        );
        machine.0.write("dev/vda", "TYPE=iso9660\n");
        for (name, bytes, wwid, hidden) in [
            ("nvme0n1", 960_197_124_096, "eui.0025385b71b07e2f\n", "0"),
            ("nvme0c0n1", 960_197_124_096, "", "1"),
            (
                "nvme0n2",
                1_920_383_410_176,
                "uuid.0a1b2c3d-0000-4000-8000-00000000beef\n",
                "0",
            ),
        ] {
            let files = [
                ("device/model", "SAMSUNG MZQL21T9HCJR-00A07              \n"),
                ("device/serial", "s64gne0r        \n"),
                ("wwid", wwid),
                ("hidden", hidden),
            ];
            machine.add(&format!("nvme/{name}"), bytes, &files);
        }
        machine.add("virtual/loop0", 1 << 30, &[]);
        machine.link("dev/disk/by-id/ata-one-part1", "dev/sda1");
        machine
    }

    fn start_multipath(&self) {
        let files = [("dm/uuid", "mpath-3600a"), ("dm/name", "mpatha\n")];
        self.add("virtual/dm-0", 2 << 40, &files);
        self.link("dev/mapper/mpatha", "dev/dm-0");
        for path in ["sdb", "sdc"] {
            self.link(&format!("sys/block/{path}/holders/dm-0"), "sys/block/dm-0");
            self.link(
                &format!("sys/block/dm-0/slaves/{path}"),
                &format!("sys/block/{path}"),
            );
        }
    }

    /// The disk that the script would take to the guard, or else what it says.
    fn pick(&self, disks: &str) -> String {
        let project = node("rocky10", disks);
        project.ok("iso --installer -o a.iso");
        let answers = on_volume(&project, "ks.cfg");
        let script =
            &answers[answers.find("#!/bin/sh").unwrap()..answers.find("\nguard=").unwrap()];
        let root = self
            .0
            .path("")
            .canonicalize()
            .unwrap()
            .display()
            .to_string();
        let mut script = script.replace("[ -b ", "[ -e ");
        for folder in ["/sys/", "/dev/", "/run/"] {
            script = script.replace(folder, &format!("{root}{folder}"));
        }
        let fakes = r#"sleep() { :; }; udevadm() { :; }; seq() { echo 1; }; blkid() { cat "$4"; }"#;
        let script = script.replace(&format!("{root}/dev/null"), "/dev/null");
        let script = format!("{fakes}\n{script}\necho \"$wanted\"");
        let output = Command::new("sh").args(["-c", &script]).output().unwrap();
        let said = if output.status.success() {
            output.stdout
        } else {
            output.stderr
        };
        String::from_utf8(said).unwrap().trim().replace(&root, "")
    }

    /// Each line is `KEYS => DISK`, or `KEYS => WORDS` of a refusal.
    #[track_caller]
    fn assert_picks(&self, table: &str) {
        for line in table.lines() {
            let (keys, expected) = line.trim().split_once(" => ").unwrap();
            let said = self.pick(&format!("install_disk: {keys}"));
            if expected.contains(' ') {
                assert_has(&said, &["nothing is installed", expected]);
            } else {
                assert_eq!(said, expected, "{keys}");
            }
        }
    }
}

#[test]
fn exactly_one_disk_must_fit() {
    Machine::new().assert_picks(
        "{max_size: 500G} => /dev/sda
         {min_size: 0.96 TB, max_size: 960gb} => /dev/nvme0n1
         {min_size: 2Ti} => /dev/sdb
         {min_size: 500Gi, max_size: 900G} => no disk has min_size 500Gi and max_size 900G
         {model: 'samsung ssd 870 evo 500gb'} => /dev/sda
         {model: 'SAMSUNG*'} => /dev/nvme0n1 /dev/nvme0n2 /dev/sda each have model SAMSUNG*
         {model: 'SAMSUNG*', max_size: 500G} => /dev/sda
         {model: 'LUN C.Mode'} => no disk has
         {serial: s6pxnm0t1} => /dev/sda
         {serial: '80A/x+1'} => /dev/sdb
         {serial: S64GNE0R} => /dev/nvme0n1 /dev/nvme0n2 each have
         {wwn: '0x50:02:53:8F:42:30:A1:B2'} => /dev/sda
         {wwn: 3600a098038303053453f463045727a41} => /dev/sdb
         {wwn: nvme-eui.0025385b71b07e2f} => /dev/nvme0n1
         {wwn: uuid.0a1b2c3d-0000-4000-8000-00000000beef} => /dev/nvme0n2",
    );
}

#[test]
fn sticks_and_media_fit_only_by_their_own_number_and_a_refusal_lists_each_disk_once() {
    let machine = Machine::new();
    machine.assert_picks("{serial: STICK1} => /dev/sdd\n{serial: BMC} => no disk has");
    let said = machine.pick("install_disk: {max_size: 100G}");
    let listed: Vec<_> = said.lines().filter(|line| line.contains(" GB")).collect();
    assert_eq!(
        listed,
        [
            "/dev/nvme0n1: 960.2 GB, model SAMSUNG_MZQL21T9HCJR-00A07, serial s64gne0r, wwn 0025385b71b07e2f",
            "/dev/nvme0n2: 1920.4 GB, model SAMSUNG_MZQL21T9HCJR-00A07, serial s64gne0r, wwn 0a1b2c3d00004000800000000000beef",
            "/dev/sda: 500.1 GB, model Samsung_SSD_870_EVO_500GB, serial S6PXNM0T1, wwn 5002538f4230a1b2",
            "/dev/sdb: 2199.0 GB, model LUN_C-Mode, serial 80A_x_1, wwn 600a098038303053453f463045727a41",
            "/dev/sdd: 32.0 GB, model Samsung_Flash, serial STICK1, wwn - (usb: fits only by serial or wwn)",
            "/dev/vda: 1.1 GB, model -, serial iso, wwn - (medium: fits only by serial or wwn)",
        ]
    );
}

#[test]
fn a_data_disk_is_never_chosen_under_any_of_its_names() {
    let machine = Machine::new();
    machine.assert_picks(
        "{max_size: 500G}, data_disks: [/dev/sda] => is one of the data disks
         {max_size: 500G}, data_disks: [ata-one-part1] => is one of the data disks
         {min_size: 2T}, data_disks: [/dev/sdc] => is one of the data disks
         {max_size: 500G}, data_disks: [ata-gone] => may be that data disk
         {serial: S6PXNM0T1}, data_disks: [ata-gone] => /dev/sda
         {max_size: 1T, model: '*MZQL*'}, data_disks: [/dev/nvme0n2] => /dev/nvme0n1
         /dev/sda, data_disks: [ata-one-part1] => is one of the data disks
         /dev/sdb, data_disks: [/dev/sdc] => is one of the data disks
         /dev/sdb, data_disks: [ata-gone, /dev/sda] => /dev/sdb",
    );
    machine.start_multipath();
    machine.assert_picks(
        "{min_size: 2T} => /dev/mapper/mpatha
         {min_size: 2T}, data_disks: [/dev/sdc] => is one of the data disks
         /dev/sdb, data_disks: [/dev/mapper/mpatha] => is one of the data disks",
    );
}

#[test]
fn two_disks_that_share_a_wwn_are_two() {
    let machine = Machine::new();
    let twin = [SAMSUNG, "S6PXNM0T2", "naa.5002538f4230a1b2"];
    machine.add_scsi("ata3/sdf", 500_107_862_016, twin);
    machine.assert_picks("{max_size: 500G} => /dev/sda /dev/sdf each have");
}

#[test]
fn a_description_that_cannot_work_is_a_finding() {
    judge(
        |keys| node("debian13", &format!("install_disk: {keys}")),
        "{} => error: says nothing of the disk
         {size: 1G} => error: unknown key
         [/dev/sda] => error: a disk's name, or a description
         {max_size: 500} => error: not a disk's size
         {max_size: -5G} => error: not a disk's size
         {min_size: 2T, max_size: 500G} => error: no disk has at least 2T
         {model: 'MZ[12]*'} => error: not a disk's model
         {serial: 'S6*'} => error: not a serial number
         {serial: '-'} => error: not a serial number
         {wwn: 0x5000c5} => error: not a WWN
         {wwn: naa.5000c500a1b2c3d4}, data_disks: [wwn-0x5000c500a1b2c3d4-part2] => error: also the `install_disk`
         {serial: 00123456}, data_disks: [/dev/vda] => ok",
    );
}
