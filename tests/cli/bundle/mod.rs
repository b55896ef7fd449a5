//! `pin`, `bundle` and the downloads under them, against a server on loopback.

mod images;
mod list;
mod registry;
mod vendor;

use std::fs;
use std::io::Read;

use crate::common::{Machine, assert_has};
use cozybake::for_tests::Sha256;
use vendor::{Fault, K3S, Site};

const NAMES: [&str; 5] = [
    "SHA256SUMS",
    "cozy-installer-1.6.2.tgz",
    "helm-v4.0.1-linux-amd64.tar.gz",
    "k3s",
    "k3s-airgap-images-amd64.tar.zst",
];

fn rendered(site: &Site) -> Machine {
    Machine::from(&site.project.bytes("render"))
}

#[test]
fn render_uses_the_digests_that_pin_found() {
    let site = Site::new("");
    site.ok("pin");
    let node = rendered(&site);
    assert_eq!(
        node.artifact("k3s", "sha256"),
        [site.digest_of(K3S), site.digest_of(&format!("{K3S}-arm64"))]
    );
    assert_eq!(
        node.artifact("helm", "sha256")[0],
        site.digest_of("/helm/helm-v4.0.1-linux-amd64.tar.gz")
    );
    assert!(node.env("CHART")[0].ends_with(&format!(
        "/cozy/installer@sha256:{}",
        site.digest_of(vendor::MANIFEST)
    )));
    let first = site.project.read("cozybake.lock");
    site.ok("pin");
    assert_eq!(site.project.read("cozybake.lock"), first);
}

#[test]
fn a_lock_of_format_1_stays_readable() {
    let project = crate::common::Project::new(
        "distro: debian12\nk3s: {version: v1.35.1+k3s1}\nhelm: {version: 4.0.1}\nbundle: {}",
    );
    project.write(
        "cozybake.lock",
        include_str!("../../fixtures/format-1.lock"),
    );
    let node = project.node("server-1");
    assert_eq!(
        node.artifact("k3s", "sha256"),
        ["a".repeat(64), "b".repeat(64)]
    );
    assert_eq!(
        node.artifact("k3s-images", "sha256"),
        ["c".repeat(64), "-".into()]
    );
    assert_eq!(
        node.env("BUNDLE_CHART"),
        ["cozy-installer-1.6.2.tgz".into(), "f".repeat(64)]
    );

    project.write("cozybake.lock", "format: 3\nnew: {}");
    assert_has(
        &project.refused("render"),
        &["cozybake.lock:1:", "format 3"],
    );
    project.write("cozybake.lock", "");
    assert_has(&project.refused("render"), &["not a cozybake lock"]);
}

#[test]
fn a_lock_that_no_longer_matches_is_an_error_until_pin_runs_again() {
    let site = Site::new("");
    site.ok("pin");
    let file = site.project.read("cozybake.yaml");
    let other_digest = format!("k3s1, sha256: {}", "9a".repeat(32));
    for (old, new, message) in [
        (
            "1.35.1",
            "1.35.2",
            "the lock is for k3s 1.35.1+k3s1, not 1.35.2+k3s1",
        ),
        ("k3s1", &other_digest, "another digest for k3s"),
        ("4.0.1", "4.0.2", "the lock is for helm 4.0.1"),
        ("cozy/installer", "cozy/other", "another chart"),
        ("1.6.2", "1.6.3", "the lock is for Cozystack 1.6.2"),
    ] {
        site.project.write("cozybake.yaml", file.replace(old, new));
        assert_has(
            &site.project.refused("render"),
            &["cozybake.yaml:", message, "cozybake pin"],
        );
    }
    site.publish_chart("1.6.3", "next");
    site.ok("pin");
    assert_eq!(rendered(&site).env("CHART")[2], "1.6.3");
}

