//! Modules, the LVM filter and the firewall.

use crate::node::{assert_has, on_node};

const CLUSTER: &str = "distro: debian12\nhost: {metadata_addresses: [192.0.2.9]}";
const LVM: &str = "/etc/lvm/lvmlocal.conf";

#[test]
fn only_modules_that_load_are_kept_and_only_a_required_one_stops_the_stage() {
    on_node(CLUSTER, "server-1", |node| {
        node.set("MODULES=(geneve) OPTIONAL_MODULES=(overlay kvm)");
        node.fake("modprobe", "exit 1");
        assert_has(
            &node.stalls("host"),
            &["kernel 6.1.0-1-amd64 cannot load geneve"],
        );
        node.fake("modprobe", "[[ $1 == overlay ]] && exit 1");
        node.finishes("host");
        assert_eq!(
            node.read("/etc/modules-load.d/cozystack.conf"),
            "geneve\nkvm_intel\n"
        );
        node.write("/proc/cpuinfo", "CPU implementer : 0x41\n");
        node.finishes("host");
        assert_eq!(
            node.read("/etc/modules-load.d/cozystack.conf"),
            "geneve\nkvm\n"
        );
    });
}

#[test]
fn huge_pages_are_reserved_where_the_kernel_has_their_size() {
    on_node(
        "distro: debian12\ntuning: {hugepages_2mi: 4, hugepages_1gi: 2}",
        "server-1",
        |node| {
            node.write(
                "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages",
                "0\n",
            );
            node.finishes("host");
            assert_eq!(
                node.read("/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"),
                "4\n"
            );
            assert_has(
                &node.read("/run/cozybake/notes"),
                &["fewer than 2 huge pages of 1048576 KiB"],
            );
        },
    );
}

#[test]
fn a_reservation_that_the_machine_cannot_spare_stops_it_before_pages_are_taken() {
    const PAGES: &str = "/sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages";
    // The machine has 4 CPUs and 31250 MiB.
    for (tuning, reason) in [
        (
            "reserved_cpus: '0,2-4'",
            "has no CPU 4 (lower tuning.reserved_cpus",
        ),
        ("reserved_cpus: '0-2,1-3'", "all 4 CPUs"),
        (
            "reserved_memory: 1Ti",
            "1048576 MiB, and this machine has 31250",
        ),
        (
            "reserved_memory: 8Gi, hugepages_1gi: 20, hugepages_2mi: 1024",
            "30720 MiB",
        ),
        ("hugepages_1gi: 64", "65536 MiB"),
    ] {
        let cluster = format!("distro: debian12\ntuning: {{{tuning}}}");
        on_node(&cluster, "server-1", |node| {
            node.write(PAGES, "0\n");
            assert_has(&node.stalls("host"), &[reason, "larger machine"]);
            assert_eq!(node.read(PAGES), "0\n");
        });
    }
    let fitting = "distro: debian12\ntuning: {reserved_cpus: '0-1,03', reserved_memory: 4096Mi}";
    on_node(fitting, "server-1", |node| node.finishes("host"));
}

#[test]
fn networkd_is_not_restarted_under_an_iscsi_session() {
    on_node(CLUSTER, "server-1", |node| {
        let calls = || {
            node.finishes("host");
            node.remove("/var/lib/cozybake/network-ready");
            node.calls(&["systemctl restart", "networkctl"])
        };
        node.write("/units/systemd-networkd", "");
        assert_eq!(calls(), ["systemctl restart systemd-networkd"]);
        node.write("/sys/class/iscsi_session/session1/state", "LOGGED_IN\n");
        assert_eq!(calls(), ["networkctl reload"]);
    });
}

#[test]
fn the_lvm_filter_spares_the_hosts_volumes_and_keeps_its_rules() {
    on_node(CLUSTER, "server-1", |node| {
        node.write(LVM, "devices {\n global_filter = [\n \"r|sdx|\" ]\n}\n");
        node.write("/etc/crypttab", "home /dev/sdb\n");
        node.fake("pvs", "echo '  /dev/loop99'");
        node.fake(
            "lvmconfig",
            r#"grep -q cozybake $ROOT/etc/lvm/* || { echo 'global_filter=["r|sdx|"]'; exit; }"#,
        );
        node.finishes("host");
        let filter = r#"devices { global_filter = ["r|^/dev/drbd.*|","r|^/dev/zd.*|","r|sdx|"] } # cozybake"#;
        assert_eq!(
            node.read(LVM),
            format!("{filter}\ndevices {{\n# global_filter = [\n# \"r|sdx|\" ]\n}}\n")
        );
        node.finishes("host");
        assert!(node.calls(&["pvs"]).is_empty());
    });
}

#[test]
fn a_filter_that_hides_a_volume_is_taken_back() {
    on_node(CLUSTER, "server-1", |node| {
        node.fake(
            "pvs",
            "grep -qs cozybake $ROOT/etc/lvm/lvmlocal.conf || echo /dev/sdx",
        );
        assert_has(
            &node.stalls("host"),
            &["the filter failed, or hid a volume"],
        );
        assert_eq!(node.read(LVM), "local {}\n");
    });
}

#[test]
fn the_cluster_is_admitted_by_the_firewall_that_is_on() {
    on_node(CLUSTER, "server-1", |node| {
        let rules = || {
            node.finishes("host");
            node.calls(&["iptables", "ufw", "firewall-cmd"]).join("\n")
        };
        let guard = "-I PREROUTING -d 192.0.2.9 -p tcp --dport 80 -j DROP";
        assert_has(
            &rules(),
            &[
                guard,
                "-I INPUT -s 10.42.0.0/16 -j ACCEPT",
                "-I FORWARD -d 10.42.0.0/16 -j ACCEPT",
            ],
        );

        node.sh("install -Dm755 fake usr/sbin/ufw");
        node.write("/etc/ufw/ufw.conf", "ENABLED=yes\n");
        let by_ufw = rules();
        assert_has(
            &by_ufw,
            &[
                guard,
                "ufw prepend allow from 10.42.0.0/16",
                "ufw allow 6443/tcp",
            ],
        );
        assert!(!by_ufw.contains("INPUT"));

        node.write("/units/firewalld", "");
        node.fake(
            "firewall-cmd",
            "[[ $3 == --get-zone-of-source=10.42.* ]] && exit 1",
        );
        let by_firewalld = rules();
        assert_has(
            &by_firewalld,
            &[
                "raw PREROUTING 0 -d 192.0.2.9",
                "--zone=trusted --add-source=10.42.0.0/16",
            ],
        );
        assert!(by_firewalld.ends_with("--reload") && !by_firewalld.contains("--add-source=10.43"));
        assert!(node.calls(&["iptables", "ufw"]).is_empty());

        node.set("TRUSTED_RANGES=()");
        assert!(!rules().contains("--add-port"));
    });
}
