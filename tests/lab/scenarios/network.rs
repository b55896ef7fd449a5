//! Static networks, judged by cloud-init's own converter, by netplan, and by the programs that bring them up.

use cozybake_lab::{Guest, Hardware, Image, Lab, lab_file};

const NETWORK: &str = r#"
ethernets:
  left: {match: {macaddress: "52:54:00:00:01:01"}, set-name: lan0, mtu: 9000}
  eno2: {mtu: 9000}
  eno3: {}
bonds:
  bond0:
    interfaces: [left, eno2]
    mtu: 9000
    parameters: {mode: 802.3ad, lacp-rate: fast, mii-monitor-interval: 100, min-links: 1, transmit-hash-policy: layer3+4, up-delay: 200}
vlans:
  bond0.100:
    id: 100
    link: bond0
    addresses: [10.0.0.10/24, "2001:db8::10/64"]
    routes: [{to: default, via: 10.0.0.1}, {to: 10.9.0.0/16, via: 10.0.0.2, metric: 50}]
    nameservers: {addresses: [10.0.0.53], search: [example.com]}
"#;

/// Everything that cloud-init writes, without spaces and quotes.
fn convert(lab: &Lab, guest: &Guest, input: &str, kind: &str, renderer: &str) -> String {
    let distro = match renderer {
        "netplan" => "debian",
        _ if input.starts_with("leap15") => "sles",
        _ => "rhel",
    };
    let written = guest.offline_sh(&format!(
        r#"cp {} "$ROOT/input"; rm -rf "$ROOT"/{{out,etc/netplan/*}}; mount -t proc proc "$ROOT/proc"; mount --rbind /dev "$ROOT/dev"
        chroot "$ROOT" cloud-init devel net-convert -p /input -k {kind} -O {renderer} -D {distro} -d /out -m lan0,52:54:00:00:01:01
        grep -rh '' "$ROOT"/{{out,etc/netplan}}"#,
        lab.path(input).display()
    ));
    written.replace([' ', '"', '\''], "")
}