#[test]
fn a_changed_checksum_is_an_error_and_the_lock_stays() {
    let site = Site::new("");
    site.ok("pin");
    let lock = site.project.read("cozybake.lock");
    site.publish_chart("1.6.2", "moved");
    assert_has(
        &site.fails("pin"),
        &["cozy/installer 1.6.2 has changed since it was pinned"],
    );
    site.publish_k3s("replaced");
    assert_has(
        &site.fails("pin"),
        &["k3s for amd64 1.35.1+k3s1 has changed"],
    );
    assert_has(
        &site.fails("bundle -o out"),
        &["wrong checksum", "was not kept"],
    );
    assert_eq!(site.project.read("cozybake.lock"), lock);
    site.assert_nothing_is_left("out");
}

#[test]
fn pin_holds_a_declared_digest_against_the_published_one() {
    let site = Site::new("");
    let file = site.project.read("cozybake.yaml");
    let declare = |digest: &str| {
        site.project.write(
            "cozybake.yaml",
            file.replace("k3s1", &format!("k3s1, sha256: {digest}")),
        )
    };
    declare(&"9a".repeat(32));
    assert_has(
        &site.fails("pin"),
        &["wrong checksum for k3s", "the cluster file has 9a9a"],
    );
    declare(&site.digest_of(K3S));
    site.ok("pin");
    site.project
        .write("cozybake.yaml", file.replace("1.35.1", "1.35.9"));
    assert_has(
        &site.fails("pin"),
        &["v1.35.9%2Bk3s1/sha256sum-amd64.txt", "404"],
    );
}

#[test]
fn a_bundle_is_the_same_bytes_every_time_and_needs_no_server_once_cached() {
    let site = Site::new("");
    assert_has(
        &site.ok("bundle -o out"),
        &["none of Cozystack's container images", "--images"],
    );
    let sums: String = NAMES[1..]
        .iter()
        .map(|name| {
            format!(
                "{}  {name}\n",
                Sha256::of(site.bytes(&format!("out/{name}")))
            )
        })
        .collect();
    assert_eq!(site.project.read("out/SHA256SUMS"), sums);
    assert_eq!(Sha256::of(site.bytes("out/k3s")).0, site.digest_of(K3S));

    site.ok("bundle -o first.tar");
    fs::remove_dir_all(site.project.path("cache")).unwrap();
    site.ok("bundle -o second.tar");
    site.forget_requests();
    site.ok("bundle -o third.tar");
    assert_eq!(site.requests(), [""; 0]);
    let tar = site.bytes("first.tar");
    assert!(tar == site.bytes("second.tar") && tar == site.bytes("third.tar"));
    let mut archive = tar::Archive::new(&tar[..]);
    let names = archive.entries().unwrap().map(|entry| {
        let (mut entry, mut bytes) = (entry.unwrap(), Vec::new());
        let name = entry.path().unwrap().display().to_string();
        entry.read_to_end(&mut bytes).unwrap();
        assert!(
            bytes == site.bytes(&format!("out/{name}")) && entry.header().mtime().unwrap() == 0
        );
        name
    });
    assert_eq!(names.collect::<Vec<_>>(), NAMES);
    assert_has(
        &site.project.refused("bundle --arch arm64 -o arm"),
        &[
            "images for x86_64 only",
            "the lock has no k3s-airgap-images-arm64.tar.zst",
        ],
    );
    assert_has(
        &site.project.refused("bundle -o cozybake.yaml"),
        &["is not a folder"],
    );
}

#[test]
fn a_cut_download_resumes_where_it_stopped() {
    let site = Site::new("");
    site.set(K3S, Fault::CutAfter(30_000));
    site.ok("bundle -o out");
    let asked: Vec<_> = site
        .requests()
        .into_iter()
        .filter(|line| line.starts_with(&format!("{K3S} ")))
        .collect();
    assert_eq!(
        asked,
        [0, 30_000, 60_000, 90_000].map(|from| format!("{K3S} {from}"))
    );
}

