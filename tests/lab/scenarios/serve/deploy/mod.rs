//! Installing from a disk image, with Debian's kernel, shim and GRUB, and real firmware.

mod once;
mod speed;

use std::path::PathBuf;

use cozybake_lab::{Background, Firmware, Guest, Hardware, Image, Lab, Recipe, lab_file, require};

use super::{blank, dhcp, proxy_dhcp};

/// The cluster file's `installers`, with Debian's archive on the lab's mirror.
pub fn settings(lab: &Lab) -> String {
    let mirror = Recipe::new("deploy-mirror").online();
    let mirror = mirror.source(lab_file("../../images/deploy.yaml")).build();
    lab.publish("deploy", &mirror);
    let source = format!("{}/deploy", lab.mirror().url());
    format!("installers: {{deploy: {{source: '{source}', kernel_args: [mitigations=off]}}}}")
}

/// Starts a command line. Scenarios share a cache, since a debug build is slow to fill it.
pub fn cozybake() -> String {
    let mut cache = Recipe::new("empty-folder");
    for maker in ["archive", "initrd", "modules", "pieces", "system", "table"] {
        cache = cache.source(lab_file(&format!("../../src/deliver/deploy/{maker}.rs")));
    }
    format!("env XDG_CACHE_HOME={} cozybake", cache.build().display())
}

/// Debian 12 with its cloud kernel, and the install stage's packages.
pub fn image() -> PathBuf {
    let growpart = Image::debian12().debs("cloud-guest-utils");
    let image = Image::debian12().with_debs(growpart, "cloud-guest-utils");
    image.cloud_disk()
}

/// Writes a stand-in for an image, which is quick to install and runs nothing.
pub fn small_image(lab: &Lab, name: &str, os_id: &str) {
    let script = lab_file("scenarios/serve/deploy/small-image");
    lab.sh(&format!("{} {name} {os_id}", script.display()));
}

pub fn serve(lab: &Lab, arguments: &str) -> Background {
    let command = format!("{} serve --listen 10.0.0.1:8080 {arguments}", cozybake());
    let server = lab.spawn("serve", &format!("echo $$ >pid; exec {command}"));
    let said = lab.wait_until("grep -qE '^(serving|error)' serve.log; cat serve.log");
    assert!(said.contains("\nserving"), "{said}");
    server
}

/// Until `serve` has printed this so many times. A failure that is not awaited ends the scenario.
#[track_caller]
pub fn wait_said(lab: &Lab, guest: &Guest, text: &str, times: usize) {
    guest.wait_for(text, || {
        let said = std::fs::read_to_string(lab.path("serve.log")).unwrap();
        let is_said = said.matches(text).count() >= times;
        assert!(is_said || !said.contains(": stopped"), "{said}");
        require(is_said, said)
    });
}

/// With a data disk that holds partitions which installers like to reuse.
fn with_data_disk(lab: &Lab, name: &str, firmware: Firmware) -> Hardware {
    lab.sh(&format!(
        "head -c 80M /dev/urandom >{name}.data
         printf '%s\\n' 'label: gpt' 'size=8MiB, type=swap' 'type=uefi' | sfdisk {name}.data
         sha256sum {name}.data >>data.sums"
    ));
    Hardware {
        disks: vec![lab.path(&format!("{name}.data"))],
        restarts_cold: true,
        ..blank(firmware)
    }
}

/// Two cards, on ports that carry the lab's network untagged and as VLAN 100.
fn trunk_ports(lab: &Lab) -> Vec<String> {
    lab.sh("ip link add trunk up type bridge
        for port in trunk1 trunk2; do ip tuntap add $port mode tap; ip link set $port master trunk up; done");
    let switch = lab_file("scenarios/serve/deploy/trunk.py");
    lab.spawn("trunk", &format!("exec python3 {}", switch.display()));
    lab.wait_until("grep ready trunk.log");
    let card = |(number, boot)| {
        [
            "-netdev".into(),
            format!("tap,id=t{number},ifname=trunk{number},script=no,downscript=no"),
            "-device".into(),
            format!("virtio-net-pci,netdev=t{number},mac=52:54:00:00:02:0{number},{boot}"),
        ]
    };
    let cards = [(1, "bootindex=1"), (2, "romfile=")];
    cards.into_iter().flat_map(card).collect()
}

const RACK: &str = "distro: debian12
provider: metal
cloud_config: [no-platform.yaml]
network: {prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.2]}
nodes:
  - {name: secure, role: server, ip: 10.0.0.10, mac: '52:54:00:00:01:01', install_disk: virtio-boot}
  - name: bonded
    role: agent
    ip: 10.0.0.20
    mac: '52:54:00:00:02:01'
    install_disk: virtio-boot
    network:
      ethernets:
        a: {match: {macaddress: '52:54:00:00:02:01'}}
        b: {match: {macaddress: '52:54:00:00:02:02'}}
      bonds:
        bond0: {interfaces: [a, b], parameters: {mode: active-backup, mii-monitor-interval: 100}}
      vlans:
        tagged: {id: 100, link: bond0, addresses: [10.0.0.20/24], routes: [{to: default, via: 10.0.0.1}]}
  - {name: medium, role: agent, ip: 10.0.0.30, mac: '52:54:00:00:03:01', install_disk: {min_size: 30G}}
