//! When the engine starts before the storage packages are installed, and when it must not.

use crate::node::{Node, assert_has, on_node};

const CLUSTER: &str = "distro: ubuntu2404
nodes:
  - {name: s1, role: server, ip: 10.0.0.10, data_disks: [/dev/disk/by-id/data-1]}
  - {name: a1, role: agent, ip: 10.0.0.20}";
const START: &str = "systemctl start --no-block --job-mode=ignore-dependencies k3s";
const DISK: &str = "/dev/disk/by-id/data-1";

/// After the install stage, on an image that has none of the packages.
fn downloaded(name: &str, test: impl Fn(&Node)) {
    on_node(CLUSTER, name, |node| {
        node.skip_downloads();
        node.write(DISK, "");
        node.write("/etc/lvm/lvmlocal.conf", "");
        node.fake("apt-cache", r"printf '  Candidate: 1\n%.0s' ${@:2}");
        node.finishes("install");
        test(node);
    });
}

fn host_stage(node: &Node) -> String {
    node.finishes("host");
    node.calls(&["systemctl start", "apt-get", "curl -f", "pvcreate"])
        .join("\n")
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        assert_has(rest, &[part]);
        rest = rest.split_once(part).unwrap().1;
    }
}

#[test]
fn a_new_cluster_starts_between_the_downloads_and_the_storage_packages() {
    downloaded("s1", |node| {
        assert_in_order(
            &node.calls(&["apt-get"]).join("\n"),
            &[
                " install iptables curl ",
                " install --download-only nfs-common open-iscsi multipath-tools lvm2 thin-provisioning-tools ",
                "linux-headers-6.1.0-1-amd64\n",
                " install --download-only zfsutils-linux",
            ],
        );
        let calls = host_stage(node);
        assert_in_order(
            &calls,
            &[
                START,
                " install -f nfs-common ",
                " install -f zfsutils-linux",
                "start iscsid",
                "pvcreate",
            ],
        );
        assert!(!calls.contains("update"), "{calls}");

        // The next boot of a member has the usual order, and installs nothing.
        node.make_member();
        let calls = host_stage(node);
        assert!(!calls.contains(START) && !calls.contains("apt-get"));
    });
}

#[test]
fn a_member_resumes_after_a_power_cut_without_the_network() {
    downloaded("s1", |node| {
        node.make_member();
        node.finishes("install");
        assert!(node.calls(&["apt-get", "curl"]).is_empty());
        let calls = host_stage(node);
        assert_in_order(&calls, &[START, " install -f nfs-common "]);
        assert!(!calls.contains("update"), "{calls}");
    });
}

#[test]
fn a_node_that_has_not_joined_resumes_from_the_cache_before_any_repair() {
    downloaded("s1", |node| {
        node.write("/var/lib/dpkg/updates/0001", "");
        node.finishes("install");
        let calls = node.calls(&["apt-get"]).join("\n");
        let (before_repair, _) = calls.split_once(" clean").unwrap();
        assert_in_order(
            before_repair,
            &[" install -f nfs-common ", " install -f zfsutils-linux"],
        );
        assert!(!before_repair.contains("update"), "{calls}");
    });
}

#[test]
fn an_emptied_cache_is_filled_again_and_a_failed_zfs_is_only_a_warning() {
    downloaded("s1", |node| {
        node.fake(
            "apt-get",
            "[[ $* == *' -f '* || $* == *zfs* ]] && echo 'E: gone' && exit 100",
        );
        assert_in_order(&host_stage(node), &["update", " install nfs-common "]);
        assert_has(
            &node.read("/run/cozybake/notes"),
            &["going on without ZFS: E: gone"],
        );
    });
}

#[test]
fn a_late_or_rebuilt_node_finishes_its_host_before_it_starts() {
    type Sign = fn(&Node);
    let signs: [(&str, Sign); 4] = [
        ("a1", |node| node.write("/web/10.0.0.10:6443/index", "")),
        ("s1", |node| node.write("/var/lib/cozybake/seen", "")),
        ("s1", |node| node.fake("wipefs", "echo LVM2_member")),
        ("s1", |node| node.remove(DISK)),
    ];
    for (name, leave_sign) in signs {
        downloaded(name, |node| {
            leave_sign(node);
            node.run_for("host", 0);
            let calls = node.calls(&["systemctl start", "apt-get"]).join("\n");
            assert_has(&calls, &[" install -f nfs-common "]);
            assert!(!calls.contains(START) && !node.has("/run/cozybake/head-start"));
        });
    }
    downloaded("a1", |node| assert_has(&host_stage(node), &[START]));
}

#[test]
fn storage_objects_and_the_platforms_end_wait_for_the_host() {
    downloaded("s1", |node| {
        node.write("/units/k3s.service", "");
        node.fake("systemctl", "[[ $* == 'start cozybake@host' ]] && exit 1");
        assert!(!node.run_for("platform", 10));
        let calls = node.calls(&["k3s"]).join("\n");
        assert_has(&calls, &["\"25-satellites.yaml\":\"done\""]);
        assert!(!calls.contains("30-storage") && !calls.contains("complete"));
    });
}
