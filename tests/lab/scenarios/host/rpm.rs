//! The dnf and zypper paths, on [stand-ins](super::stand_in_distro). No RPM distro is booted.

use super::stand_in_distro::{
    create, installed, packages, repository, repository_with_unsigned_index,
};
use super::{boots, lab_with, notes, wait_error, wait_prepared};
use cozybake_lab::{Fault, Recipe, signing_key};

pub(super) const EL_PACKAGES: &str = "nfs-utils-2.8.2-3;Recommends: unwanted, unwanted-1-1, iscsi-initiator-utils-6.2.1.9-22, \
    device-mapper-multipath-0.9.9-6, lvm2-2.03.28-6, device-mapper-persistent-data-1.1.0-2, iptables-nft-1.8.11-8, \
    tar-1.35-7, container-selinux-2.235.0-2, openssh-8.7-45, openssh-server-8.7-45;Requires: openssh = 8.7-45";

/// `core`, `modules-extra` and `devel`, of which an image has the first.
pub(super) fn el_kernel(flavour: &str, version: &str) -> Vec<String> {
    let (uname, keep) = (
        format!("{version}.x86_64"),
        "Provides: installonlypkg(kernel)",
    );
    vec![
        format!("{flavour}-core-{version};{keep};/boot/vmlinuz-{uname}"),
        format!("{flavour}-modules-extra-{version};{keep};Requires: {flavour}-core = {version}"),
        format!("{flavour}-devel-{version};{keep};/usr/lib/modules/{uname}/build"),
    ]
}

pub(super) fn el_installed(flavour: &str, version: &str) -> String {
    let kernel = ["core", "devel", "modules-extra"]
        .map(|part| format!("{flavour}-{part} {version}"))
        .join(",");
    format!(
        "device-mapper-multipath,device-mapper-persistent-data,iptables-nft,iscsi-initiator-utils,{kernel},lvm2,nfs-utils,tar"
    )
}

#[test]
fn rocky_10_takes_its_kernels_packages_from_the_vault_and_a_signed_selinux_policy() {
    let lab = lab_with("distro: rocky10");
    let running = el_kernel("kernel", "6.12.0-55.12.1.el10_0");
    let available = [
        packages(EL_PACKAGES),
        el_kernel("kernel", "6.12.0-124.8.1.el10_1"),
    ]
    .concat();
    lab.publish(
        "dl.rockylinux.org/vault/rocky/10.0/BaseOS/x86_64/os",
        &repository(&running[..2]),
    );
    lab.publish(
        "dl.rockylinux.org/vault/rocky/10.0/AppStream/x86_64/os",
        &repository(&running[2..]),
    );
    let (policy, policy_url) = (
        packages("k3s-selinux-1.6-1.el9;Requires: container-selinux"),
        "rpm.rancher.io/k3s/stable/common/centos/9/noarch",
    );
    lab.publish(
        policy_url,
        &Recipe::new("rpm-repository")
            .arg("unsigned")
            .args(&policy)
            .build(),
    );
    lab.publish(
        "rpm.rancher.io/public.key",
        &signing_key().join("public.asc"),
    );

    // The image has been updated to 10.1, but not rebooted.
    let guest = create(&lab, "rocky10", "10.1", &running[..1], &available);
    guest.offline_sh(
        r#"cd $ROOT; printf 'ip_tables\niptable_nat\n' >etc/lab-missing-modules; ln -s /bin/true usr/local/sbin/selinuxenabled
        install <(printf '#!/bin/sh\nrpm -q k3s-selinux && echo "$@" >/var/relabelled\n') usr/local/sbin/restorecon"#,
    );
    guest.power_on();
    assert_eq!(
        wait_error(&guest, "install", "GPG check FAILED")["step"],
        "installing the SELinux policy"
    );
    lab.publish(policy_url, &repository_with_unsigned_index(&lab, &policy));
    wait_prepared(&guest);

    let expected = el_installed("kernel", "6.12.0-55.12.1.el10_0")
        .replace("kernel-core", "k3s-selinux,kernel-core");
    assert_eq!(installed(&guest), format!("container-selinux,{expected}"));
    assert_eq!(guest.sh("ls /etc/yum.repos.d"), "base.repo\nk3s.repo");
    guest.sh("grep /usr/local/bin/k3s /var/relabelled; grep -x nf_tables /run/lab-modules");
    assert_eq!(boots(&guest), 1);
}

