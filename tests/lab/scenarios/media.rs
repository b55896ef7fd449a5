//! Seed media, judged by other people's readers and by booting from them.

use cozybake_lab::{Hardware, Lab};

#[test]
fn blkid_xorriso_and_mtools_agree_with_inspect() {
    let lab = Lab::new();
    let nodes = "nodes: [{name: n, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:10'}]\nnetwork: {prefix: 24}";
    for (distro, layout, label, main) in [
        ("debian12", "nocloud", "cidata", "user-data"),
        (
            "rocky9",
            "config-drive",
            "config-2",
            "openstack/latest/user_data",
        ),
        ("microos", "ignition", "ignition", "ignition/config.ign"),
    ] {
        lab.write(
            "cozybake.yaml",
            format!("distro: {distro}\nprovider: metal\n{nodes}"),
        );
        lab.sh("[ -e *.secrets.yaml ] || cozybake secrets new; cozybake render -o rendered");
        for (flag, kind, extract) in [
            (
                "",
                "iso9660",
                "xorriso -abort_on WARNING -osirrox on -indev seed -extract / files",
            ),
            (
                "",
                "iso9660",
                "xorriso -abort_on WARNING -osirrox on -read_fs norock -indev seed -extract / files",
            ),
            (
                "--fat",
                "vfat",
                "fsck.fat -n seed; mkdir files; mcopy -s -i seed '::*' files",
            ),
        ] {
            lab.sh(&format!(
                "rm -rf files; cozybake iso --layout {layout} {flag} -o seed; {extract}; cmp rendered files/{main}"
            ));
            assert_eq!(
                lab.sh("for tag in LABEL TYPE; do blkid -p -s $tag -o value seed; done"),
                format!("{label}\n{kind}")
            );
            let listed = lab.sh(r"find files -type f -printf '%s %P\n' | sort -k2");
            assert_eq!(
                lab.sh("cozybake inspect --list seed | awk -v RS= 'NR == 2' | xargs -L1"),
                listed
            );
            lab.sh(&format!("cozybake inspect seed | grep 'labelled {label}$'"));
        }
    }
}

#[test]
fn an_image_is_never_written_to_a_terminal() {
    let ran = Lab::new()
        .try_sh("script --quiet --return --command 'cozybake iso --distro debian12' /dev/null");
    assert!(
        ran.code == 2 && ran.stdout.contains("add `-o FILE`") && !ran.stdout.contains("CD001"),
        "{ran}"
    );
}

#[test]
fn xz_and_cpio_read_what_is_embedded_in_a_live_iso() {
    let lab = Lab::new();
    let nodes = "nodes: [{name: n, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:10'}]\nnetwork: {prefix: 24}";
    lab.write(
        "cozybake.yaml",
        format!("distro: fcos\nprovider: metal\n{nodes}"),
    );
    lab.write(
        "live/coreos/igninfo.json",
        r#"{"file": "images/ignition.img"}"#,
    );
    lab.write("live/images/ignition.img", vec![0; 256 << 10]);
    let members = lab.sh("xorrisofs -R -J -o live.iso live
        cozybake secrets new; cozybake iso --embed live.iso -o node.iso
        xorriso -osirrox on -indev node.iso -extract /images/ignition.img area.xz
        xz --robot --list area.xz | grep -q CRC32
        xz -d <area.xz | cpio --quiet -i --to-stdout config.ign | cmp - <(cozybake render)
        xz -d <area.xz | cpio --quiet -t");
    let folder = "etc/coreos-firstboot-network";
    assert_eq!(
        members,
        format!("etc\n{folder}\nconfig.ign\n{folder}/cozybake-ether0.nmconnection")
    );
}

/// The host's kernel may have no bonds or VLANs, so the machines answer each other.
#[test]
fn slow_machines_boot_from_each_medium_onto_a_vlan_over_a_bond() {
    let lab = Lab::new();
    let media = [
        ("nocloud", ""),
        ("drive", "--layout config-drive"),
        ("fat", "--fat"),
    ];
    let mac = |number: usize, nic: usize| format!("52:54:00:00:0{number}:0{nic}");
    let mut nodes = String::new();
    for (number, (name, _)) in (1..).zip(media) {
        let (a, b) = (mac(number, 1), mac(number, 2));
        lab.write(
            &format!("{name}.yaml"),
            format!(
                "ethernets: {{a: {{match: {{macaddress: '{a}'}}}}, b: {{match: {{macaddress: '{b}'}}}}}}
bonds:
  bond0: {{interfaces: [a, b], parameters: {{mode: active-backup, mii-monitor-interval: 150}}, addresses: [10.0.0.1{number}/24]}}
vlans:
  bond0.100: {{id: 100, link: bond0, addresses: [10.0.100.{number}/24], routes: [{{to: default, via: 10.0.100.254}}]}}"
            ),
        );
        nodes += &format!(
            "\n  - {{name: {name}, role: agent, ip: 10.0.100.{number}, network: {name}.yaml}}"
        );
    }
    lab.cluster(&format!(
        "name: lab\ndistro: debian12\nnodes:\n  - {{name: absent, role: server, ip: 10.0.100.9}}{nodes}"
    ));
    let start = |(number, (name, flags)): (usize, (&str, &str))| {
        lab.sh(&format!(
            "cozybake iso --node {name} {flags} -o {name}.seed"
        ));
        let (seed, small) = (
            lab.path(&format!("{name}.seed")),
            Hardware {
                memory_mib: 1024,
                ..Hardware::default()
            },
        );
        let hardware = if name == "fat" {
            Hardware {
                disks: vec![seed],
                ..small
            }
        } else {
            Hardware {
                cdrom: Some(seed),
                ..small
            }
        };
        lab.machine(name)
            .no_seed()
            .nic()
            .mac(&mac(number, 1))
            .nic()
            .mac(&mac(number, 2))
            .vm(hardware)
            .start()
    };
    let guests: Vec<_> = (1..).zip(media).map(start).collect();
    for (index, guest) in guests.iter().enumerate() {
        // Past the download of k3s, and holding its own address.
        guest.wait_until("cozybake-node status | grep absent || [ ${PIPESTATUS[1]} = 0 ]");
        let name = guest.name();
        assert_eq!(
            guest.sh("hostname; cat /var/lib/cloud/data/instance-id"),
            format!("{name}\nlab-{name}")
        );
        let state = guest.sh("cat /proc/net/bonding/bond0; ip -d address show bond0.100; ip route");
        for part in [
            "active-backup",
            "Interval (ms): 150",
            "bond0.100@bond0",
            "802.1Q id 100",
            "default via 10.0.100.254",
        ] {
            assert!(state.contains(part), "`{part}` is not in:\n{state}");
        }
        assert_eq!(state.matches("Slave Interface").count(), 2);
        guest.sh("ip link set dev $(cat /sys/class/net/bond0/bonding/active_slave) down");
        guest.wait_until(&format!(
            "(timeout 5 bash -c ': </dev/tcp/10.0.100.{}/9' || :) |& grep refused",
            (index + 1) % 3 + 1
        ));
    }
}
