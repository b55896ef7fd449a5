//! Network boot, with real firmware, dnsmasq, iPXE, GRUB and Debian's installer.

pub mod deploy;
mod discovery;
mod guard;

use std::io;
use std::path::PathBuf;
use std::{fs, thread};

use cozybake_lab::{
    Background, BootDisk, Firmware, Guest, Hardware, Lab, Recipe, require, signing_key,
};

const INSTALLER: &str = "/usr/lib/debian-installer/images/12/amd64/text/debian-installer/amd64";
const MAC: &str = "52:54:00:12:34:56";
const URL: &str = "http://10.0.0.1:8080";
/// The installer then writes plain lines.
const CONSOLE: &str = "console=ttyS0, DEBIAN_FRONTEND=text, mitigations=off, quiet";

/// A server, and the agent `metal` to install.
fn cluster(lab: &Lab, disk: &str, installer: &str) {
    lab.cluster(&format!(
        "distro: debian12
network: {{prefix: 24, gateway: 10.0.0.1}}
nodes:
  - {{name: s1, role: server, ip: 10.0.0.10}}
  - {{name: metal, role: agent, ip: 10.0.0.20, mac: '{MAC}', install_disk: {disk}}}
installers: {{debian12: {{kernel: {INSTALLER}/linux, {installer}}}}}"
    ));
}

fn stock_installer(lab: &Lab) {
    let source = lab.mirror().url();
    cluster(
        lab,
        "virtio-boot",
        &format!(
            "initrd: {INSTALLER}/initrd.gz, source: '{source}/none', kernel_args: [{CONSOLE}]"
        ),
    );
}

fn serve(lab: &Lab) -> Background {
    let server = lab.spawn("serve", "exec cozybake serve --listen 10.0.0.1:8080");
    lab.wait_until("grep ^serving serve.log");
    server
}

/// The site's own DHCP server, on a host of its own. It knows nothing of network boot unless
/// `options` say so.
fn dhcp(lab: &Lab, options: &str) {
    let dnsmasq = "dnsmasq --no-daemon --conf-file=/dev/null --port=0 --leasefile-ro --dhcp-option=option:router,10.0.0.1 \
                   --dhcp-option=option:dns-server,10.0.0.2 --dhcp-range=10.0.0.100,10.0.0.199";
    lab.spawn(
        "dhcp",
        &format!(
            "exec unshare --net sh -ec \"ip link add eth0 type veth peer dhcp netns /proc/self/fd/3
             nsenter --net=/proc/self/fd/3 ip link set dhcp master br0 up
             ip address add 10.0.0.2/24 dev eth0; ip link set eth0 up; exec {dnsmasq} {options}\" 3</proc/self/ns/net"
        ),
    );
    lab.wait_until("grep 'IP range' dhcp.log");
}

/// Runs the command that `serve` printed.
fn proxy_dhcp(lab: &Lab) {
    lab.spawn(
        "proxy",
        &format!("exec {}", lab.sh("sed -n 's/^  sudo //p' serve.log")),
    );
    lab.wait_until("grep 'proxy on subnet' proxy.log");
}

/// Under BIOS the card's own PXE is iPXE. Under UEFI it is the firmware's, which has to fetch iPXE
/// first.
fn blank(firmware: Firmware) -> Hardware {
    let own_pxe = ["-global", "virtio-net-pci.romfile="].map(String::from);
    Hardware {
        firmware,
        boot_disk: BootDisk::Blank(40),
        network_boot: true,
        qemu_args: if firmware == Firmware::Bios {
            Vec::new()
        } else {
            own_pxe.into()
        },
        ..Hardware::default()
    }
}

fn start(lab: &Lab, hardware: Hardware) -> Guest {
    lab.machine("metal")
        .nic()
        .mac(MAC)
        .no_seed()
        .vm(hardware)
        .start()
}

fn wait_log(lab: &Lab, guest: &Guest, log: &str, text: &str) {
    guest.wait_for(text, || {
        let said = fs::read_to_string(lab.path(log)).unwrap();
        assert!(
            !said.contains("stopped with") || text.contains("stopped with"),
            "{said}"
        );
        if said.contains(text) {
            Ok(())
        } else {
            Err(said)
        }
    });
}

fn fetches_its_answers(firmware: Firmware) -> Lab {
    let lab = Lab::new();
    stock_installer(&lab);
    serve(&lab);
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    let metal = start(&lab, blank(firmware));
    // Only a preseed that it has read names this file, and the mirror.
    wait_log(&lab, &metal, "serve.log", "took its setup");
    metal.wait_for("the mirror", || {
        lab.mirror()
            .requests()
            .into_iter()
            .find(|path| path.starts_with("/none/dists/"))
            .ok_or(String::new())
    });
    metal.power_cut();
    lab
}

