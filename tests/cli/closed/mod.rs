//! A site with no way out: its registry, its package mirror, and the platform's own calls.

mod baked;
mod offline;

use serde_json::{Value, json};

use crate::common::{FOUR_NODES, Machine, Project, assert_has};
use crate::rules::{judge, project};

const CA: &str = include_str!("../../fixtures/site-ca.pem");
const KEY: &str =
    "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nmQENBF4L\n-----END PGP PUBLIC KEY BLOCK-----\n";
const REGISTRY: &str = "registries: {fallback: false, mirrors: {'*': ['https://reg.example/v2/cozy']}, \
    auth: {reg.example: {username: site, password: pull-only}, quay.io: {username: me, password: other}}}\n";

fn site(distro: &str, more: &str) -> Project {
    let project = project(distro, "metal", &format!("{FOUR_NODES}{more}"));
    project.write("ca.pem", CA).write("key.asc", KEY);
    project
}

fn operator(server: &Machine) -> Value {
    server.objects("/etc/cozybake/installer-values.yaml")[0]["cozystackOperator"].take()
}

fn platform(server: &Machine, file: &str) -> Vec<Value> {
    server.objects(&format!("/etc/cozybake/platform/{file}"))
}

#[test]
fn flux_gets_the_mirror_its_login_alone_and_the_sites_authorities() {
    let project = site(
        "rocky10",
        &format!("{REGISTRY}host: {{ca_certificates: [ca.pem]}}"),
    );
    assert!(!project.messages("check").contains("warning"));
    let server = project.node("server-1");
    let [secret, authorities, flux] = &platform(&server, "14-flux.yaml")[..] else {
        panic!("three objects");
    };
    assert_eq!(
        operator(&server)["platformSourceUrl"],
        "oci://reg.example/cozy/cozystack/cozystack/cozystack-packages"
    );
    assert_eq!(
        operator(&server)["platformSourceSecret"],
        secret["metadata"]["name"]
    );
    assert_eq!(
        secret["stringData"][".dockerconfigjson"],
        r#"{"auths":{"reg.example":{"auth":"c2l0ZTpwdWxsLW9ubHk="}}}"#
    );
    assert_has(
        authorities["data"]["ca.crt"].as_str().unwrap(),
        &[CA.lines().nth(1).unwrap()],
    );
    let volume = &flux["spec"]["template"]["spec"]["volumes"][0];
    assert_eq!(volume["configMap"]["name"], authorities["metadata"]["name"]);
}

#[test]
fn flux_gets_the_authorities_behind_a_proxy_too_and_leaves_the_users_own_secret_alone() {
    let certificates = "host: {ca_certificates: [ca.pem]}\n";
    let open = site("rocky10", certificates).node("server-1");
    assert!(!open.has("/etc/cozybake/platform/14-flux.yaml"));
    let proxy = format!("{certificates}proxy: {{url: 'http://proxy:3128'}}");
    let behind_proxy = site("rocky10", &proxy).node("server-1");
    assert_eq!(
        platform(&behind_proxy, "14-flux.yaml")[0]["kind"],
        "ConfigMap"
    );

    let own = "cozystack: {installer_values: {cozystackOperator: {platformSourceSecret: mine}}}";
    let server = site("rocky10", &format!("{REGISTRY}{own}")).node("server-1");
    assert_eq!(operator(&server)["platformSourceSecret"], "mine");
    assert!(!server.has("/etc/cozybake/platform/14-flux.yaml"));
}

#[test]
fn what_flux_cannot_be_given_is_said() {
    judge(
        |rest| site("rocky10", &rest.replace("REGISTRY", REGISTRY)),
        "REGISTRY; cozystack: {version: 1.5.2} => warning: Flux cannot be given this login
         REGISTRY; cozystack: {create_package: false} => warning: Flux gets no CA or login
         registries: {fallback: false, mirrors: {ghcr.io: ['http://reg.example']}} => warning: still fetch its packages
         registries: {fallback: false, mirrors: {ghcr.io: ['http://10.9.0.5:5000']}} => ok",
    );
}