#[test]
fn rocky_9_waits_for_the_mirror_ignores_a_newer_kernel_and_gets_zfs() {
    let lab = lab_with("distro: rocky9");
    let running = el_kernel("kernel", "5.14.0-570.17.1.el9_6");
    let matched = ["17", "58"]
        .map(|update| format!("5.14.0-570.{update}.1.el9_6"))
        .map(|version| format!("kernel-devel-matched-{version};Requires: kernel-core = {version}"));
    let available = [
        packages(EL_PACKAGES),
        running.clone(),
        el_kernel("kernel", "5.14.0-570.58.1.el9_6"),
        matched.into(),
    ]
    .concat();
    let dkms = packages("dkms-3.2.1-1.el9;Requires: (kernel-devel-matched if kernel-core)");
    lab.publish(
        "dl.fedoraproject.org/pub/epel/9/Everything/x86_64",
        &repository(&dkms),
    );
    lab.publish(
        "download.zfsonlinux.org/epel/9/x86_64",
        &repository(&packages("zfs-2.2.8-1.el9;Requires: dkms")),
    );
    let old_sshd = packages("openssh-8.7-34, openssh-server-8.7-34;Requires: openssh = 8.7-34");
    let image = [&running[..1], &old_sshd].concat();
    let guest = create(&lab, "rocky9", "9.6", &image, &available);
    lab.mirror().set(Fault::Down);
    guest.power_on();
    wait_error(&guest, "install", "Failed to download metadata");
    lab.mirror().set(Fault::None);
    wait_prepared(&guest);
    let expected = el_installed("kernel", "5.14.0-570.17.1.el9_6")
        .replace("iptables", "dkms,iptables")
        .replace(",tar", ",openssh,openssh-server,tar")
        .replace(
            "kernel-modules",
            "kernel-devel-matched 5.14.0-570.17.1.el9_6,kernel-modules",
        );
    assert_eq!(
        (installed(&guest), boots(&guest)),
        (format!("{expected},zfs"), 1)
    );
    guest.sh("grep -x zfs /etc/modules-load.d/cozystack.conf; rpm -q openssh-server-8.7-45");
}

#[test]
fn rocky_9_without_a_vault_reboots_once_and_goes_on_without_zfs() {
    let lab = lab_with("distro: rocky9");
    let available = [
        packages(EL_PACKAGES),
        el_kernel("kernel", "5.14.0-611.5.1.el9_7"),
    ]
    .concat();
    let guest = create(
        &lab,
        "rocky9",
        "9.6",
        &el_kernel("kernel", "5.14.0-570.17.1.el9_6")[..1],
        &available,
    );
    guest.power_on();
    wait_prepared(&guest);
    let expected = el_installed("kernel", "5.14.0-611.5.1.el9_7").replace(
        "kernel-core",
        "kernel-core 5.14.0-570.17.1.el9_6,kernel-core",
    );
    let expected = expected.replace(",tar", ",openssh,tar");
    assert_eq!((installed(&guest), boots(&guest)), (expected, 2));
    assert!(notes(&guest).contains("without ZFS"));
}

#[test]
fn oracle_9_gets_the_uek_packages_and_no_zfs() {
    let lab = lab_with("distro: oracle9");
    let version = "6.12.0-103.40.4.4.el9uek";
    let running = el_kernel("kernel-uek", version);
    let netfilter = format!("kernel-uek-modules-extra-netfilter-{version}");
    let available = [
        packages(EL_PACKAGES),
        running.clone(),
        vec![netfilter],
        el_kernel("kernel", "5.14.0-570.17.1.el9_6"),
    ]
    .concat();
    let guest = create(&lab, "oracle9", "9.6", &running[..1], &available);
    guest.power_on();
    wait_prepared(&guest);
    let expected = el_installed("kernel-uek", version).replace(
        "lvm2",
        &format!("kernel-uek-modules-extra-netfilter {version},lvm2"),
    );
    assert_eq!(installed(&guest), expected.replace(",tar", ",openssh,tar"));
    assert!(notes(&guest).contains("OpenZFS has no build for kernel"));
    assert_eq!(guest.sh("ls /etc/yum.repos.d"), "base.repo");
}