";

/// An emulated server can barely carry a control plane, so it is spared the platform.
#[test]
fn slow_blank_machines_are_installed_and_form_one_cluster() {
    let lab = Lab::new();
    lab.write(
        "no-platform.yaml",
        "#cloud-config\nbootcmd: ['ln -sf /dev/null /etc/systemd/system/cozybake@platform.service']\n",
    );
    lab.cluster(&format!("{RACK}{}", settings(&lab)));
    let image = format!("--image {}", image().display());
    serve(&lab, &image);
    lab.sh("grep 'lacks drivers of real machines: .*igb' serve.log");
    dhcp(&lab, "");
    proxy_dhcp(&lab);
    lab.sh(&format!(
        "{} iso --installer {image} --node medium -o medium.iso",
        cozybake()
    ));

    let machine = |name| lab.machine(name).no_seed();
    let mut hardware = with_data_disk(&lab, "secure", Firmware::SecureBoot);
    // One emulated processor barely keeps up with a whole control plane.
    hardware.qemu_args.extend(["-smp".into(), "2".into()]);
    let secure = machine("secure").nic().mac("52:54:00:00:01:01");
    let secure = secure.vm(hardware).start();
    let hardware = Hardware {
        qemu_args: trunk_ports(&lab),
        ..with_data_disk(&lab, "bonded", Firmware::Bios)
    };
    let bonded = machine("bonded").vm(hardware).start();
    let iso = lab.path("medium.iso");
    let drive = format!("if=none,id=medium,media=cdrom,file={}", iso.display());
    let args = [
        "-drive",
        &drive,
        "-device",
        "ide-cd,drive=medium,bootindex=0",
    ];
    let hardware = Hardware {
        qemu_args: args.map(String::from).into(),
        network_boot: false,
        ..with_data_disk(&lab, "medium", Firmware::Uefi)
    };
    let medium = machine("medium").nic().mac("52:54:00:00:03:01");
    let medium = medium.vm(hardware).start();

    wait_said(&lab, &bonded, "bonded: installing; writing the image: ", 1);
    bonded.power_cut();
    lab.sh(&format!(
        "qemu-io -r -c 'read -P 0 0 512' {}",
        bonded.boot_disk().display()
    ));
    bonded.power_on();
    wait_said(&lab, &bonded, "bonded: installed", 1);
    lab.sh("grep 'bonded: installing; 10.0.0.20 took its user-data' serve.log; test $(wc -l <trunk.log) -gt 200");
    wait_said(&lab, &secure, "secure: installed", 1);
    medium.wait_console("medium is installed");
    // The drive is emptied, as the docs say.
    lab.sh("rm medium.iso; truncate -s 1M medium.iso");

    lab.sh("cozybake kubeconfig -o kubeconfig");
    for (guest, ip) in [(&secure, 10), (&bonded, 20), (&medium, 30)] {
        guest.wait_console("host done");
        let node = format!(
            "kubectl get node {} -o wide | grep 10.0.0.{ip}",
            guest.name()
        );
        guest.wait_for("its Node", || lab.try_sh(&node).result());
        guest.sh("test $(df --output=size -BG / | tr -dc 0-9) -ge 39");
    }
    secure.sh("dmesg | grep 'Secure boot enabled'");
    bonded.sh("ip -o address show dev tagged | grep 10.0.0.20; test $(wc -w </sys/class/net/bond0/bonding/slaves) = 2");
    lab.sh("sha256sum -c data.sums");
}