#[test]
fn the_next_run_resumes_too_and_the_cache_never_holds_a_part() {
    let site = Site::new("");
    site.set(K3S, Fault::EndsAt(40_000));
    assert_has(
        &site.fails("bundle -o out"),
        &["downloading http", "giving up after 4 tries"],
    );
    site.assert_the_cache_is_whole();
    site.set(K3S, Fault::None);
    site.forget_requests();
    site.ok("bundle -o out");
    assert!(site.requests().contains(&format!("{K3S} 40000")));
}

#[test]
fn damage_on_this_machine_costs_only_a_download() {
    let site = Site::new("");
    let name = format!("sha256-{}", site.digest_of(K3S));
    for (part, length, fault) in [
        ("partial", 10, Fault::None),
        ("partial", 10, Fault::IgnoresRange),
        ("partial", 10, Fault::CutAfter(15_000)),
        ("partial", 200_000, Fault::None),
        ("downloads", 10, Fault::None),
    ] {
        let _ = fs::remove_dir_all(site.project.path("cache"));
        site.project
            .write(&format!("cache/cozybake/{part}/{name}"), vec![b'!'; length]);
        site.set(K3S, fault);
        site.ok("bundle -o out");
        assert_eq!(Sha256::of(site.bytes("out/k3s")).0, site.digest_of(K3S));
    }
}

#[test]
fn a_corrupt_download_leaves_nothing_behind() {
    let site = Site::new("");
    site.set(K3S, Fault::Corrupt);
    for target in ["out", "out.tar"] {
        assert_has(
            &site.fails(&format!("bundle -o {target}")),
            &["/k3s: wrong checksum", &site.digest_of(K3S)],
        );
        site.assert_nothing_is_left(target);
    }
    assert!(!site.project.path("cozybake.lock").exists());
}

#[test]
fn a_silent_server_times_out() {
    use cozybake::for_tests::Http;
    use std::time::Duration;
    let site = Site::new("");
    site.set(K3S, Fault::Silent);
    let http = Http::with_times(Duration::from_millis(50), Duration::ZERO).unwrap();
    let error = http
        .text(&format!("http://{}{K3S}", site.address))
        .unwrap_err();
    assert_has(
        &format!("{error:#}"),
        &["giving up after 4 tries", "timed out"],
    );
}

#[test]
fn downloads_go_through_the_proxy() {
    let (site, proxy) = (Site::new(""), Site::new(""));
    let pin = |no_proxy| {
        site.command("pin")
            .env("http_proxy", format!("http://{}", proxy.address))
            .env("no_proxy", no_proxy)
            .output()
    };
    assert!(pin("").unwrap().status.success());
    assert!(site.requests().is_empty() && !proxy.requests().is_empty());
    proxy.forget_requests();
    assert!(pin("127.0.0.1").unwrap().status.success());
    assert!(proxy.requests().is_empty() && !site.requests().is_empty());
}

#[test]
fn a_private_registry_takes_the_cluster_files_login() {
    let site = Site::new("");
    site.require_login("robot:hunter2");
    let file = site.project.read("cozybake.yaml");
    let log_in = |password| {
        let auth = format!(
            "registries: {{auth: {{\"{}\": {{username: robot, password: {password}}}}}}}",
            site.address
        );
        site.project
            .write("cozybake.yaml", format!("{file}\n{auth}"))
    };
    assert_has(&site.fails("pin"), &["401", "registries.auth"]);
    log_in("hunter3");
    assert!(!site.fails("pin").contains("hunter"));
    log_in("hunter2");
    site.ok("bundle -o out");
}

