//! Programs arrive verified, or not at all.

use crate::node::{Node, assert_has, on_node};
use crate::rendered::{FOUR_NODES, sha256};

const RELEASE: &str = "/web/mirror/v1.35.1%2Bk3s1";
const K3S: &str = "/usr/local/bin/k3s";

fn with_k3s(more: &str, test: impl Fn(&Node)) {
    let k3s = format!("k3s: {{version: v1.35.1+k3s1, url: 'http://mirror'{more}}}");
    on_node(
        &format!("distro: debian12\n{k3s}{FOUR_NODES}"),
        "agent-1",
        |node| {
            node.set("KERNEL_PACKAGES=()");
            test(node);
        },
    );
}

fn pinned() -> String {
    format!(
        ", sha256: {{amd64: '{}', arm64: '{}'}}",
        sha256("for amd64"),
        sha256("for arm64")
    )
}

#[test]
fn a_file_with_the_wrong_digest_is_not_installed() {
    with_k3s(&pinned(), |node| {
        node.write(&format!("{RELEASE}/k3s"), "for arm64");
        let wrong = "wrong SHA-256 for http://mirror/v1.35.1%2Bk3s1/k3s (check the mirror and the sha256 setting)";
        assert_has(&node.stalls("install"), &[wrong]);
        assert!(!node.has(K3S) && !node.has("/var/lib/cozybake/artifacts/k3s"));

        node.fake("uname", "[[ $1 == -m ]] && echo aarch64 && exit");
        node.write(&format!("{RELEASE}/k3s-arm64"), "for arm64");
        node.finishes("install");
        assert_eq!(node.read("/usr/local/bin/kubectl"), "for arm64");
    });
}

#[test]
fn a_part_is_kept_unless_the_server_refuses_it() {
    with_k3s(&pinned(), |node| {
        for (code, is_kept) in [(18, true), (22, false), (33, false)] {
            node.write("/var/lib/cozybake/artifacts/k3s", "for a");
            node.fake("curl", &format!("echo 'curl: ({code})' >&2; exit {code}"));
            assert_has(
                &node.stalls("install"),
                &[
                    "cannot download http://mirror/",
                    &format!("k3s: curl: ({code})"),
                ],
            );
            assert_eq!(node.has("/var/lib/cozybake/artifacts/k3s"), is_kept);
        }
    });
}

#[test]
fn without_a_pin_the_vendors_checksum_file_decides() {
    with_k3s("", |node| {
        node.write(&format!("{RELEASE}/k3s"), "for amd64");
        assert_eq!(node.stalls("install"), "retrying: curl: (22) not found ()");
        let list = |name, text| {
            node.write(
                &format!("{RELEASE}/sha256sum-amd64.txt"),
                sha256(text) + "  " + name,
            )
        };
        list("k3s-arm64", "for amd64");
        assert_has(
            &node.stalls("install"),
            &["/sha256sum-amd64.txt does not list k3s"],
        );
        list("k3s", "something else");
        assert_has(&node.stalls("install"), &["wrong SHA-256"]);
        assert!(!node.has(K3S));
        list("k3s", "for amd64");
        node.finishes("install");
        assert_eq!(node.read(K3S), "for amd64");
    });
}

#[test]
fn what_an_image_of_the_first_release_holds_is_not_downloaded_again() {
    let digest = sha256("any");
    let helm = format!("helm: {{version: 4.0.1, url: 'http://mirror', sha256: '{digest}'}}");
    on_node(
        &format!("distro: debian12\nk3s: {{version: v1.35.1+k3s1}}\n{helm}"),
        "server-1",
        |node| {
            node.set("KERNEL_PACKAGES=()");
            node.sh("install -m755 fake usr/local/bin/k3s; install -m755 fake usr/local/bin/helm");
            node.write(
                "/var/lib/cozybake/k3s.version",
                format!("v1.35.1%2Bk3s1 {digest}\n"),
            );
            node.write(
                "/var/lib/cozybake/helm.version",
                format!("helm-v4.0.1-linux {digest}\n"),
            );
            node.finishes("install");
            assert!(node.calls(&["curl"]).is_empty());

            node.write(
                "/var/lib/cozybake/helm.version",
                format!("helm-v4.0.0-linux {digest}\n"),
            );
            assert_has(
                &node.stalls("install"),
                &["cannot download http://mirror/helm-v4.0.1-linux-amd64.tar.gz"],
            );
        },
    );
}

