//! `kubeconfig` for people and in an outage. The lab tries them on real API servers.

use std::net::TcpListener;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::common::{FOUR_NODES, Project, SECRETS, assert_has};

/// The subject of its certificate, and the hours that it has left.
fn identity(kubeconfig: &str) -> (String, i64) {
    let (_, rest) = kubeconfig.split_once("client-certificate-data: ").unwrap();
    let text = BASE64_STANDARD
        .decode(rest.lines().next().unwrap())
        .unwrap();
    let block = pem::parse(text).unwrap();
    let (_, certificate) = x509_parser::parse_x509_certificate(block.contents()).unwrap();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    let seconds = certificate.validity().not_after.timestamp() - now.as_secs() as i64;
    (certificate.subject().to_string(), (seconds + 1800) / 3600)
}

#[test]
fn a_certificate_names_its_user_and_ends_when_it_was_asked_to() {
    let project = Project::four_nodes("");
    for (flags, subject, hours) in [
        ("", "CN=system:admin, O=system:masters", 365 * 24),
        ("--ttl 2h", "CN=system:admin, O=system:masters", 2),
        ("--user ada@example.com", "CN=ada@example.com", 8),
        ("--user ada --group ops --ttl 7d", "CN=ada, O=ops", 168),
    ] {
        let kubeconfig = project.ok(&format!("kubeconfig {flags}"));
        assert_eq!(identity(&kubeconfig), (subject.into(), hours));
    }
}

#[test]
fn a_person_gets_no_rights_that_cannot_be_withdrawn_and_replaces_no_other_file() {
    let project = Project::four_nodes("");
    project.ok("kubeconfig -o admin");
    for (flags, said) in [
        ("--user ada --group system:masters", "cannot be withdrawn"),
        ("--user system:node:server-1", "cannot be withdrawn"),
        (
            "--user a --group kubeadm:cluster-admins",
            "cannot be withdrawn",
        ),
        ("--user 'a; reboot'", "letters, digits"),
        ("--group ops", "--user"),
        ("--user ada --ttl 0", "1s to 365d"),
        ("--user ada --ttl 366d", "1s to 365d"),
        ("--user ada -o admin", "another name"),
    ] {
        assert_has(&project.refused(&format!("kubeconfig {flags}")), &[said]);
    }
}

#[test]
fn faults_of_the_cluster_file_and_the_lock_do_not_lock_the_admin_out() {
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let assert_asks = |project: &Project, flags: &str| {
        let output = project.run(&format!("wait --timeout 0 --server {closed} {flags}"));
        assert_has(
            &String::from_utf8_lossy(&output.stderr),
            &["Connection refused"],
        );
    };
    for more in [
        "cloud_config: [lost.yaml]",
        "manifests: [lost.yaml]",
        "typo: 1",
    ] {
        let project = Project::four_nodes(more);
        project.write("cozybake.lock", "version: 99");
        project.refused("check");
        assert_has(&project.ok("kubeconfig"), &["https://10.0.0.10:6443"]);
        assert_asks(&project, "");
    }

    let broken = Project::new(&format!("distro: rocky10\n{FOUR_NODES}<<<<<<< HEAD\n]"));
    assert_has(&broken.refused("kubeconfig"), &["--server"]);
    let bare = Project::empty();
    bare.write("kept.secrets.yaml", SECRETS);
    for (project, flags) in [(&broken, ""), (&bare, "--secrets kept.secrets.yaml")] {
        let kubeconfig = project.ok(&format!("kubeconfig --server 10.0.0.11 {flags}"));
        assert_has(&kubeconfig, &["https://10.0.0.11:6443"]);
        assert_asks(project, flags);
    }
    bare.refused("kubeconfig --server 10.0.0.11 --secrets kept.secrets.yaml -o kept.secrets.yaml");
}
