//! Installer answers before their judges, and their scripts on real systems. Of the installers,
//! only Debian's is here.

use cozybake_lab::{BootDisk, Hardware, Lab};

const NODE: &str =
    "{name: s1, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:01', install_disk: virtio-disk1}";
const STATIC: &str = "network: {prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.1]}";
const INSTALLER: &str = "/usr/lib/debian-installer/images/12/amd64/text/debian-installer/amd64";

/// Puts the answers in the folder `served`, as `serve` gives them, and in `medium` if the installer
/// reads one.
fn answers(lab: &Lab, distro: &str, more: &str) {
    let image = if distro.starts_with("ubuntu") || distro == "fcos" {
        ", image: empty"
    } else {
        ""
    };
    let source = if more.contains("proxy") {
        ""
    } else {
        ", source: 'http://10.0.0.1/BaseOS/os'"
    };
    // Half of the answers name their disk, and half describe it.
    let node = match more {
        STATIC => NODE.replace(
            "virtio-disk1",
            "{max_size: 1T, model: 'A*'}, data_disks: [/dev/sdb]",
        ),
        _ => NODE.into(),
    };
    lab.write("empty", "");
    lab.cluster(&format!(
        "distro: {distro}\nnodes: [{node}]\ninstallers: {{{distro}: {{kernel: empty, initrd: empty{image}{source}}}}}\n{more}"
    ));
    lab.sh("rm -rf served medium out serve.log; mkdir served; cozybake serve --export out --url http://10.0.0.1");
    let server = lab.spawn("serve", "exec cozybake serve --listen 10.0.0.1:8080");
    let folder = lab.wait_until(
        "curl -f http://10.0.0.1:8080/machine/52-54-00-00-00-01.ipxe | grep -o -m1 'http:[^ ]*/node/s1/[^/]*' | uniq",
    );
    lab.sh(&format!(
        "for file in out/node/s1/*/*; do curl -fO --output-dir served {folder}/${{file##*/}}; done"
    ));
    server.stop();
    if !["flatcar", "fcos"].contains(&distro) {
        lab.sh(
            "cozybake iso --installer -o a.iso; xorriso -osirrox on -indev a.iso -extract / medium",
        );
    }
}

#[test]
fn ksvalidator_accepts_every_kickstart() {
    let lab = Lab::new();
    for version in [8, 9, 10] {
        for family in ["rocky", "alma", "rhel", "centos-stream", "oracle"]
            .iter()
            .take(if version == 8 { 3 } else { 5 })
        {
            answers(
                &lab,
                &format!("{family}{version}"),
                if *family == "alma" {
                    "proxy: {url: 'http://a:b@proxy:3128'}"
                } else {
                    STATIC
                },
            );
            lab.sh(&format!(
                "for folder in served medium out/node/s1/*; do ksvalidator --version RHEL{version} $folder/ks.cfg; done"
            ));
        }
    }
    assert!(
        !lab.try_sh("sed '1i reqparts' served/ks.cfg >wrong; ksvalidator --version RHEL10 wrong")
            .ok()
    );
}

#[test]
fn every_script_and_config_passes_its_judge() {
    let lab = Lab::new();
    lab.write(
        "guard",
        include_str!("../../../templates/installer/guard.sh"),
    );
    lab.sh("shellcheck guard");
    let unpack_ignition = r#"ignition-validate served/live.ign; cozybake inspect served/live.ign | grep cozybake-install/disk"#;
    for (distro, judge) in [
        (
            "rocky9",
            r"for part in pre post; do sed -n '/^%'$part'/,/^%end/{/^%/!p}' $1/ks.cfg | shellcheck -; done",
        ),
        (
            "debian12",
            r"debconf-set-selections --checkonly $1/preseed.cfg; shellcheck $1/setup
              for part in disk finish; do sed -n '/^cat.*'$part' <</,/^END-OF-SCRIPT/p' $1/setup | sed '1d;$d' | shellcheck -; done",
        ),
        (
            "sles15",
            r#"for part in pre chroot; do xmllint --xpath "string(//*[name()='$part-scripts']//*[name()='source'])" $1/autoinst.xml | shellcheck -; done"#,
        ),
        (
            "ubuntu2404",
            r#"for part in 0 1; do /usr/bin/python3 -c "import sys, yaml; print(yaml.safe_load(sys.stdin)['write_files'][$part]['content'])" <$1/user-data | shellcheck -; done"#,
        ),
        ("flatcar", unpack_ignition),
        ("fcos", unpack_ignition),
    ] {
        for network in ["", STATIC] {
            answers(&lab, distro, network);
            lab.write("judge", judge);
            lab.sh("for folder in served medium; do test ! -e $folder || bash -eo pipefail judge $folder; done");
            lab.sh(
                "for script in out/grub.cfg out/machine/*.cfg; do grub-script-check $script; done",
            );
        }
    }
}