#[track_caller]
fn assert_has(text: &str, parts: &str) {
    for part in parts.split_whitespace() {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

#[test]
fn bond_options_and_routes_survive_cloud_inits_converter() {
    let lab = Lab::new();
    lab.write("net.yaml", NETWORK);
    for distro in ["ubuntu2404", "rocky9", "leap15"] {
        lab.write(
            "cozybake.yaml",
            format!("distro: {distro}\nnodes: [{{name: n, role: server, ip: 10.0.0.10, network: net.yaml}}]"),
        );
        lab.sh(&format!(
            "[ -e *.secrets.yaml ] || cozybake secrets new; cozybake render --all -o {distro}"
        ));
    }
    lab.sh("cozybake iso --layout config-drive -o drive.iso; xorriso -osirrox on -indev drive.iso -extract / drive");
    let drive = (
        "drive/openstack/latest/network_data.json",
        "network_data.json",
    );
    let kernel_options = "mode=802.3ad miimon=100 xmit_hash_policy=layer3+4 updelay=200";

    // cloud-init 22.4 and 25.1, which spell the options differently.
    for (image, is_new) in [(Image::debian12(), false), (Image::debian13(), true)] {
        let guest = lab.machine("judge").image(image).no_seed().create();
        for (input, kind) in [("ubuntu2404/n/network-config", "yaml"), drive] {
            assert_has(
                &convert(&lab, &guest, input, kind, "netplan"),
                "mode:802.3ad lacp-rate:fast mii-monitor-interval:100 min-links:1 transmit-hash-policy:layer3+4 up-delay:200
                 set-name:lan0 mtu:9000 id:100 10.0.0.10/24 2001:db8::10/64 via:10.0.0.1 to:10.9.0.0/16 metric:50 10.0.0.53 example.com",
            );
        }
        for (input, kind) in [("rocky9/n/network-config", "yaml"), drive] {
            let sysconfig = convert(&lab, &guest, input, kind, "sysconfig");
            assert_has(&sysconfig, kernel_options);
            assert_has(
                &sysconfig,
                "lacp_rate=fast min_links=1 MASTER=bond0 MTU=9000 PHYSDEV=bond0 IPADDR=10.0.0.10",
            );
            assert_has(
                &sysconfig,
                "GATEWAY=10.0.0.1 ADDRESS0=10.9.0.0 METRIC0=50 10.0.0.53 example.com",
            );
            // No distro that we know pairs a config drive's bond with NetworkManager under
            // cloud-init 22.4.
            if is_new || kind == "yaml" {
                let keyfiles = convert(&lab, &guest, input, kind, "network-manager");
                assert_has(&keyfiles, kernel_options);
                assert_has(
                    &keyfiles,
                    "slave-type=bond mtu=9000 id=100 address1=10.0.0.10/24 10.9.0.0/16,10.0.0.2 dns=10.0.0.53",
                );
                // That renderer learnt these in 24.4, which the RHEL family has.
                assert_has(
                    &keyfiles,
                    if is_new {
                        "lacp_rate=fast min_links=1 10.0.0.2,50"
                    } else {
                        ""
                    },
                );
            }
        }
        let wicked = convert(&lab, &guest, "leap15/n/network-config", "yaml", "sysconfig");
        assert_has(&wicked, kernel_options);
        assert_has(
            &wicked,
            "BONDING_MODULE_OPTS ETHERDEVICE=bond0 VLAN_ID=100 IPADDR=10.0.0.10 nameserver10.0.0.53",
        );
        let netplan = lab.path("ubuntu2404/n/network-config");
        guest.offline_sh(&format!(
            r#"sed -e '1inetwork:' -e 's/^/  /' {} | install -m600 /dev/stdin "$ROOT/etc/netplan/ours.yaml"
            chroot "$ROOT" /usr/libexec/netplan/generate
            grep -q LACPTransmitRate=fast "$ROOT"/run/systemd/network/*bond0.netdev"#,
            netplan.display()
        ));
    }
}

/// Each line of the file `netplan-cases` is more of a network, in flow style. Netplan is the judge
/// of whether it is valid, and of whether it means the same after cozybake has written it again.
#[test]
fn netplan_and_check_agree_on_what_only_netplan_reads() {
    let lab = Lab::new();
    lab.sh(&format!(
        "echo 'distro: debian12' >cozybake.yaml; cozybake secrets new; cp {} .",
        lab_file("scenarios/netplan-cases").display()
    ));
    for (distro, image) in [
        ("debian12", Image::debian12()),
        ("debian13", Image::debian13()),
    ] {
        lab.write(
            "cozybake.yaml",
            format!("distro: {distro}\nprovider: metal\nnodes: [{{name: n, role: server, ip: 10.0.0.10, network: net.yaml}}]"),
        );
        lab.sh(&format!(
            r#"number=0
            grep '^[a-z]' netplan-cases | while IFS='|' read -r ethernets sections; do
                case={distro}/$((++number)); mkdir -p "$case"/{{theirs,ours}}/etc/netplan
                echo "network: {{ethernets: {{lan: {{addresses: [10.0.0.10/24]}}, $ethernets}}, $sections}}" >net.yaml
                install -m600 net.yaml "$case/theirs/etc/netplan/net.yaml"
                if cozybake render --all -o out 2>"$case/said"; then
                    sed -e '1inetwork:' -e 's/^/  /' out/n/network-config | install -m600 /dev/stdin "$case/ours/etc/netplan/net.yaml"
                fi
            done"#
        ));
        let guest = lab.machine(distro).image(image).no_seed().create();
        let verdicts = guest.offline_sh(&format!(
            r#"cp -a {} "$ROOT/cases"; mount -t proc proc "$ROOT/proc"; mount --rbind /dev "$ROOT/dev"; cd "$ROOT/cases"
            generate() {{ chroot "$ROOT" /usr/libexec/netplan/generate --root-dir "/cases/$1" >>"$1.said" 2>&1; }}
            lines() {{ sed 's,/32$,,' "$1"/run/systemd/network/* | sort -u; }}
            for case in *; do
                if [ ! -e "$case/ours/etc/netplan/net.yaml" ]; then
                    if generate "$case/theirs"; then verdict='only netplan takes it'; else verdict=refused; fi
                elif ! generate "$case/theirs" || ! generate "$case/ours"; then
                    verdict='only cozybake takes it'
                else
                    lost=$(comm -23 <(lines "$case/theirs") <(lines "$case/ours"))
                    verdict=${{lost:-taken}}
                fi
                echo "$verdict"
                [[ $verdict = taken || $verdict = refused ]] || cat "$case/theirs/etc/netplan/net.yaml" "$case"/*said
            done"#,
            lab.path(distro).display()
        ));
        let count = |verdict| verdicts.lines().filter(|line| *line == verdict).count();
        assert_eq!(
            count("taken") + count("refused"),
            verdicts.lines().count(),
            "on {distro}:\n{verdicts}"
        );
        assert!(count("taken") >= 20 && count("refused") >= 20, "{verdicts}");
    }
}

/// Two NICs in a bond, a VLAN on that, and a bridge on the VLAN.
fn stacked(number: u8) -> String {
    format!(
        r#"{{
  ethernets: {{a: {{match: {{macaddress: "52:54:00:00:0{number}:01"}}}}, b: {{match: {{macaddress: "52:54:00:00:0{number}:02"}}}}}},
  bonds: {{bond0: {{interfaces: [a, b], parameters: {{mode: active-backup, mii-monitor-interval: 150, up-delay: 300}}}}}},
  vlans: {{tagged: {{id: 100, link: bond0, mtu: 1400}}}},
  bridges: {{br1: {{interfaces: [tagged], addresses: [10.0.100.{number}/24], nameservers: {{addresses: [10.0.100.53]}},
    routes: [{{to: default, via: 10.0.100.254}}, {{to: 10.9.0.0/16, via: 10.8.0.1, on-link: true, metric: 50}}]}}}}}}"#
    )
}

/// The host's kernel may have no bonds or VLANs, so the two machines answer each other.
#[test]
fn slow_networkd_and_network_manager_bring_up_what_ignition_wrote() {
    let lab = Lab::new();
    lab.cluster(&format!(
        "distro: flatcar\nprovider: metal\nnodes:
  - {{name: networkd, role: server, ip: 10.0.100.1, network: {}}}
  - {{name: keyfiles, role: agent, ip: 10.0.100.2, distro: fcos, network: {}}}",
        stacked(1).replace('\n', ""),
        stacked(2).replace('\n', "")
    ));
    let start = |node: &str, number: u8| {
        let apply = lab_file("scenarios/ignition/apply");
        lab.sh(&format!(
            "cozybake render --node {node} -o {node}.ign; {} {node}.ign $PWD/{node}",
            apply.display()
        ));
        let machine = lab
            .machine(node)
            .image(Image::debian12().stock().with("network-manager"))
            .no_seed();
        let machine = (1..=2).fold(machine, |machine, nic| {
            machine.nic().mac(&format!("52:54:00:00:0{number}:0{nic}"))
        });
        machine
            .vm(Hardware {
                memory_mib: 1024,
                ..Hardware::default()
            })
            .start()
    };
    let guests = [start("networkd", 1), start("keyfiles", 2)];
    for (guest, (folder, on, off)) in guests.iter().zip([
        ("etc/systemd/network", "systemd-networkd", "NetworkManager"),
        (
            "etc/NetworkManager/system-connections",
            "NetworkManager",
            "systemd-networkd",
        ),
    ]) {
        guest.write(
            "/root/files.b64",
            lab.sh(&format!("tar -C {} -c {folder} | base64", guest.name())),
        );
        guest.sh(&format!(
            "base64 -d /root/files.b64 | tar -C / -x; systemctl mask {off}; systemctl enable {on}"
        ));
        guest.reboot();
    }
    for (guest, peer) in guests.iter().zip([2, 1]) {
        let reaches_peer =
            format!("(timeout 5 bash -c ': </dev/tcp/10.0.100.{peer}/9' || :) |& grep refused");
        guest.wait_until(&reaches_peer);
        let state = guest
            .sh("cat /proc/net/bonding/bond0; ip -d link show tagged; ip route")
            .replace(' ', "");
        assert_has(
            &state,
            "active-backup (ms):150 UpDelay(ms):300 tagged@bond0 mtu1400 masterbr1 802.1Qid100",
        );
        assert_has(
            &state,
            "defaultvia10.0.100.254 10.9.0.0/16via10.8.0.1 metric50onlink",
        );
        assert_eq!(state.matches("SlaveInterface").count(), 2);
        guest.sh("ip link set dev $(cat /sys/class/net/bond0/bonding/active_slave) down");
        guest.wait_until(&reaches_peer);
    }
    guests[0].sh("networkctl status br1 | grep 10.0.100.53");
    guests[1].sh("nmcli device show br1 | grep 10.0.100.53");
}
