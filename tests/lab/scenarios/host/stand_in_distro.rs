//! A stand-in for an RPM distro: Debian with the real dnf, zypper and rpm, another os-release, and
//! repositories of empty packages that carry real names and versions. The profile is the built-in
//! one, with the mirror before each URL.

use super::agent_with_profile;
use cozybake_lab::{Guest, Image, Lab, Recipe, lab_file, merge, signing_key};
use serde_json::Value;
use std::fs;
use std::path::PathBuf;

/// Each package is `NAME-VERSION-RELEASE`, then spec lines and files, with `;` between.
pub fn repository(packages: &[String]) -> PathBuf {
    Recipe::new("rpm-repository")
        .arg(signing_key())
        .args(packages)
        .build()
}

/// As rpm.rancher.io has it: the packages are signed, and their index is not.
pub fn repository_with_unsigned_index(lab: &Lab, packages: &[String]) -> PathBuf {
    lab.sh(&format!(
        "cp -r {} unsigned-index; rm unsigned-index/repodata/repomd.xml.*",
        repository(packages).display()
    ));
    lab.path("unsigned-index")
}

pub fn packages(list: &str) -> Vec<String> {
    list.split(", ").map(String::from).collect()
}

fn built_in_profile(name: &str) -> Value {
    let text = fs::read_to_string(lab_file(&format!("../../profiles/{name}.yaml"))).unwrap();
    let mut own: Value = serde_saphyr::from_str(&text).unwrap();
    let Some(parent) = own.as_object_mut().unwrap().remove("extends") else {
        return own;
    };
    let mut profile = built_in_profile(parent.as_str().unwrap());
    merge(&mut profile, own);
    profile
}

/// Makes the agent, powered off, with `installed` in its RPM database and `available` in its one
/// repository.
pub fn create(
    lab: &Lab,
    distro: &str,
    version: &str,
    installed: &[String],
    available: &[String],
) -> Guest {
    let (profile, mirror) = (built_in_profile(distro), lab.mirror().url());
    let os_release = format!(
        "ID={}\nVERSION_ID=\"{version}\"\nPRETTY_NAME=stand-in\n",
        profile["os_id"]
    );
    let profile = profile
        .to_string()
        .replace("https://", "http://")
        .replace("http://", &format!("{mirror}/"));
    let source =
        format!("[base]\nname=base\nbaseurl={mirror}/base\ngpgcheck=1\nskip_if_unavailable=0\n");
    lab.publish("base", &repository(available));
    let guest = agent_with_profile(lab, distro, &profile)
        .image(Image::debian12().with("dnf rpm zypper"))
        .file("/usr/lib/os-release", os_release)
        .file("/etc/dnf/dnf.conf", "[main]\ngpgcheck=1\nbest=True\n")
        .file("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n")
        .file(
            "/etc/dnf/vars/releasever",
            version.split('.').next().unwrap(),
        )
        .file(
            "/etc/pki/rpm-gpg/RPM-GPG-KEY-lab",
            fs::read(signing_key().join("public.asc")).unwrap(),
        )
        .file(
            "/etc/yum.repos.d/base.repo",
            format!("{source}gpgkey=file:///etc/pki/rpm-gpg/RPM-GPG-KEY-lab\n"),
        )
        .file("/etc/zypp/repos.d/base.repo", source)
        .create();
    let rpms = repository(installed).display().to_string();
    guest.offline_sh(&format!(
        "rm $ROOT/boot/vmlinuz-*; mount --bind {rpms}/x86_64 $ROOT/mnt; chroot $ROOT sh -c 'rpm --install --force-debian /mnt/*.rpm'"
    ));
    guest
}

/// Every installed package's name, and the version too for kernel packages.
pub fn installed(guest: &Guest) -> String {
    guest.sh("rpm -qa --qf '%{NAME} %{VERSION}-%{RELEASE}\\n' | sed '/^gpg-pubkey/d; /^kernel/!s/ .*//' | LC_ALL=C sort | paste -sd,")
}