#[test]
fn helm_is_taken_out_of_its_archive() {
    let k3s = format!(
        "k3s: {{version: v1.35.1+k3s1, url: 'http://mirror'{}}}",
        pinned()
    );
    on_node(
        &format!("distro: debian12\n{k3s}\nhelm: {{version: 4.0.1, url: 'http://mirror'}}"),
        "server-1",
        |node| {
            node.set("KERNEL_PACKAGES=()");
            node.write(&format!("{RELEASE}/k3s"), "for amd64");
            node.write("/linux-amd64/helm", "helm\n");
            node.sh("cd web/mirror; name=helm-v4.0.1-linux-amd64.tar.gz
            tar -C ../.. -czf $name linux-amd64; sha256sum $name >$name.sha256sum");
            node.finishes("install");
            assert_eq!(node.read("/usr/local/bin/helm"), "helm\n");
        },
    );
}

#[test]
fn a_bundle_comes_from_the_seed_or_its_url_and_never_from_the_makers() {
    let cluster =
        "distro: debian12\nk3s: {version: v1.35.1+k3s1}\nhelm: {version: 4.0.1}\nbundle: {}";
    on_node(&format!("{cluster}{FOUR_NODES}"), "server-1", |node| {
        node.set("KERNEL_PACKAGES=()");
        node.sh("install -m755 fake usr/local/bin/helm");
        node.write(
            "/var/lib/cozybake/helm.version",
            format!("helm-v4.0.1-linux {}\n", sha256("helm")),
        );
        node.write("/dev/disk/by-label/cidata", "");
        node.write("/run/cozybake/seed/bundle/k3s", "k3s");
        assert_has(
            &node.stalls("install"),
            &["nor the seed has this version of cozy-installer-1.6.2.tgz"],
        );
        assert_eq!(node.calls(&["umount"]), ["umount /run/cozybake/seed"]);

        node.set("BUNDLE_URL=http://files");
        node.write("/web/files/cozy-installer-1.6.2.tgz", "chart");
        node.write("/web/files/k3s-airgap-images-amd64.tar.zst", "images");
        node.finishes("install");
        assert_eq!(node.calls(&["curl"]).len(), 2);
        assert_eq!(node.read(K3S), "k3s");
        assert_eq!(
            node.read("/var/lib/rancher/k3s/agent/images/k3s-airgap-images-amd64.tar.zst"),
            "images"
        );

        node.fake("uname", "[[ $1 == -m ]] && echo aarch64 && exit");
        node.write(
            "/var/lib/cozybake/other.version",
            "b".repeat(64) + &"e".repeat(64),
        );
        assert_has(&node.stalls("install"), &["the lock has no digest for "]);
    });
}

#[test]
fn an_image_without_curl_gets_its_packages_before_the_bundle() {
    let cluster =
        "distro: debian12\nk3s: {version: v1.35.1+k3s1}\nhelm: {version: 4.0.1}\nbundle: {}";
    on_node(&format!("{cluster}{FOUR_NODES}"), "agent-1", |node| {
        node.set("KERNEL_PACKAGES=() BUNDLE_URL=http://files");
        node.write("/web/files/k3s", "k3s");
        node.write("/web/files/k3s-airgap-images-amd64.tar.zst", "images");
        node.remove("/path/curl");
        node.fake("apt-get", "ln -f $ROOT/fake $ROOT/path/curl");
        node.finishes("install");
    });
}
