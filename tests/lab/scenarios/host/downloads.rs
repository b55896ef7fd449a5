//! k3s and Helm arrive whole and verified, or not at all.

use super::{agent, lab_with, server, wait_error, wait_prepared};
use cozybake_lab::{Fault, Guest, K3S_VERSION, Lab};
use std::fs;

#[track_caller]
fn assert_has_k3s(lab: &Lab, guest: &Guest) {
    assert_eq!(
        guest.sh("sha256sum </usr/local/bin/k3s | cut -c -64"),
        lab.settings()["k3s"]["sha256"]
    );
    assert_eq!(guest.sh("ls /var/lib/cozybake/artifacts"), "");
}

fn size_of_k3s(lab: &Lab) -> usize {
    fs::metadata(
        lab.downloads_folder()
            .join(format!("k3s/{K3S_VERSION}/k3s")),
    )
    .unwrap()
    .len() as usize
}

#[test]
fn a_download_that_is_down_and_then_always_cut_off_is_resumed() {
    let lab = lab_with("distro: debian12");
    lab.downloads().set(Fault::Down);
    let guest = agent(&lab).start();
    let failure = wait_error(
        &guest,
        "install",
        &format!("cannot download {}/k3s/", lab.downloads().url()),
    );
    assert_eq!(failure["step"], "downloading k3s");

    lab.downloads()
        .set(Fault::CutAfter(size_of_k3s(&lab) * 2 / 3));
    wait_prepared(&guest);
    assert_has_k3s(&lab, &guest);
}

#[test]
fn a_silent_download_is_named_and_given_up_and_a_slow_one_is_not() {
    let lab = lab_with("distro: debian12");
    lab.downloads().set(Fault::HangAfter(10_000));
    let guest = agent(&lab).start();
    lab.downloads().wait_hit();
    guest.wait_until("{ cozybake-node status || :; } | grep 'install.*downloading k3s'");
    assert_eq!(
        lab.downloads().requests().len(),
        1,
        "the status changed only with the second try"
    );
    // It lasts longer than the 30 s that silence may.
    lab.downloads().set(Fault::Slow(size_of_k3s(&lab) / 40));
    wait_prepared(&guest);
    assert_has_k3s(&lab, &guest);
    assert_eq!(lab.downloads().requests().len(), 2);
}

#[test]
fn a_file_with_the_wrong_checksum_is_never_run() {
    // With no pinned digest, as for a version that cozybake does not know, the vendor's checksum
    // file decides.
    let lab = lab_with("distro: debian12\nhelm: {sha256: null}");
    let helm = format!(
        "helm/helm-v{}-linux-amd64.tar.gz",
        lab.helm_settings(4)["version"].as_str().unwrap()
    );
    let files =
        [format!("k3s/{K3S_VERSION}/k3s"), helm].map(|file| lab.downloads_folder().join(file));
    for file in &files {
        fs::rename(file, file.with_added_extension("good")).unwrap();
        fs::write(file, "#!/bin/sh\ntouch /var/ran\n").unwrap();
    }
    let guest = server(&lab).start();
    for (file, name) in files.iter().zip(["k3s", "helm"]) {
        let failure = wait_error(
            &guest,
            "install",
            &format!("wrong SHA-256 for {}/{name}/", lab.downloads().url()),
        );
        assert_ne!(failure["remedy"], "");
        guest.sh(&format!("test ! -e /usr/local/bin/{name}"));
        fs::rename(file.with_added_extension("good"), file).unwrap();
    }
    wait_prepared(&guest);
    assert_has_k3s(&lab, &guest);
    guest.sh("helm version; test ! -e /var/ran");
}