pub(super) const SUSE_PACKAGES: &str = "nfs-client-2.6.4-1;Recommends: unwanted, unwanted-1-1, open-iscsi-2.1.10-1, multipath-tools-0.9.8-1, \
    lvm2-2.03.22-1, thin-provisioning-tools-0.9.0-1, iptables-1.8.7-1, apparmor-parser-3.1.7-1, curl-8.6.0-1, tar-1.34-1, gzip-1.10-1";

/// The whole kernel, the minimal one and the headers. `uname -r` lacks the build number, and the
/// minimal kernel adds a release of its own.
pub(super) fn suse_kernel(update: u32) -> [String; 3] {
    let (version, keep) = (
        format!("6.4.0-150600.23.{update}"),
        "Provides: multiversion(kernel)",
    );
    let files =
        format!("/boot/vmlinuz-{version}-default;/usr/lib/modules/{version}-default/kernel");
    [
        format!("kernel-default-{version}.1;{keep};{files}"),
        format!(
            "kernel-default-base-{version}.1.150600.12.10.2;{keep};Conflicts: kernel-default = {version}.1;{files}"
        ),
        format!("kernel-default-devel-{version}.1;{keep};/usr/lib/modules/{version}-default/build"),
    ]
}

pub(super) fn suse_installed(update: u32) -> String {
    let version = format!("6.4.0-150600.23.{update}.1");
    format!(
        "apparmor-parser,curl,gzip,iptables,kernel-default {version},kernel-default-devel {version},\
        lvm2,multipath-tools,nfs-client,open-iscsi,tar,thin-provisioning-tools"
    )
}

#[test]
fn leap_gets_the_headers_of_its_running_kernel_zfs_and_the_selinux_policy() {
    let lab = lab_with("distro: leap15");
    let [running, newer] = [25, 70].map(suse_kernel);
    lab.publish(
        "download.opensuse.org/repositories/filesystems/15.6",
        &repository(&packages("zfs-2.2.8-1")),
    );
    let policy = packages("k3s-selinux-1.6-1.sle");
    let policy_url = "rpm.rancher.io/k3s/stable/common/microos/noarch";
    let unsigned = Recipe::new("rpm-repository").arg("unsigned").args(&policy);
    lab.publish(policy_url, &unsigned.build());
    lab.publish(
        "rpm.rancher.io/public.key",
        &signing_key().join("public.asc"),
    );
    let available = [&packages(SUSE_PACKAGES)[..], &running, &newer].concat();
    let guest = create(&lab, "leap15", "15.6", &running[..1], &available);
    guest.offline_sh("for name in selinuxenabled restorecon; do ln -s /bin/true $ROOT/usr/local/sbin/$name; done");
    guest.power_on();
    guest.wait_until("journalctl -u cozybake@install | grep -i 'not signed'");
    lab.publish(policy_url, &repository_with_unsigned_index(&lab, &policy));
    guest.wait_until("zypper clean --all");
    wait_prepared(&guest);
    let expected = suse_installed(25).replace("iptables", "iptables,k3s-selinux") + ",zfs";
    assert_eq!((installed(&guest), boots(&guest)), (expected, 1));
}

#[test]
fn leap_replaces_its_minimal_kernel_and_reboots_only_for_another_release() {
    for (newest, expected_boots) in [(25, 1), (70, 2)] {
        let lab = lab_with("distro: leap15\nhost: {zfs: false}");
        let available = [&packages(SUSE_PACKAGES)[..], &suse_kernel(newest)].concat();
        let guest = create(&lab, "leap15", "15.6", &suse_kernel(25)[1..2], &available);
        guest.power_on();
        wait_prepared(&guest);
        assert_eq!(
            (installed(&guest), boots(&guest)),
            (suse_installed(newest), expected_boots)
        );
    }
}

#[test]
fn slow_leap_moves_to_a_kernel_that_has_headers() {
    let lab = lab_with("distro: leap15\nhost: {zfs: false}");
    let available = [&packages(SUSE_PACKAGES)[..], &suse_kernel(70)].concat();
    let guest = create(&lab, "leap15", "15.6", &suse_kernel(25)[..1], &available);
    guest.power_on();
    wait_prepared(&guest);
    assert_eq!(
        (
            guest.sh("ls /lib/modules/$(uname -r)/build").as_str(),
            boots(&guest)
        ),
        ("/lib/modules/6.4.0-150600.23.70-default/build", 2)
    );
}