#[test]
fn another_issuer_than_lets_encrypt_turns_off_the_release_that_would_wait_for_it() {
    let own = "values: {publishing: {certificates: {issuerName: site}}}";
    for setting in ["issuer: selfsigned", own] {
        let server = site("rocky10", &format!("cozystack: {{{setting}}}")).node("server-1");
        assert_eq!(
            platform(&server, "22-issuers.patch")[0]["spec"]["components"],
            json!({"cert-manager-issuers": {"enabled": false}})
        );
        let issuer = &platform(&server, "25-issuer.yaml")[0];
        assert_eq!(issuer["metadata"]["name"], "selfsigned-cluster-issuer");
        assert_eq!(issuer["spec"], json!({"selfSigned": {}}));
    }
    let staging = site("rocky10", "cozystack: {issuer: letsencrypt-stage}").node("server-1");
    assert!(!staging.has("/etc/cozybake/platform/22-issuers.patch"));
}

#[test]
fn the_drbd_loader_and_the_pinger_can_be_kept_in() {
    let url = "http://spaas.example:2020";
    for (setting, name, value) in [("None", "SPAAS", "false"), (url, "SPAAS_URL", url)] {
        let file =
            format!("storage: {{drbd_patches: '{setting}'}}\ncozystack: {{telemetry: false}}");
        let server = site("rocky10", &file).node("server-1");
        let pod = &platform(&server, "25-patches.yaml")[0]["spec"]["podTemplate"]["spec"];
        assert_eq!(
            pod["initContainers"][0]["env"],
            json!([{"name": name, "value": value}])
        );
        let kube_ovn = &platform(&server, "21-probes.patch")[0]["spec"]["components"]["kubeovn"];
        assert_eq!(
            kube_ovn["values"]["kube-ovn"]["ipv4"],
            json!({"PINGER_EXTERNAL_ADDRESS": "", "PINGER_EXTERNAL_DOMAIN": ""})
        );
    }
}

#[test]
fn a_mirror_has_the_layout_of_the_vendors_tree_and_a_key_is_read_as_it_was_saved() {
    let host = "host: {package_mirror: 'https://m.example/debian/', package_keys: [key.asc], \
        package_sources: ['deb  https://m.example/more {codename} main']}";
    let project = site("debian13", host);
    project.write("key.asc", format!("\u{feff}{}", KEY.replace('\n', "\r\n")));
    let agent = project.node("agent-1");
    assert_eq!(
        agent.env("PACKAGE_SOURCES"),
        [
            "https://m.example/debian {codename} main",
            "https://m.example/debian {codename}-updates main",
            "https://m.example/debian-security {codename}-security main",
            "https://m.example/more {codename} main",
        ]
    );
    assert_eq!(agent.file("/etc/cozybake/package-keys/cozybake-0.asc"), KEY);
    let sles = site("sles15", "host: {package_mirror: 'https://m.example/sles'}");
    assert_eq!(
        sles.node("agent-1").env("PACKAGE_SOURCES"),
        ["https://m.example/sles"]
    );
}

#[test]
fn sources_that_cannot_work_are_refused() {
    judge(
        |rest| site("debian12", rest),
        "host: {package_sources: ['https://m.example/more']} => error: cannot read the source
         host: {package_sources: ['https://m.example/more ./']} => ok
         host: {package_sources: ['[trusted=yes] https://m.example/more ./']} => error: not an HTTP URL
         host: {package_sources: ['https://m.example/more stable #main']} => error: not a suite
         host: {package_mirror: 'https://me:secret@m.example'} => error: a password in a URL
         host: {package_mirror: 'https://m.example/?a'} => error: not the plain URL
         host: {package_keys: [ca.pem]} => error: armoured public key
         host: {package_keys: [absent.asc]} => error: cannot read
         host: {package_mirror: none, files: [{path: /etc/apt/sources.list.d/a.list, content: x}]} => error: would turn off
         host: {package_mirror: 'https://m.example'}; agent_groups: [{name: g, distro: rocky9}] => error: one mirror cannot hold
         host: {package_mirror: none}; agent_groups: [{name: g, distro: fcos}] => error: not possible on Fedora CoreOS
         registries: {baked: true} => error: come from a bundle",
    );
    judge(
        |rest| site("rocky9", rest),
        "host: {package_sources: ['https://m.example/more stable main']} => error: cannot read the source
         host: {package_sources: ['https://m.example/$basearch']} => ok",
    );
}
