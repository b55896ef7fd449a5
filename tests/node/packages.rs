//! What each package manager is asked for, and when the machine reboots.

use crate::node::{Node, assert_has, on_node};

fn installing(cluster: &str, test: impl Fn(&Node)) {
    on_node(cluster, "server-1", |node| {
        node.skip_downloads();
        test(node);
    });
}

fn has_kernel(node: &Node, release: &str) {
    node.fake(
        "uname",
        &format!("[[ $1 == -r ]] && echo {release} && exit"),
    );
}

#[test]
fn another_distro_is_refused_unless_the_machine_is_a_member_which_installs_nothing() {
    installing("distro: debian12", |node| {
        node.write("/etc/os-release", "ID=debian\nVERSION_ID=120\n");
        assert_has(
            &node.stalls("install"),
            &["this file is for debian12, but the machine runs debian 120"],
        );
        node.make_member();
        node.write("/proc/meminfo", "MemTotal: 7900000 kB\n");
        node.finishes("install");
        assert!(node.calls(&["apt", "dpkg", "curl"]).is_empty());
        assert_eq!(
            node.status()["notes"][0],
            "Cozystack needs 24 GB of memory, and this machine has 8"
        );
    });
}

#[test]
fn a_processor_that_is_not_x86_64_v2_is_warned_of() {
    installing("distro: flatcar", |node| {
        node.finishes("install");
        assert!(!node.has("/run/cozybake/notes"));
        for processor in ["flags\t\t: sse sse2 pni cx16\n", "Features\t: fp asimd\n"] {
            node.write("/proc/cpuinfo", processor);
            node.finishes("install");
            assert_has(&node.read("/run/cozybake/notes"), &["x86-64-v2"]);
            node.remove("/run/cozybake/notes");
        }
    });
}

#[test]
fn a_package_that_brings_a_newer_kernel_brings_its_headers_unless_they_are_held() {
    installing("distro: ubuntu2404\nhost: {zfs: false}", |node| {
        node.set("PACKAGES=() KERNEL_PACKAGES=() OPTIONAL_KERNEL_PACKAGES=()");
        node.fake(
            "dpkg-query",
            r"printf 'installed linux-%s\n' {image,headers}-virtual headers-{6.1.0-1,held}",
        );
        node.fake("apt-mark", "echo linux-headers-held");
        node.fake("apt-cache", "echo '  Candidate: 1'");
        node.finishes("install");
        let install = node.calls(&["apt-get"]).pop().unwrap();
        assert!(
            install.ends_with(" linux-image-extra-virtual linux-headers-virtual"),
            "{install}"
        );
    });
}

#[test]
fn apt_installs_what_is_missing_and_the_optional_packages_that_exist() {
    installing("distro: ubuntu2404\nhost: {drbd_dkms: true}", |node| {
        node.set("PACKAGES=(curl lvm2)");
        node.fake(
            "dpkg-query",
            r"printf 'installed %s\n' curl linux-image-generic",
        );
        node.fake(
            "apt-cache",
            "[[ $2 == *extra-generic ]] || echo '  Candidate: 1'",
        );
        node.fake(
            "apt-get",
            "[[ $* == *zfsutils* ]] && echo 'E: no ZFS' && exit 100",
        );
        node.fake("curl", "exit");
        node.write("/etc/apt/sources.list.d/other.list", "");
        node.finishes("install");
        let wanted = "install lvm2 linux-modules-extra-6.1.0-1-amd64 linux-headers-generic linux-headers-6.1.0-1-amd64";
        assert_has(
            &node.calls(&["apt-get"]).join("\n"),
            &[wanted, "install drbd-dkms"],
        );
        assert_eq!(node.status()["notes"][0], "going on without ZFS: E: no ZFS");
        let source = node.read("/etc/apt/sources.list.d/linbit.list");
        assert_has(
            &source,
            &[
                "deb [signed-by=/etc/apt/keyrings/linbit.asc] https://",
                "ubuntu stable main\n",
            ],
        );
    });
}

#[test]
fn lost_kernel_packages_cost_one_reboot_but_a_dead_mirror_none() {
    installing("distro: debian12", |node| {
        node.write("/etc/apt/sources.list.d/other.list", "");
        node.fake("dpkg-query", "echo installed linux-image-amd64");
        node.fake(
            "apt-get",
            "[[ $* == *update ]] && echo 'E: no mirror' && exit 100",
        );
        assert_eq!(node.stalls("install"), "retrying: E: no mirror ()");
        assert!(node.calls(&["systemctl reboot"]).is_empty());

        node.remove("/fakes/apt-get");
        node.stalls("install");
        assert_has(
            &node.calls(&["apt-get", "systemctl reboot"]).join("\n"),
            &["install linux-image-amd64\nsystemctl reboot"],
        );
        assert_has(
            &node.stalls("install"),
            &["has linux-headers-6.1.0-1-amd64, even after a reboot (use a newer"],
        );
        assert!(node.calls(&["systemctl reboot"]).is_empty());
    });
}

