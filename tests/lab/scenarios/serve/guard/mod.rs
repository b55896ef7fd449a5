//! The guard on virtual machines that boot Debian's installer from the network. The installer is
//! real up to its preseed. After that, `guest/installer` stands in for it, and for further boots.

use std::cell::Cell;
use std::fs;

use cozybake_lab::{Background, BootDisk, Firmware, Guest, Hardware, Image, Lab, Recipe, lab_file};

use super::{CONSOLE, INSTALLER, MAC, URL, blank, dhcp, proxy_dhcp};

/// The functions of `disks.sh`, each with the guard's verdict.
const DISKS: [(&str, &str); 16] = [
    ("blank", "free"),
    ("by_the_release", "node"),
    ("dirty_ext4", "node"),
    ("dirty_xfs", "node"),
    ("dirty_btrfs", "node"),
    ("lvm_root", "node"),
    ("ostree", "node"),
    ("new_coreos", "node"),
    ("new_flatcar", "node"),
    ("dirty_half_ext4", "free"),
    ("dirty_half_xfs", "free"),
    ("half_flatcar", "free"),
    ("other_system", "free"),
    ("encrypted", "unknown"),
    ("thin_volumes", "unknown"),
    ("damaged", "unknown"),
];
const REFUSED: &str = "stand-in: reboot";
const WROTE: &str = "stand-in: wrote the disk";

fn by_id(disk: &str) -> String {
    let index = DISKS.iter().position(|(name, _)| *name == disk).unwrap();
    format!("/dev/disk/by-id/virtio-disk{}", index + 1)
}

fn cluster(lab: &Lab, distro: &str, disk: &str) {
    let root = Image::debian12().vm_root();
    let initrd = Recipe::new("installer-initrd")
        .arg(format!("{INSTALLER}/initrd.gz"))
        .arg(&root)
        .source(lab_file("guest/installer"))
        .build();
    let (kernel, initrd) = (root.join("vmlinuz"), initrd.join("initrd.gz"));
    let mut files = format!("kernel: {}, initrd: {}", kernel.display(), initrd.display());
    if distro == "fcos" {
        files += &format!(", image: {}", kernel.display());
    }
    lab.cluster(&format!(
        "distro: {distro}
nodes:
  - {{name: s1, role: server, ip: 10.0.0.10}}
  - {{name: metal, role: agent, ip: 10.0.0.20, mac: '{MAC}', install_disk: {disk}}}
installers: {{{distro}: {{{files}, source: '{}/none', kernel_args: [{CONSOLE}]}}}}",
        lab.mirror().url()
    ));
}

/// Returns the folder of the answers.
fn export(lab: &Lab, order: &str) -> String {
    lab.sh(&format!(
        "rm -rf out; cozybake serve --export out --url http://10.0.0.1 {order}; echo out/node/metal/*"
    ))
}

fn serve(lab: &Lab, more: &str) -> Background {
    let command = format!("exec cozybake serve --listen 10.0.0.1:8080 {more}");
    let server = lab.spawn("serve", &command);
    lab.wait_until("grep ^serving serve.log");
    server
}

/// The URL of the answers, if `serve` offers the installer.
fn offered(lab: &Lab, mac: &str) -> Option<String> {
    let script = lab.sh(&format!("curl -f {URL}/machine/{mac}.ipxe"));
    let (_, rest) = script.split_once(" url=")?;
    Some(rest.split_once("/preseed.cfg")?.0.into())
}

/// A script that prints `DISK VERDICT [ID WHY]` for each disk, given the guard in /tmp/guard.
fn ask_about_every_disk(shell: &str) -> String {
    let ask = |(disk, _)| {
        let path = by_id(disk);
        format!("echo {disk} $({shell} /tmp/guard {path} 2>&1 && echo free)\n")
    };
    DISKS.map(ask).concat()
}

#[track_caller]
fn assert_verdicts(said: &str) {
    let verdicts: Vec<_> = said
        .lines()
        .map(|line| line.split(' ').take(2).collect::<Vec<_>>())
        .collect();
    let expected = DISKS.map(|(disk, verdict)| vec![disk, verdict]);
    assert_eq!(verdicts, expected, "{said}");
}

/// The id in the order that a refusal prints.
#[track_caller]
fn kept(said: &str) -> String {
    assert!(said.contains(REFUSED) && !said.contains(WROTE), "{said}");
    let (_, order) = said.split_once("--reinstall ").unwrap();
    order.split_once('=').unwrap().1[..12].into()
}