#[test]
fn slow_the_disk_script_passes_only_the_named_whole_disk_and_locks_the_others() {
    let lab = Lab::new();
    lab.sh("truncate -s 20M one two; echo , | sfdisk two");
    let hardware = Hardware {
        disks: vec![lab.path("one"), lab.path("two")],
        ..Hardware::default()
    };
    let guest = lab
        .machine("live")
        .ip("10.0.0.10")
        .user_data("#cloud-config\n{}")
        .vm(hardware)
        .start();
    let run = |disks: &str| {
        lab.cluster(&format!(
            "distro: rocky9\nnodes: [{{name: s1, role: server, {disks}}}]"
        ));
        lab.sh("cozybake iso --installer -o a.iso; xorriso -osirrox on -indev a.iso -extract /ks.cfg ks.cfg");
        guest.write(
            "/run/disk",
            lab.sh("sed -n '/^%pre/,/^%end/{/^%/!p}' ks.cfg"),
        );
        guest.try_sh("sh /run/disk")
    };
    for (disks, reason) in [
        (
            "install_disk: virtio-gone",
            "there is no /dev/disk/by-id/virtio-gone",
        ),
        ("install_disk: virtio-disk2-part1", "is not a whole disk"),
        ("install_disk: /dev/vda", "is in use"),
        (
            "install_disk: /dev/vdb, data_disks: [virtio-disk1]",
            "is one of the data disks",
        ),
    ] {
        let ran = run(disks);
        assert!(!ran.ok() && ran.stderr.contains(reason), "{ran}");
    }
    run("install_disk: virtio-disk1, data_disks: [virtio-disk2]").success();
    let is_writable = |disk| {
        guest
            .try_sh(&format!("echo x | dd of=/dev/{disk} conv=fsync"))
            .ok()
    };
    assert_eq!(
        ["vdb", "vdc", "vdc1"].map(is_writable),
        [true, false, false]
    );
    guest.sh("touch /root/written; sync");
}

#[test]
fn slow_debians_installer_reads_the_medium_with_the_printed_arguments() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: debian12\nnodes: [{NODE}]\ninstallers: {{debian12: {{source: '{}/none'}}}}",
        lab.mirror().url()
    ));
    // The netboot initrd, which stands in for the netinst ISO, has drivers only for FAT on USB at
    // this point.
    let printed =
        lab.sh("cozybake iso --installer --fat -o stick 2>&1 | sed -n 's/.*arguments: //p'");
    let network = "netcfg/disable_autoconfig=true netcfg/get_ipaddress=10.0.0.10/24 netcfg/get_netmask=255.255.255.0 \
                   netcfg/get_gateway=10.0.0.1 netcfg/get_nameservers=10.0.0.1";
    let arguments = format!("{printed} {network} console=ttyS0 DEBIAN_FRONTEND=text quiet");
    let (kernel, initrd) = (
        format!("{INSTALLER}/linux"),
        format!("{INSTALLER}/initrd.gz"),
    );
    let stick = format!(
        "if=none,id=stick,format=raw,file={}",
        lab.path("stick").display()
    );
    let qemu_args = [
        ["-kernel", &kernel],
        ["-initrd", &initrd],
        ["-append", &arguments],
        ["-drive", &stick],
        ["-device", "qemu-xhci"],
        ["-device", "usb-storage,drive=stick"],
    ];
    let qemu_args = qemu_args.concat().into_iter().map(String::from).collect();
    let guest = lab
        .machine("s1")
        .nic()
        .no_seed()
        .vm(Hardware {
            boot_disk: BootDisk::Blank(10),
            qemu_args,
            ..Hardware::default()
        })
        .start();
    guest.wait_for("the preseed's mirror", || {
        lab.mirror()
            .requests()
            .into_iter()
            .find(|path| path.starts_with("/none/dists/"))
            .ok_or(String::new())
    });
    guest.power_cut();
}