#[test]
fn slow_under_bios_the_installer_fetches_its_answers() {
    let lab = fetches_its_answers(Firmware::Bios);
    lab.sh("curl -s tftp://10.0.0.1/undionly.kpxe | cmp - /usr/lib/ipxe/undionly.kpxe");
}

#[test]
fn slow_under_uefi_the_installer_fetches_its_answers() {
    fetches_its_answers(Firmware::Uefi).sh("grep 'sent .*snponly.efi' proxy.log");
}

#[test]
fn slow_unknown_and_installed_machines_boot_from_their_disks() {
    let lab = Lab::new();
    stock_installer(&lab);
    serve(&lab);
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    lab.sh(&format!(
        "curl -fX POST $(curl -f {URL}/machine/{MAC}.ipxe | grep -o 'http[^ ]*/node/metal/[^/]*')/installed=0123456789ab"
    ));
    for (index, firmware) in [Firmware::Uefi, Firmware::Bios].into_iter().enumerate() {
        for (mac, line) in [
            (MAC, "metal: sent to its disk"),
            ("52:54:00:00:00:99", "unknown machine.*00:99"),
        ] {
            let hardware = Hardware {
                boot_disk: BootDisk::Image,
                ..blank(firmware)
            };
            let guest = lab
                .machine("other")
                .nic()
                .mac(mac)
                .no_seed()
                .vm(hardware)
                .start();
            assert_eq!(guest.sh("findmnt -no LABEL /"), "root");
            guest.power_cut();
            assert_eq!(
                lab.sh(&format!("grep -c '{line}' serve.log")),
                (index + 1).to_string()
            );
        }
    }
}

#[test]
fn slow_grub_starts_the_installer_from_an_export() {
    let lab = Lab::new();
    stock_installer(&lab);
    lab.sh(&format!(
        "cozybake serve --export out --url {}/boot",
        lab.mirror().url()
    ));
    lab.publish("boot", &lab.path("out"));
    lab.sh(&format!(
        "install -D -t tftp {INSTALLER}/grubx64.efi; install -D -t tftp/debian-installer/amd64/grub out/grub.cfg
         cp -r {INSTALLER}/grub/x86_64-efi tftp/debian-installer/amd64/grub"
    ));
    dhcp(
        &lab,
        "--user=root --enable-tftp --tftp-root=$PWD/tftp --dhcp-boot=grubx64.efi",
    );
    let metal = start(&lab, blank(Firmware::Uefi));
    metal.wait_for("its answers", || {
        let requests = lab.mirror().requests();
        let is_asked = requests.iter().any(|path| path.ends_with("/setup"));
        require(is_asked, requests.join("\n"))
    });
    metal.power_cut();
}

#[test]
fn two_hundred_machines_boot_at_once() {
    let lab = Lab::new();
    let mac = |number: usize| format!("52-54-00-00-00-{number:02x}");
    let node = |number| {
        format!(
            "  - {{name: n{number}, role: agent, mac: {}, install_disk: /dev/sda}}\n",
            mac(number)
        )
    };
    lab.cluster(&format!(
        "distro: debian12\ninstallers: {{debian12: {{kernel: {INSTALLER}/linux, initrd: {INSTALLER}/initrd.gz}}}}
nodes:\n  - {{name: s1, role: server, ip: 10.0.0.10}}\n{}",
        (0..200).map(node).collect::<String>()
    ));
    lab.spawn(
        "serve",
        "echo $$ >pid; ulimit -n 1024; exec cozybake serve --listen 127.0.0.1:8080",
    );
    lab.wait_until("grep ^serving serve.log");
    let sizes = ["linux", "initrd.gz"]
        .map(|name| fs::metadata(format!("{INSTALLER}/{name}")).unwrap().len());
    lab.inside(|| {
        let client = reqwest::blocking::Client::builder()
            .no_proxy()
            .timeout(None)
            .build()
            .unwrap();
        let get = |url: &str| client.get(url).send().unwrap().error_for_status().unwrap();
        let all_ready = std::sync::Barrier::new(200);
        let boot = |number| {
            all_ready.wait();
            get("http://127.0.0.1:8080/boot.ipxe");
            let script = get(&format!(
                "http://127.0.0.1:8080/machine/{}.ipxe",
                mac(number)
            ))
            .text()
            .unwrap();
            let files = script
                .split_whitespace()
                .filter(|word| word.starts_with("http://"));
            assert_eq!(
                files
                    .map(|url| io::copy(&mut get(url), &mut io::sink()).unwrap())
                    .collect::<Vec<_>>(),
                sizes
            );
        };
        thread::scope(|scope| (0..200).for_each(|number| drop(scope.spawn(move || boot(number)))));
    });
    let peak: u32 = lab
        .sh("awk '/VmHWM/ { print $2 }' /proc/$(cat pid)/status")
        .parse()
        .unwrap();
    println!("the server's peak was {peak} KiB");
    assert!(peak * 1024 < 100_000_000, "{peak} KiB");
}