#[test]
fn dnf_finds_an_old_kernels_packages_in_the_archives_and_then_drops_those() {
    installing("distro: rocky9", |node| {
        has_kernel(node, "5.14.0-1.el9_4.aarch64+64k");
        node.write("/etc/pki/rpm-gpg/one", "");
        node.write("/etc/pki/rpm-gpg/two", "");
        node.fake("rpm", "exit 1");
        node.fake("selinuxenabled", "exit");
        node.fake(
            "dnf",
            r#"cat $ROOT/etc/yum.repos.d/cozybake-archive2.repo >>$ROOT/seen 2>/dev/null &&
            [[ $2 == repoquery ]] && printf '%s\n' "${@:5}""#,
        );
        node.finishes("install");
        let keys = "gpgkey=file:///etc/pki/rpm-gpg/one file:///etc/pki/rpm-gpg/two\n";
        assert_has(
            &node.read("/seen"),
            &["/rocky/9.4/AppStream/$basearch/os\n", keys],
        );
        assert!(
            !node.has("/etc/yum.repos.d/cozybake-archive1.repo")
                && node.has("/etc/yum.repos.d/k3s.repo")
        );
        let calls = node.calls(&["dnf -y --setopt", "restorecon"]).join("\n");
        assert_has(
            &calls,
            &[
                "kernel-64k-devel-5.14.0-1.el9_4.aarch64 ",
                "k3s-selinux openssh\nrestorecon -Ri /usr/local/bin/k3s",
            ],
        );
        assert_has(
            node.status()["notes"][0].as_str().unwrap(),
            &["without ZFS: OpenZFS has no build for kernel"],
        );
    });
}

#[test]
fn zyppers_news_is_no_error() {
    installing("distro: leap15", |node| {
        has_kernel(node, "6.4.0-150600.23-default");
        node.fake(
            "rpm",
            "[[ $1 == -qf ]] && echo kernel-default-6.4.0-150600.23.2.x86_64 || exit 1",
        );
        node.fake("zypper", "[[ $* == *no-recommends* ]] && exit 104");
        assert_eq!(node.stalls("install"), "retrying: exit status 1 ()");
        node.fake("zypper", "[[ $* == *no-recommends* ]] && exit 106");
        node.finishes("install");
        assert_has(
            &node.calls(&["zypper"]).join("\n"),
            &["kernel-default-devel-6.4.0-150600.23.2"],
        );
    });
}

#[test]
fn suses_minimal_kernel_is_replaced_and_only_another_release_needs_a_reboot() {
    installing("distro: leap15", |node| {
        node.fake("rpm", "[[ $* == *-base && -e $ROOT/replaced ]] && exit 1");
        node.fake("zypper", "touch $ROOT/replaced");
        node.stalls("install");
        assert_has(
            &node.calls(&["zypper", "systemctl reboot"]).join("\n"),
            &[" kernel-amd64 !kernel-amd64-base\nsystemctl reboot"],
        );

        node.remove("/replaced");
        node.write("/lib/modules/6.1.0-1-amd64/kernel/vhost_net.ko", "");
        node.finishes("install");
        assert!(node.has("/replaced"));
    });
}

#[test]
fn layered_packages_go_into_one_transaction_which_is_tried_three_times() {
    for (distro, tool) in [("fcos", "rpm-ostree"), ("microos", "transactional-update")] {
        installing(&format!("distro: {distro}"), |node| {
            node.fake("rpm", "[[ $* == *lvm2 || $* == *selinux ]] && exit 1");
            node.fake("selinuxenabled", "exit");
            for _ in 0..3 {
                node.stalls("install");
                let calls = node.calls(&[tool, "systemctl reboot"]);
                assert_has(&calls.join("\n"), &[" lvm2 k3s-selinux\nsystemctl reboot"]);
                node.remove("/run/cozybake/layered");
            }
            assert_has(
                &node.stalls("install"),
                &["not active yet: lvm2 k3s-selinux, even after a reboot"],
            );

            node.remove("/fakes/rpm");
            node.finishes("install");
            assert!(node.calls(&[tool, "systemctl reboot"]).is_empty());
        });
    }
}

#[test]
fn a_live_system_goes_without_packages() {
    installing("distro: fcos", |node| {
        node.fake("rpm", "[[ $* == *lvm2 ]] && exit 1");
        node.write("/run/ostree-live", "");
        node.finishes("install");
        assert_eq!(node.status()["notes"][0], "a live system goes without lvm2");
    });
}

#[test]
fn certificates_and_time_servers_come_before_the_packages() {
    installing(
        "distro: debian12\nhost: {ca_certificates: [site-ca.pem], ntp_servers: [ntp.example.com]}",
        |node| {
            node.set("KERNEL_PACKAGES=()");
            node.write("/etc/chrony/chrony.conf", "pool 2.debian.pool.ntp.org\n");
            node.write("/units/chrony", "");
            node.finishes("install");
            node.finishes("install");
            let calls = node.calls(&["update-ca", "systemctl restart", "apt-get"]);
            assert_eq!(
                calls[..2],
                ["update-ca-certificates ", "systemctl restart chrony"]
            );
            assert_eq!(
                node.read("/etc/chrony/chrony.conf"),
                "#pool 2.debian.pool.ntp.org\nserver ntp.example.com iburst prefer\n"
            );
        },
    );
}
