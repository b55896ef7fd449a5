//! `cozybake image`: real bakes of Debian 12, and quick scenarios for what surrounds the boot.

mod failures;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::cluster::wait_nodes;
use cozybake_lab::{BootDisk, Fault, Guest, Hardware, Image, Lab, accelerator};

const TWO_NODES: &str =
    "nodes: [{name: s1, role: server, ip: 10.0.0.10}, {name: a1, role: agent, ip: 10.0.0.20}]";

/// With an SSH server and what Ansible needs, as the vendors' images have.
pub fn stock() -> Image {
    Image::debian12().stock().with("openssh-server python3-apt")
}

pub fn lab_with(cluster: &str) -> Lab {
    let lab = Lab::new();
    lab.cluster(&format!("distro: debian12\n{cluster}"));
    lab.publish("bookworm", &stock().repository());
    lab
}

/// The command, without its output.
pub fn bake_command(base: &str) -> String {
    format!(
        "cozybake image --base {base} {}",
        if accelerator() == "kvm" {
            ""
        } else {
            "--emulate"
        }
    )
}

/// Baked once a run, by a user who is not root, through a proxy on loopback, from a base that is
/// downloaded.
pub fn baked() -> &'static Path {
    static BAKED: OnceLock<PathBuf> = OnceLock::new();
    BAKED.get_or_init(|| {
        let lab = lab_with(TWO_NODES);
        lab.publish("base.qcow2", &stock().disk());
        lab.write("SHA512SUMS", lab.sh(&format!("sha512sum <{}", stock().disk().display())).replace('-', "base.qcow2"));
        lab.publish("SHA512SUMS", &lab.path("SHA512SUMS"));
        lab.write("proxy.conf", "Port 3128\nListen 127.0.0.1\nBasicAuth baker pr0xy-passw0rd\n");
        lab.spawn("proxy", "exec tinyproxy -d -c proxy.conf");

        let (mirror, folder) = (lab.mirror().url(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("baked"));
        let bake = bake_command(&format!("{mirror}/base.qcow2 --checksum {mirror}/SHA512SUMS"));
        let ran = lab.try_sh(&format!(
            r#"home=$(mktemp -d); trap 'rm -r $home' EXIT
            cp "$(command -v cozybake)" cozybake*.yaml $home; chown -R nobody $home; cd $home
            HOME=$home http_proxy=http://baker:pr0xy-passw0rd@127.0.0.1:3128 \
                setpriv --reuid nobody --regid nogroup --groups "$(stat -c %g /dev/kvm || echo 65534)" ./{bake} -o node.qcow2
            sha256sum -c node.qcow2.sha256; mkdir -p {0}; mv node.* {0}; ls -A
            {{ echo pr0xy-passw0rd; grep -oE '[[:alnum:]+/]{{32,}}' cozybake.secrets.yaml; }} >{0}/secrets"#,
            folder.display()
        ));
        eprintln!("{}", ran.stderr);
        assert!(ran.stderr.contains("installing packages") && !ran.stderr.contains("warning"), "{ran}");
        assert_eq!(ran.success(), "node.qcow2: OK\n.cache\ncozybake\ncozybake.secrets.yaml\ncozybake.yaml");
        lab.sh("grep -q 'GET .*/open-iscsi_.*deb' proxy.log");
        folder.join("node.qcow2")
    })
}

pub fn boot_baked(lab: &Lab, name: &str, ip: &str) -> Guest {
    let hardware = Hardware {
        boot_disk: BootDisk::File(baked().into()),
        ..Hardware::default()
    };
    lab.machine(name).ip(ip).vm(hardware).start()
}

pub fn switch_off_the_servers(lab: &Lab) {
    lab.mirror().set(Fault::Down);
    lab.downloads().set(Fault::Down);
}

#[test]
fn slow_a_baked_image_has_no_identity_and_nothing_of_the_cluster() {
    let (lab, image) = (Lab::new(), baked().display());
    let manifest = lab.sh(&format!("cat {image}.manifest"));
    for part in [
        "\nbase sha512:",
        "\nk3s v1.",
        "\nfile helm-v",
        "\npackage open-iscsi ",
        "\npackage linux-headers-6.",
    ] {
        assert!(manifest.contains(part), "{manifest}");
    }
    lab.sh(&format!(
        r#"qemu-img convert -O raw {image} disk.raw; root="disk.raw?offset=$((33 << 20))"
        e2fsck -fn "$root"; dumpe2fs -h "$root" | awk '/needs_recovery/ {{exit 1}}'
        mkdir root; debugfs -R 'rdump /etc /var /home /usr/local root' "$root""#
    ));
    let left = lab.sh(
        "cd root; find etc/machine-id var/log -type f -size +0
        find . -name 'ssh_host_*' -o -name random-seed -o -name '*.lease*' -o -path './home/*' -o -path './var/lib/cloud/instance*' \
            -o -path './etc/netplan/*' -o -path './etc/*cozybake*' -o -name cozybake-node -o -path './var/lib/cozybake/artifacts/*'
        grep -r ^InitiatorName= etc/iscsi || :",
    );
    assert_eq!(left, "");
    // The blocks that no file uses are searched too.
    lab.sh("qemu-img convert -O qcow2 disk.raw plain.qcow2");
    let secrets = baked().with_file_name("secrets");
    let search = lab.try_sh(&format!(
        "LC_ALL=C grep -aoF -e MESSAGE=cozybake -f {} plain.qcow2",
        secrets.display()
    ));
    assert_eq!(search.code, 1, "{search}");
    lab.sh(&format!(
        "(($(stat -c %s {image}) < $(stat -c %s plain.qcow2) * 2 / 3))"
    ));
}

#[test]
fn slow_two_machines_from_one_image_differ_and_form_a_cluster_with_no_mirror() {
    let lab = lab_with(TWO_NODES);
    switch_off_the_servers(&lab);
    let guests = [
        boot_baked(&lab, "s1", "10.0.0.10"),
        boot_baked(&lab, "a1", "10.0.0.20"),
    ];
    guests
        .iter()
        .for_each(|guest| guest.wait_console("k3s done"));
    wait_nodes(&guests[0], "a1 10.0.0.20 s1 10.0.0.10");
    let identity = "cat /etc/machine-id /etc/hostname /var/lib/cloud/data/instance-id; cut -d' ' -f2 /etc/ssh/ssh_host_ed25519_key.pub
        grep ^InitiatorName= /etc/iscsi/initiatorname.iscsi";
    let identities = guests.each_ref().map(|guest| guest.sh(identity)).join("\n");
    assert_eq!(
        identities.lines().collect::<BTreeSet<_>>().len(),
        10,
        "{identities}"
    );
    assert_eq!(
        [lab.mirror().requests(), lab.downloads().requests()].concat(),
        [""; 0]
    );
}