/// What Debian's installer and then the node download.
fn debian_mirror() -> PathBuf {
    let download = |component, packages: &str| {
        Recipe::new("installer-packages")
            .online()
            .arg(component)
            .args(packages.split_whitespace())
            .build()
    };
    let debs = download(
        "main",
        "?priority(required) ?priority(important) usr-is-merged locales busybox zstd initramfs-tools grub-pc efibootmgr
         linux-image-cloud-amd64 linux-headers-cloud-amd64 qemu-guest-agent
         cloud-init openssh-server sudo dbus systemd-timesyncd netplan.io systemd-resolved
         nfs-common open-iscsi multipath-tools lvm2 thin-provisioning-tools iptables curl ca-certificates",
    );
    let udebs = download("main/debian-installer", "");
    let mirror = Recipe::new("installer-mirror")
        .arg(signing_key())
        .arg(format!("{INSTALLER}/initrd.gz"));
    mirror.arg(debs).arg(udebs).build()
}

/// Also returns a second disk, with the partitions that installers like to reuse.
fn whole_installer(lab: &Lab, disk: &str) -> Hardware {
    let mirror = debian_mirror();
    lab.publish("debian", &mirror);
    let arguments = format!(
        "{CONSOLE}, apt-setup/services-select=none, base-installer/kernel/image=linux-image-cloud-amd64"
    );
    let (initrd, source) = (mirror.join("initrd.gz"), lab.mirror().url());
    cluster(
        lab,
        disk,
        &format!(
            "initrd: {}, source: '{source}/debian', kernel_args: [{arguments}]",
            initrd.display()
        ),
    );
    lab.sh("truncate -s 64M swap; mkswap swap; truncate -s 200M data
         printf '%s\\n' 'label: gpt' 'start=1MiB, size=64MiB, type=swap' 'start=65MiB, type=uefi' | sfdisk data
         dd if=swap of=data bs=1M seek=1 conv=notrunc; mkfs.vfat --offset $((65 << 11)) data $((128 << 10))
         sha256sum data >data.sum");
    Hardware {
        disks: vec![lab.path("data")],
        ..blank(Firmware::Bios)
    }
}

#[test]
#[ignore = "needs a Debian mirror that has the installer's udebs, and has never been run"]
fn slow_debian_goes_from_a_blank_disk_to_a_joined_node() {
    let lab = Lab::new();
    let hardware = whole_installer(&lab, "virtio-boot");
    let server = serve(&lab);
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    let metal = start(&lab, hardware);
    metal.wait_console("Installing the base system");
    metal.wait_console("Select and install software");
    wait_log(&lab, &metal, "serve.log", "metal: installed");
    wait_log(&lab, &metal, "serve.log", "metal: sent to its disk");
    let s1 = lab.machine("s1").ip("10.0.0.10").start();
    metal.wait_done();
    s1.wait_until("kubectl get node metal -o wide | grep 10.0.0.20");
    assert_eq!(
        metal.sh("grep -c swap /proc/swaps /etc/fstab -h || true"),
        "0\n0"
    );
    assert_eq!(
        metal.sh("awk -F: '$2 !~ /^[*!]/' /etc/shadow; sshd -T | grep ^passwordauth"),
        "passwordauthentication no"
    );

    metal.sh("touch /root/kept");
    server.stop();
    serve(&lab);
    metal.reboot();
    metal.sh("test -e /root/kept");
    lab.sh("grep 'metal: sent to its disk' serve.log; test $(grep -c installing serve.log) = 0; sha256sum -c data.sum");
}

#[test]
#[ignore = "needs a Debian mirror that has the installer's udebs, and has never been run"]
fn slow_debian_stops_when_its_disk_is_missing() {
    let lab = Lab::new();
    // With one disk and none named, the installer would take that one.
    let hardware = Hardware {
        disks: Vec::new(),
        ..whole_installer(&lab, "virtio-gone")
    };
    serve(&lab);
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    let metal = start(&lab, hardware);
    wait_log(
        &lab,
        &metal,
        "serve.log",
        "stopped with nothing written, as its `install_disk` is not there",
    );
    thread::sleep(std::time::Duration::from_secs(60));
    metal.power_cut();
    assert!(
        metal.console().contains("virtio-boot"),
        "the console lists the disks"
    );
    lab.sh(&format!(
        "truncate -s 40G nothing; qemu-img compare nothing {}",
        metal.boot_disk().display()
    ));
}
