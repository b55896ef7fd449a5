//! `host.package_mirror` under apt, dnf and zypper. Each first meets a mirror that a stranger has
//! signed, and that offers the stranger's key.

use std::fs;
use std::path::{Path, PathBuf};

use cozybake_lab::{Image, Lab, Recipe, kernel_repository, signing_key};

use super::rpm::{
    EL_PACKAGES, SUSE_PACKAGES, el_installed, el_kernel, suse_installed, suse_kernel,
};
use super::stand_in_distro::{create, installed, packages, repository};
use super::{agent, wait_error, wait_prepared, write_cluster};

fn other_key() -> PathBuf {
    Recipe::new("key").arg("other").build()
}

fn signed_by_a_stranger(available: &[String]) -> PathBuf {
    let recipe = Recipe::new("rpm-repository").arg(other_key());
    recipe.args(available).build()
}

/// Debian's tree, as `/site/debian`, with the kernel's packages among the security updates.
pub fn publish_debian(lab: &Lab, key: &Path) {
    let recipe = Recipe::new("apt-mirror").arg(key).arg("bookworm");
    let trees = [Image::debian12().repository(), kernel_repository(1)];
    lab.publish("site", &recipe.args(trees).build());
}

fn lab_with_mirror(distro: &str, more: &str) -> Lab {
    let lab = Lab::new();
    let key = fs::read(signing_key().join("public.asc")).unwrap();
    lab.write("site.asc", key);
    let mirror = format!("{}/site/{distro}", lab.mirror().url());
    let mirror = mirror.trim_end_matches(char::is_numeric);
    let host = format!("{{zfs: false, package_mirror: '{mirror}', {more}}}");
    write_cluster(&lab, &format!("distro: {distro}\nhost: {host}"));
    lab
}

#[track_caller]
fn assert_asked_only_the_mirror(lab: &Lab) {
    let mut others = lab.mirror().requests();
    others.retain(|path| !path.starts_with("/site/"));
    assert_eq!(others, [""; 0]);
}

#[test]
fn slow_apt_takes_only_what_a_trusted_key_has_signed() {
    let lab = lab_with_mirror("debian12", "packages: [jq], package_keys: [site.asc]");
    publish_debian(&lab, &other_key());
    // Only the cluster file has the key.
    let untrusting = agent(&lab).before("rm /etc/apt/trusted.gpg.d/lab.gpg");
    let guest = untrusting.start();
    guest.wait_until("journalctl -u cozybake@install | grep 'is not signed'");
    guest.sh("! command -v jq");
    publish_debian(&lab, &signing_key());
    // The lab may have signed this tree first, and apt does not fetch an index that is older.
    guest.sh("rm -f /var/lib/apt/lists/partial/*");
    wait_prepared(&guest);
    guest.sh("jq --version; grep -q kernel /etc/apt/sources.list.disabled; apt-get update --error-on=any");
    assert_asked_only_the_mirror(&lab);
}

#[test]
fn slow_dnf_takes_only_what_the_distros_key_has_signed() {
    let lab = lab_with_mirror("rocky9", "");
    let kernel = el_kernel("kernel", "5.14.0-570.17.1.el9_6");
    let [base, stream] = ["BaseOS", "AppStream"].map(|it| format!("site/rocky/9/{it}/x86_64/os"));
    lab.publish(&base, &signed_by_a_stranger(&packages(EL_PACKAGES)));
    lab.publish(&stream, &repository(&kernel));
    let guest = create(&lab, "rocky9", "9.6", &kernel[..1], &kernel);
    guest.power_on();
    wait_error(&guest, "install", "GPG check FAILED");
    lab.publish(&base, &repository(&packages(EL_PACKAGES)));
    wait_prepared(&guest);
    let expected = el_installed("kernel", "5.14.0-570.17.1.el9_6");
    assert_eq!(installed(&guest), expected.replace(",tar", ",openssh,tar"));
    assert_asked_only_the_mirror(&lab);
}

#[test]
fn slow_zypper_does_not_trust_the_key_that_a_mirror_offers() {
    let lab = lab_with_mirror("leap15", "package_keys: [site.asc]");
    let (kernel, wanted) = (suse_kernel(25), packages(SUSE_PACKAGES));
    let oss = "site/leap/distribution/leap/15.6/repo/oss";
    lab.publish(oss, &signed_by_a_stranger(&wanted));
    for updates in ["oss", "sle"] {
        let path = format!("site/leap/update/leap/15.6/{updates}");
        lab.publish(&path, &repository(&kernel));
    }
    let guest = create(&lab, "leap15", "15.6", &kernel[..1], &kernel);
    guest.power_on();
    wait_error(&guest, "install", "cannot read or trust");
    lab.publish(oss, &repository(&wanted));
    wait_prepared(&guest);
    assert_eq!(installed(&guest), suse_installed(25));
    assert_eq!(guest.sh("rpm -q gpg-pubkey | wc -l"), "1");
    assert_asked_only_the_mirror(&lab);
}