#[test]
fn a_bundle_needs_a_lock_and_a_mirror_for_the_packages() {
    let site = Site::new("bundle: {url: http://files.example/cozy}");
    assert_has(
        &site.project.refused("render"),
        &["nodes check a bundle against the lock"],
    );
    assert_has(&site.ok("pin"), &["still fetch its packages from ghcr.io"]);
    let file = site.project.read("cozybake.yaml")
        + "\nregistries: {mirrors: {ghcr.io: [https://harbor.example/v2/ghcr]}}";
    site.project.write("cozybake.yaml", file);
    assert!(!site.ok("pin").contains("warning"));
    let node = rendered(&site);
    assert_eq!(node.env("BUNDLE_URL"), ["http://files.example/cozy"]);
    assert_eq!(
        node.objects("/etc/cozybake/installer-values.yaml")[0]["cozystackOperator"]["platformSourceUrl"],
        "oci://harbor.example/ghcr/cozystack/cozystack/cozystack-packages"
    );
}

#[test]
fn a_bundle_is_checked_against_the_lock_before_it_is_carried() {
    let site = Site::new("bundle: {path: out}");
    site.ok("pin");
    assert_has(
        &site.project.refused("iso -o seed.iso"),
        &["the bundle out cannot be read", "cozybake bundle -o out"],
    );
    site.ok("bundle -o out");
    site.ok("iso -o seed.iso");
    assert!(
        String::from_utf8_lossy(&site.bytes("seed.iso")).contains(&site.project.read("out/k3s"))
    );
    site.project.write("out/k3s", "other");
    assert_has(
        &site.project.refused("iso -o seed.iso"),
        &["has another k3s than the lock"],
    );
    fs::remove_file(site.project.path("out/k3s")).unwrap();
    assert_has(&site.project.refused("iso -o seed.iso"), &["has no k3s"]);
}

#[test]
fn no_entry_of_a_tar_file_leaves_its_folder() {
    let site = Site::new("bundle: {path: odd.tar}");
    site.ok("bundle -o out");
    site.project.write("kept", "mine").write("tmp/.keep", "");
    let kept = site.project.path("kept").display().to_string();
    let mut archive = tar::Builder::new(Vec::new());
    let mut append = |name: &str, kind, bytes: &[u8]| {
        let mut header = tar::Header::new_old();
        // The library's own setter refuses such names.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_link_name("../../kept").unwrap();
        header.set_entry_type(kind);
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, bytes).unwrap();
    };
    append("k3s", tar::EntryType::Symlink, b"");
    append("k3s", tar::EntryType::Link, b"");
    append("../../kept", tar::EntryType::Regular, b"theirs");
    append(&kept, tar::EntryType::Regular, b"theirs");
    for name in NAMES {
        append(
            &format!("../../{name}"),
            tar::EntryType::Regular,
            &site.bytes(&format!("out/{name}")),
        );
    }
    site.project.write("odd.tar", archive.into_inner().unwrap());
    let before = site.project.tree();
    assert!(
        site.command("iso -o /dev/null")
            .env("TMPDIR", site.project.path("tmp"))
            .output()
            .unwrap()
            .status
            .success()
    );
    assert!(site.project.tree() == before);
}

#[test]
fn kubeadms_programs_are_pinned_and_bundled_for_both_architectures() {
    let site = Site::new("bundle: {}");
    site.ok("pin");
    site.use_kubeadm();
    assert_has(
        &site.project.refused("render"),
        &["the lock has nothing for kubeadm", "cozybake pin"],
    );
    site.ok("pin");
    site.ok("bundle --arch amd64,arm64 -o bundle");
    let node = rendered(&site);
    for (index, architecture) in ["amd64", "arm64"].into_iter().enumerate() {
        for (name, file) in [
            ("kubelet", format!("kubelet-{architecture}")),
            ("runc", format!("runc.{architecture}")),
        ] {
            let bundled = Sha256::of(site.project.read_bytes(&format!("bundle/{file}")));
            assert_eq!(node.artifact(name, "sha256")[index], bundled.0);
        }
    }
    assert_has(
        &site.project.messages("check"),
        &["still pull the control plane's images"],
    );
}