#[track_caller]
fn assert_wrote(said: &str) {
    assert!(said.contains(WROTE), "{said}");
}

/// A machine that runs the installer.
struct Installer<'a> {
    lab: &'a Lab,
    guest: &'a Guest,
    jobs: Cell<u32>,
}

impl<'a> Installer<'a> {
    /// `serve` must be running.
    fn boot(lab: &'a Lab, guest: &'a Guest) -> Self {
        dhcp(lab, "");
        proxy_dhcp(lab);
        guest.power_on();
        let jobs = Cell::new(0);
        Self { lab, guest, jobs }
    }

    fn start(&self, script: &str) -> String {
        self.jobs.set(self.jobs.get() + 1);
        let name = format!("# job {}", self.jobs.get());
        let file = self.lab.write(&name, format!("{name}\n{script}\n"));
        self.lab.publish("job", &file);
        name
    }

    #[track_caller]
    fn sh(&self, script: &str) -> String {
        let name = self.start(script);
        self.guest.wait_console(&format!("{name} ended with "));
        let console = self.guest.console().replace('\r', "");
        let (_, rest) = console.split_once(&format!("{name} began\n")).unwrap();
        let (said, status) = rest.split_once(&format!("{name} ended with ")).unwrap();
        assert!(status.starts_with('0'), "{script}\n{said}");
        said.trim().into()
    }

    #[track_caller]
    fn boot_from_serve(&self, mac: &str, more: &str) -> String {
        let url = offered(self.lab, mac).unwrap();
        self.sh(&format!("install-system {url} {more}"))
    }

    fn publish(&self, folder: &str) -> String {
        self.lab.publish("answers", &self.lab.path(folder));
        format!("{}/answers", self.lab.mirror().url())
    }

    #[track_caller]
    fn boot_from(&self, folder: &str) -> String {
        self.sh(&format!("install-system {}", self.publish(folder)))
    }
}

