//! `init --join`: agents for a cluster that something else made.

use serde_json::json;

use crate::common::{Project, assert_has};
use cozybake::for_tests::Sha256;

const INIT: &str =
    "init --distro debian12 --provider metal --join https://10.0.0.10:6443 --token-file token";
const SITE_CA_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/site-ca.pem");
const KUBEADM_TOKEN: &str = "abcdef.0123456789abcdef";

fn hash() -> String {
    "ab".repeat(32)
}

fn joined(token: &str, flags: &str) -> Project {
    let project = Project::empty();
    project.write("token", token).ok(&format!("{INIT} {flags}"));
    project
}

#[test]
fn agents_get_the_token_as_it_is_and_never_found_or_install() {
    let token = format!("K10{}::node:p4ss-word", hash());
    let project = joined(&format!("\u{feff} {token}\r\n\r\n"), "");
    assert!(!project.read("cozybake.secrets.yaml").contains("KEY"));
    assert!(!project.read("cozybake.yaml").contains("p4ss"));
    let group = project.node("agents");
    assert_eq!(group.k3s()["token"], token);
    assert_eq!(group.env("SERVER"), ["10.0.0.10:6443"]);
    assert_eq!(group.env("NODE_CIDRS"), ["10.0.0.0/24"]);
    assert!(group.artifact("helm", "url").is_empty());
    assert!(!group.everything().contains("stage_platform"));
    assert_has(&project.ok("check"), &["agent group"]);
    project.ok("iso --all -o seeds");

    let named = joined(&token, "--agents 10.0.0.20,10.0.0.21");
    assert_eq!(named.node("agent-2").k3s()["node-ip"], "10.0.0.21");
}

#[test]
fn the_ca_is_always_pinned() {
    let project = Project::empty();
    project.write("token", "short-password");
    assert_has(&project.refused(INIT), &["names no CA", "--ca-file"]);

    let ca = std::fs::read_to_string(SITE_CA_PATH).unwrap();
    let digest = Sha256::of(&ca);
    project.write("ca.crt", ca.replace('\n', "\r\n"));
    project.write("token", format!("K10{}::node:p", hash()));
    assert_has(
        &project.refused(&format!("{INIT} --ca-file ca.crt")),
        &["another CA"],
    );

    for (token, login) in [
        ("short-password", "node:short-password"),
        (KUBEADM_TOKEN, KUBEADM_TOKEN),
    ] {
        let project = joined(token, &format!("--ca-file {SITE_CA_PATH}"));
        assert_eq!(
            project.node("agents").k3s()["token"],
            format!("K10{digest}::{login}")
        );
    }

    for line_end in ["\r\n", "\r"] {
        let project = Project::empty();
        project.write("token", "short-password");
        project.write("ca.crt", ca.replace('\n', line_end));
        project.ok(&format!("{INIT} --ca-file ca.crt"));
        assert_has(&project.read("cozybake.secrets.yaml"), &[&digest]);
    }
}

#[test]
fn kubeadms_join_command_serves_as_the_token_file() {
    let command = format!(
        "kubeadm join 10.0.0.10:6443 --token {KUBEADM_TOKEN} \\\n\t--discovery-token-ca-cert-hash sha256:{}\n",
        hash()
    );
    let agent = joined(&command, "--engine kubeadm").node("agents");
    assert_eq!(
        agent.objects("/etc/cozybake/kubeadm.yaml")[0]["discovery"]["bootstrapToken"],
        json!({"apiServerEndpoint": "10.0.0.10:6443", "token": KUBEADM_TOKEN, "caCertHashes": [format!("sha256:{}", hash())]})
    );
    let project = Project::empty();
    assert_has(
        &project.write("token", command).refused(INIT),
        &["--engine kubeadm"],
    );
    assert_has(
        &project
            .write("token", KUBEADM_TOKEN)
            .refused(&format!("{INIT} --engine kubeadm")),
        &["--ca-file"],
    );
}

#[test]
fn a_servers_token_is_taken_with_a_warning() {
    let project = Project::empty();
    project.write("token", format!("K10{}::server:hunter2", hash()));
    let said = project.messages(INIT);
    assert!(
        said.contains("can also add servers") && !said.contains("hunter2"),
        "{said}"
    );
}

#[test]
fn what_needs_the_servers_or_their_keys_says_so() {
    let project = joined(&format!("K10{}::node:p", hash()), "");
    for command in ["kubeconfig", "wait"] {
        assert_has(&project.refused(command), &["keys of the cluster's CA"]);
    }
    let file = project.read("cozybake.yaml");
    for (more, reason) in [
        (
            "nodes: [{name: s, role: server, ip: 10.0.0.11}]",
            "only agents",
        ),
        (
            "load_balancer: {addresses: [10.0.0.200-10.0.0.210]}",
            "never installs",
        ),
        ("cozystack: {ingress: true}", "never installs"),
        ("api: {vip: 10.0.0.5}", "never installs"),
    ] {
        project.write("cozybake.yaml", format!("{file}\n{more}"));
        assert_has(&project.refused("check"), &[reason]);
    }
    project.write(
        "cozybake.yaml",
        file.replace("provider: metal", "provider: aws"),
    );
    assert_has(&project.refused("terraform -o infra"), &["whole cluster"]);
    project.write("cozybake.yaml", "distro: debian12");
    assert_has(&project.refused("render"), &["founded elsewhere"]);

    let project = Project::new(&file);
    assert_has(&project.refused("render"), &["init --join"]);
    std::fs::remove_file(project.path("cozybake.secrets.yaml")).unwrap();
    assert_has(&project.refused("secrets new"), &["init --join"]);
}