/// Fills the disks, and runs the other installers' scripts on them. Returns the verdicts.
fn as_a_node(lab: &Lab, guest: &Guest) -> String {
    guest.wait_until("test -e /var/lib/cloud/instance/boot-finished -a -d /etc/cozybake");
    guest.sh("systemctl disable cozybake.target");
    let debs = Recipe::new("debs")
        .online()
        .arg("bookworm")
        .arg(Image::debian12().vm_root())
        .args(["xfsprogs", "btrfs-progs", "cryptsetup-bin"]);
    let tools = Recipe::new("unpack").arg(debs.build()).build();
    lab.sh(&format!(
        "tar -cf tools --exclude=share -C {} .",
        tools.display()
    ));
    lab.publish("tools", &lab.path("tools"));
    guest.sh(&format!(
        "curl -f {}/tools | tar -x --keep-directory-symlink --no-overwrite-dir -C /",
        lab.mirror().url()
    ));
    guest.write("/tmp/disks.sh", include_str!("disks.sh"));
    let on_disk = |disk: &str, function: &str| {
        format!(
            ". /tmp/disks.sh; disk=$(readlink -f {}); {function}\n",
            by_id(disk)
        )
    };
    guest.sh(&DISKS.map(|(disk, _)| on_disk(disk, disk)).concat());

    let mut ids = Vec::new();
    for (distro, disk) in [("flatcar", "new_flatcar"), ("fcos", "new_coreos")] {
        cluster(lab, distro, &by_id(disk));
        let finish = lab.sh(&format!(
            r#"jq -r '.storage.files[] | select(.path | endswith("/finish")).contents.source' {}/live.ign |
               /usr/bin/python3 -c 'import urllib.request as r; print(r.urlopen(input()).read().decode())'"#,
            export(lab, "")
        ));
        guest.write("/tmp/finish", finish);
        let id = guest.sh(&format!(
            "sh /tmp/finish; mount {}-part1 /mnt; cat /mnt/cozybake-installation; umount /mnt",
            by_id(disk)
        ));
        ids.push(format!("{disk} node {id}"));
    }

    cluster(lab, "rocky10", "virtio-boot");
    let kickstart = format!("{}/ks.cfg", export(lab, ""));
    let part = |range: &str| lab.sh(&format!("sed -n '{range}p' {kickstart} | sed '1d;$d'"));
    guest.write("/tmp/finish", part("/^%post/,/^%end/"));
    guest.write("/tmp/guard", part("/<<.END-OF-GUARD/,/^END-OF-GUARD/"));
    guest.sh("systemctl disable cloud-init-local cloud-final
         bash --posix /tmp/finish
         for unit in cloud-init-local cloud-final; do systemctl is-enabled $unit; done");
    let verdicts = guest.sh(&ask_about_every_disk("bash --posix"));
    assert_verdicts(&verdicts);
    assert!(ids.iter().all(|id| verdicts.contains(id)), "{ids:?}");

    guest.sh("fsfreeze --freeze /; fsfreeze --unfreeze /; date >/root/log; sync");
    let dirty = DISKS.iter().filter(|(disk, _)| disk.starts_with("dirty_"));
    guest.sh(&dirty
        .map(|(disk, _)| on_disk(disk, "keep_busy"))
        .collect::<String>());
    verdicts
}

fn through_serve(lab: &Lab, installer: &Installer, server: Background) {
    assert_wrote(&installer.boot_from_serve(MAC, "--cut-off"));
    assert_wrote(&installer.boot_from_serve(MAC, ""));
    let first = lab.sh("jq -r .nodes.metal.holds.node cozybake.installed.json");

    // A name alone, and then the order, which outlasts an installation that is cut off.
    lab.sh("cozybake serve --reinstall metal");
    assert_eq!(kept(&installer.boot_from_serve(MAC, "")), first);
    server.stop();
    let from_history = format!("--reinstall metal={first}");
    let server = serve(lab, &from_history);
    assert_wrote(&installer.boot_from_serve(MAC, "--cut-off"));
    assert_wrote(&installer.boot_from_serve(MAC, ""));
    server.stop();

    // In another folder no state says that the order is spent.
    lab.sh("mkdir linked; ln -s ../cozybake.yaml ../cozybake.secrets.yaml linked");
    let server = serve(lab, &format!("-c linked/cozybake.yaml {from_history}"));
    let second = kept(&installer.boot_from_serve(MAC, ""));
    assert_ne!(second, first);
    assert_eq!(offered(lab, MAC), None);
    server.stop();

    // Renamed while it installs, so that its report is refused.
    let server = serve(lab, &format!("--reinstall metal={second}"));
    let url = offered(lab, MAC).unwrap();
    lab.sh(&format!(
        "curl -f --create-dirs --output-dir fetched -O {url}/setup -O {url}/preseed.cfg"
    ));
    server.stop();
    lab.sh("sed -i 's/name: metal/name: renamed/' cozybake.yaml");
    let server = serve(lab, "");
    assert_wrote(&installer.boot_from("fetched"));
    let third = kept(&installer.boot_from_serve(MAC, ""));
    server.stop();

    lab.sh("sed -i 's/name: renamed/name: other/; s/34:56/34:57/' cozybake.yaml");
    let server = serve(lab, "");
    assert_eq!(
        kept(&installer.boot_from_serve("52:54:00:12:34:57", "")),
        third
    );
    server.stop();
}

fn through_an_export_and_a_medium(lab: &Lab, installer: &Installer) {
    cluster(lab, "debian12", "virtio-disk2");
    let first = kept(&installer.boot_from(&export(lab, "")));
    let ordered = export(lab, &format!("--reinstall metal={first}"));
    assert_wrote(&installer.boot_from(&ordered));
    let second = kept(&installer.boot_from(&ordered));

    lab.sh(&format!(
        "cozybake iso --installer --node metal --reinstall metal={second} -o a.iso
         xorriso -osirrox on -indev a.iso -extract / medium"
    ));
    assert_wrote(&installer.boot_from("medium"));
    assert_ne!(kept(&installer.boot_from("medium")), second);
}

/// The network comes first and offers the installer, so only the note to the firmware gets it out.
fn to_its_disk(lab: &Lab, installer: &Installer) {
    // The entry `node` names the first partition of the lab's image, by its place and the disk's id.
    installer.sh(
        r"mount -t ext4 /dev/vda2 /target; mkdir /target/etc/cozybake; umount /target
          zeros() { head -c $1 /dev/zero; }
          {
              printf '\7\0\0\0\1\0\0\0\56\0n\0o\0d\0e\0\0\0\4\1\52\0\1\0\0\0'
              printf '\0\10'; zeros 6; printf '\0\0\1'; zeros 5
              head -c 444 /dev/vda | tail -c 4; zeros 12; printf '\1\1\177\377\4\0'
          } >/tmp/entry
          dd if=/tmp/entry of=/sys/firmware/efi/efivars/Boot0A00-8be4df61-93ca-11d2-aa0d-00e098032b8c",
    );
    cluster(lab, "debian12", "virtio-boot");
    lab.sh("rm cozybake.installed.json");
    serve(lab, "");
    let answers = installer.publish(&export(lab, ""));
    installer.start(&format!(
        "wget --quiet --output-document=/tmp/setup {answers}/setup; sh /tmp/setup
         preseed_command partman/early_command"
    ));
    installer.guest.wait_console("starting Boot0A00 \"node\"");
    lab.sh("! grep 'took its' serve.log");
}

#[test]
fn slow_a_node_is_erased_only_on_an_order_that_names_it() {
    let lab = Lab::new();
    lab.sh(
        "truncate -s 40M empty released; printf 'label: gpt\\n,30M\\n' | sfdisk released
         install -D /dev/null files/etc/cloud/cloud.cfg.d/99-cozybake.cfg
         mkfs.ext4 -d files -E offset=$((1 << 20)) released 30M",
    );
    let mut hardware = Hardware {
        boot_disk: BootDisk::Image,
        disks: vec![lab.path("empty"), lab.path("released")],
        ..blank(Firmware::Uefi)
    };
    // Or this firmware could not store its variables.
    let writable_flash = ["-global", "driver=cfi.pflash01,property=secure,value=off"];
    hardware.qemu_args.extend(writable_flash.map(String::from));
    cluster(&lab, "debian12", "virtio-disk1");
    let machine = lab.machine("metal").nic().mac(MAC).no_seed();
    let guest = machine.vm(hardware).create();
    let server = serve(&lab, "");
    let installer = Installer::boot(&lab, &guest);

    through_serve(&lab, &installer, server);
    through_an_export_and_a_medium(&lab, &installer);
    // The disk script has locked it.
    installer.sh("blockdev --setrw /dev/vda; blockdev --setrw /dev/vda2");
    to_its_disk(&lab, &installer);
    guest.power_cut();
}

#[test]
fn slow_the_guard_knows_each_disk_and_changes_no_byte() {
    let lab = Lab::new();
    cluster(&lab, "debian12", "virtio-boot");
    let names = DISKS.map(|(disk, _)| disk).join(" ");
    lab.sh(&format!("truncate -s 400M {names}"));
    let machine = |boot_disk, network_boot| {
        let hardware = Hardware {
            boot_disk,
            network_boot,
            disks: DISKS.map(|(disk, _)| lab.path(disk)).into(),
            ..Hardware::default()
        };
        lab.machine("metal").ip("10.0.0.20").mac(MAC).vm(hardware)
    };
    let node = machine(BootDisk::Image, false)
        // The node's stages would only take time.
        .before("systemctl mask cozybake@install.service cozybake@host.service")
        .start();
    let verdicts = as_a_node(&lab, &node);
    let id = node.sh("cat /etc/cozybake-installation");
    node.power_cut();
    lab.sh(&format!(
        "debugfs -c -R features 'dirty_ext4?offset={}' | grep needs_recovery
         mkdir before; cp --sparse=always {names} before",
        1 << 20
    ));

    // The same machine with the network first, and a `serve` that has lost its state.
    cluster(&lab, "debian12", "virtio-boot");
    let guest = machine(BootDisk::File(node.boot_disk()), true).create();
    let unwritten = fs::read(guest.boot_disk()).unwrap();
    serve(&lab, "");
    let installer = Installer::boot(&lab, &guest);
    assert_eq!(kept(&installer.sh("install-system")), id);
    lab.sh(&format!("grep 'kept.*--reinstall metal={id}' serve.log"));
    assert_eq!(offered(&lab, MAC), None);
    installer.sh(
        "sed -n '/<<.END-OF-GUARD/,/^END-OF-GUARD/p' /etc/cozybake-install/disk | sed '1d;$d' >/tmp/guard",
    );
    assert_eq!(installer.sh(&ask_about_every_disk("sh")), verdicts);
    installer.sh("sync");
    guest.power_cut();
    lab.sh(&format!(
        "for disk in {names}; do qemu-img compare -f raw -F raw $disk before/$disk; done"
    ));
    // Whatever is written to the node's own disk goes to this file.
    assert!(fs::read(guest.boot_disk()).unwrap() == unwritten);
}
