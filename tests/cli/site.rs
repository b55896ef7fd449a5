//! Proxy, registries, hardening, tuning, extra files and the user's own cloud-config.

use std::os::unix::fs::PermissionsExt;

use crate::common::{Machine, Project, SECRETS, assert_has};
use cozybake::for_tests::Document;
use serde_json::{Value, json};

#[test]
fn the_proxy_is_bypassed_for_the_cluster_and_its_password_can_be_a_secret() {
    let project = Project::four_nodes(
        "proxy: {url: 'http://proxy', username: 'corp\\me', no_proxy: ['*.corp']}",
    );
    assert_has(&project.refused("check"), &["proxy_password"]);
    let agent = project
        .write(
            "cozybake.secrets.yaml",
            format!("{SECRETS}proxy_password: 'p@$s'"),
        )
        .node("agent-1");
    let expected = "HTTP_PROXY=http://corp%5Cme:p%40%24s@proxy:80\nHTTPS_PROXY=http://corp%5Cme:p%40%24s@proxy:80\n\
        NO_PROXY=localhost,127.0.0.1,.svc,.cozy.local,169.254.169.254,10.0.0.10,10.0.0.11,10.0.0.12,\
        10.0.0.0/24,10.42.0.0/16,10.43.0.0/16,100.64.0.0/16,.corp\n";
    assert_eq!(
        agent.file("/etc/systemd/system/k3s-agent.service.env"),
        expected
    );
}

const PROXIED: &str = "distro: rocky10\nprovider: metal
nodes: [{name: s, role: server, ip: 10.0.0.10}]
proxy: {url: 'http://proxy:3128', no_proxy: [.corp]}\n";

#[test]
fn the_proxy_reaches_the_platforms_pods_and_flux_finds_the_api_without_it() {
    let first = Project::new(PROXIED).node("s");
    let values = &first.objects("/etc/cozybake/installer-values.yaml")[0];
    assert_eq!(values["cozystack"]["apiServerHost"], "127.0.0.1");
    assert_has(
        &first.all_but_the_program(),
        &[
            "namespace: cozy-fluxcd",
            "namespace: cozy-cert-manager",
            "name: cozystack.cert-manager",
            "namespace: cozy-linstor",
            "name: drbd-module-loader",
        ],
    );
}

#[test]
fn flux_gets_no_proxy_for_a_registry_that_is_an_exception() {
    for (mirror, is_proxied) in [
        ("cache.corp", false),
        ("10.0.0.9:5000", false),
        ("notcorp", true),
    ] {
        let registries =
            format!("registries: {{fallback: false, mirrors: {{ghcr.io: ['https://{mirror}']}}}}");
        let first = Project::new(&format!("{PROXIED}{registries}")).node("s");
        assert_eq!(
            first.all_but_the_program().contains("cozy-fluxcd"),
            is_proxied,
            "{mirror}"
        );
    }
}

#[test]
fn the_proxy_serves_the_packages_of_a_cloud_config_also_with_a_payload() {
    for more in ["", "payload: {url: 'https://files.corp/boot'}"] {
        for (distro, manager) in [
            ("rocky10", "dnf"),
            ("debian12", "apt-get"),
            ("leap15", "zypper"),
        ] {
            let file = PROXIED.replace("rocky10", distro);
            let project = Project::new(&format!("{file}cloud_config: [own.yaml]\n{more}"));
            project
                .write("own.yaml", "#cloud-config\npackages: [jq]")
                .ok("render --all -o out");
            let machine = Machine::from(&project.read_bytes("out/s/user-data"));
            assert_has(
                machine.file(&format!("/usr/local/sbin/{manager}")),
                &["http://proxy:3128", ".corp"],
            );
        }
    }
}

#[test]
fn mirrors_reach_containerd_helm_and_tenants_but_logins_reach_tenants_only_when_asked() {
    let project = Project::four_nodes(
        "registries:
  embedded: true
  mirrors: {ghcr.io: ['http://cache:5000/v2/ghcr'], docker.io: ['https://private', 'https://shared']}
  auth: {private: {username: a}, shared: {username: b, password: 'x\"y', tenants: true}}",
    );
    let first = project
        .write(
            "cozybake.secrets.yaml",
            format!("{SECRETS}registry_passwords: {{private: hunter2}}"),
        )
        .node("server-1");
    let registries = &first.objects("/etc/rancher/k3s/registries.yaml")[0];
    assert_eq!(
        (
            &registries["configs"]["private"]["auth"]["password"],
            &registries["mirrors"]["*"]
        ),
        (&json!("hunter2"), &json!({}))
    );
    assert_eq!(
        first.env("CHART"),
        [
            "oci://cache:5000/ghcr/cozystack/cozystack/cozy-installer",
            "--version",
            "1.6.2",
            "--plain-http"
        ]
    );
    assert_has(
        first.file("/etc/cozybake/helm-login.json"),
        &["\"private\":{\"auth\":\"YTpodW50ZXIy\"}"],
    );
    let tenants = &first.package_values()["registries"];
    assert_eq!(
        tenants["mirrors"]["docker.io"]["endpoints"],
        json!(["https://shared"])
    );
    assert_eq!(
        tenants["config"]["https://shared"]["auth"]["password"],
        "x\\\"y"
    );
    assert_eq!(
        tenants["config"]["http://cache:5000/v2/ghcr"],
        json!({"tls": {"insecureSkipVerify": false}})
    );
    assert!(
        project
            .node("agent-1")
            .k3s()
            .get("embedded-registry")
            .is_none()
            && first.k3s()["embedded-registry"] == true
    );
}

/// A stand-in for `sops`; the lab uses the real one.
#[test]
fn encrypted_secrets_go_through_the_users_sops() {
    let project = Project::new("distro: rocky10");
    let expected = project.bytes("render");
    project.write("clear", SECRETS).write(
        "cozybake.secrets.yaml",
        "seed: ENC[...]\nsops: {version: 3.9.0}",
    );
    let render = |path: String| {
        project
            .command("render")
            .env("PATH", path)
            .output()
            .unwrap()
    };
    assert_has(
        &String::from_utf8_lossy(&render("/nowhere".into()).stderr),
        &["is encrypted", "install sops"],
    );
    project.write(
        "bin/sops",
        "#!/bin/sh\n[ \"$1\" = --decrypt ] && exec cat clear",
    );
    std::fs::set_permissions(project.path("bin/sops"), PermissionsExt::from_mode(0o755)).unwrap();
    assert!(render(format!("{}:/usr/bin:/bin", project.path("bin").display())).stdout == expected);
}

#[test]
fn hardening_sets_the_kernel_defaults_that_it_protects_and_cannot_be_undone() {
    let project = Project::four_nodes("hardening: CIS");
    let (server, agent) = (project.node("server-2"), project.node("agent-1"));
    assert!(
        server.k3s()["secrets-encryption"] == true && server.has("/etc/rancher/k3s/admission.yaml")
    );
    assert!(
        agent.k3s()["protect-kernel-defaults"] == true
            && agent.k3s().get("kube-apiserver-arg").is_none()
    );
    assert_has(
        &agent.env("EXTRA_SYSCTLS").join(" "),
        &["vm.overcommit_memory=1", "kernel.panic=10"],
    );
    let undone = Project::four_nodes(
        "hardening: cis\nk3s: {server_config: {kube-apiserver-arg: [--audit-log-path=/dev/null]}}",
    );
    assert_has(
        &undone.refused("check"),
        &["cozybake.yaml:9:", "cozybake sets `audit-log-path` itself"],
    );
}

#[test]
fn tuning_is_per_group_over_the_clusters() {
    let project = Project::four_nodes(
        "tuning: {reserved_cpus: 0-1, reserved_memory: 4Gi}
agent_groups: [{name: vms, tuning: {static_cpu_manager: yes, topology_policy: single-numa-node, hugepages_1gi: 8, vfio: true, shutdown_grace: 90}}]",
    );
    let group = project.node("vms");
    let expected = "max-pods=220 cpu-manager-policy=static topology-manager-policy=single-numa-node reserved-cpus=0-1 \
        system-reserved=memory=4Gi config=/etc/rancher/k3s/kubelet.yaml";
    assert_eq!(
        group.k3s()["kubelet-arg"],
        json!(expected.split(' ').collect::<Vec<_>>())
    );
    assert_eq!(
        group.objects("/etc/rancher/k3s/kubelet.yaml")[0]["shutdownGracePeriodCriticalPods"],
        "30s"
    );
    assert!(
        group.env("HUGE_PAGES") == ["1048576=8"]
            && group.env("MODULES").contains(&"vfio_pci".into())
    );
    assert!(project.node("agent-1").env("HUGE_PAGES").is_empty());
    assert_has(
        &Project::four_nodes("tuning: {static_cpu_manager: true}").refused("check"),
        &["reserved_cpus"],
    );
}

#[test]
fn certificates_are_split_and_other_files_copied_exactly() {
    let certificate = Project::four_nodes("")
        .node("server-1")
        .file("/etc/cozybake/ca/server-ca.crt")
        .to_owned();
    let project = Project::four_nodes(
        "host: {ca_certificates: ca.pem, files: [{path: /opt/x, source: x.bin, mode: 755}]}",
    );
    project
        .write(
            "ca.pem",
            format!("Our CA\n{certificate}{certificate}").replace('\n', "\r\n"),
        )
        .write("x.bin", b"\xff\r\n\0");
    let agent = project.node("agent-1");
    assert_eq!(
        agent.file("/etc/pki/ca-trust/source/anchors/cozybake-1.crt"),
        certificate
    );
    assert!(
        agent
            .0
            .files
            .iter()
            .any(|file| (file.path.as_str(), file.mode, &file.bytes[..])
                == ("/opt/x", 0o755, b"\xff\r\n\0"))
    );
    project.write(
        "ca.pem",
        format!(
            "{certificate}{}",
            certificate.replace("CERTIFICATE", "PRIVATE KEY")
        ),
    );
    assert_has(
        &project.refused("check"),
        &["certificates and nothing else"],
    );
    let clash =
        Project::four_nodes("host: {files: [{path: /etc/rancher/k3s/config.yaml, content: x}]}");
    assert_has(
        &clash.refused("check"),
        &["cozybake.yaml:8:16", "written twice"],
    );
}

#[test]
fn a_feature_that_is_not_used_costs_no_bytes() {
    let everything = Project::four_nodes("").node("server-1").everything();
    for word in [
        "wipefs",
        "http_proxy",
        "hugepages",
        "chrony",
        "HELM_REGISTRY",
        "apply_patch",
        "audit",
        "kube-vip",
        "metallb",
    ] {
        assert!(!everything.contains(word), "{word}");
    }
}

fn with_cloud_configs(first: &str, second: &str) -> Project {
    let project = Project::four_nodes("cloud_config: [a.yaml, b.yaml]");
    project.write("a.yaml", first).write("b.yaml", second);
    project
}

fn settings(machine: &Machine) -> Value {
    Document::parse(None, &machine.0.settings)
        .unwrap()
        .decode()
        .unwrap()
}

#[test]
fn cloud_configs_merge_and_keep_their_meaning() {
    let first = "\u{feff}#cloud-config\r\nusers: [{name: ops}]\r\nruncmd: [echo a, exit 1]\r\nssh_pwauth: no\r
write_files: [{path: /a, permissions: 0644, owner: '0:8300', content: \"1.10\"}]\r\nx: [0644, '0644', 0:8300, 1.10, 'no', 1:30]\r\n";
    let machine = with_cloud_configs(
        first,
        "runcmd: [[echo, b]]\nssh_pwauth: false\nmerge_how: x",
    )
    .node("agent-1");
    let settings = settings(&machine);
    assert_eq!(settings["users"], json!(["default", {"name": "ops"}]));
    assert_eq!(settings["x"], json!([420, "0644", "0:8300", 1.1, "no", 90]));
    assert_eq!(
        json!(settings["runcmd"].as_array().unwrap()[3..6]),
        json!(["echo a", "exit 1", ["echo", "b"]])
    );
    assert!(
        machine.file("/a") == "1.10"
            && machine.has("/etc/rancher/k3s/config.yaml")
            && settings["ssh_pwauth"] == false
    );
}

#[test]
fn what_cannot_be_merged_is_refused() {
    let cases = [
        (
            "timezone: UTC",
            "timezone: CET",
            "b.yaml:1:11: error: an earlier cloud-config gives `timezone` another value",
        ),
        (
            "write_files: [{path: /a}]",
            "write_files: [{path: //a}]",
            "b.yaml:1:22: error: /a would be written twice",
        ),
        (
            "{}",
            "write_files: [{path: /etc/rancher/k3s/config.yaml, append: true}]",
            "b.yaml:1:22: error: cozybake writes",
        ),
        (
            "hostname: x",
            "{}",
            "a.yaml:1:11: error: `hostname` cannot be merged",
        ),
        ("#!/bin/sh\necho", "{}", "shell script"),
        (
            "## template: jinja\n#cloud-config\n",
            "{}",
            "Jinja template",
        ),
        ("\n", "{}", "it is empty"),
        ("runcmd: echo", "{}", "must be a list"),
        (
            "runcmd:\n- echo note: hello",
            "{}",
            "a.yaml:2:3: error: a command must be text",
        ),
        (
            "cloud_final_modules: [final-message]",
            "{}",
            "`cloud_final_modules` cannot be merged",
        ),
        ("- a", "{}", "a map of settings"),
    ];
    for (first, second, cause) in cases {
        assert_has(
            &with_cloud_configs(first, second).refused("check"),
            &[cause],
        );
    }
}

#[test]
fn the_stages_start_after_the_users_commands_however_those_end() {
    for (theirs, output) in [
        ("echo one; exit 1", "one\n"),
        ("exec true", ""),
        ("trap - EXIT", ""),
        ("echo it's up", ""),
    ] {
        let machine = with_cloud_configs(&format!("runcmd:\n- {theirs}"), "{}").node("agent-1");
        let lines: Vec<String> =
            serde_json::from_value(settings(&machine)["runcmd"].take()).unwrap();
        let script = format!(
            "systemctl() {{ echo \"$1\"; }}; sync() {{ :; }}\n{}\n",
            lines.join("\n")
        );
        let project = Project::empty();
        let ran = std::process::Command::new("sh")
            .arg(project.write("runcmd", script).path("runcmd"))
            .output()
            .unwrap();
        assert_eq!(
            String::from_utf8_lossy(&ran.stdout),
            format!("enable\n{output}enable\n"),
            "{theirs}"
        );
    }
}

#[test]
fn only_a_whole_v2_is_taken_off_a_mirrors_path() {
    for (path, folder) in [
        ("/v2/ghcr", "/ghcr"),
        ("/v2", ""),
        ("/v2-cache", "/v2-cache"),
    ] {
        let project = Project::four_nodes(&format!(
            "registries: {{mirrors: {{ghcr.io: 'https://m.lan{path}'}}}}"
        ));
        assert_eq!(
            project.node("server-1").env("CHART")[0],
            format!("oci://m.lan{folder}/cozystack/cozystack/cozy-installer")
        );
    }
}

#[test]
fn cloud_configs_are_compared_by_what_they_mean() {
    let project = Project::four_nodes("cloud_config: [a.yaml, b.yaml]");
    project
        .write("a.yaml", "packages: [jq]\nbootcmd:")
        .write("b.yaml", "packages:\nbootcmd: [date]");
    assert_has(&project.ok("render --node agent-1"), &["- jq", "- date"]);
    project.write(
        "b.yaml",
        "write_files: [{path: /etc/rancher/k3s/../k3s/config.yaml}]",
    );
    assert_has(
        &project.refused("render --node agent-1"),
        &["cozybake writes /etc/rancher/k3s/config.yaml too"],
    );
    let said = project
        .write("b.yaml", "password: !hunter2")
        .refused("check");
    assert!(
        said.contains("as a tag") && !said.contains("hunter2"),
        "{said}"
    );
}

#[test]
fn a_login_may_be_for_one_of_two_proxies() {
    let project =
        Project::four_nodes("proxy: {url: 'http://u@a:1', https_url: 'http://b:2', password: x}");
    assert_has(
        &project.node("agent-1").everything(),
        &["HTTP_PROXY=http://u:x@a:1\n", "HTTPS_PROXY=http://b:2\n"],
    );
}

#[test]
fn a_host_in_two_spellings_has_one_value_or_is_refused() {
    let project = Project::four_nodes("registries: {auth: {Private: {username: a}}}");
    let passwords =
        |second| format!("{SECRETS}registry_passwords: {{private: hunter2, PRIVATE: {second}}}");
    let agent = project
        .write("cozybake.secrets.yaml", passwords("hunter2"))
        .node("agent-1");
    assert_has(agent.file("/etc/rancher/k3s/registries.yaml"), &["hunter2"]);
    let said = project
        .write("cozybake.secrets.yaml", passwords("hunter3"))
        .refused("check");
    assert!(
        said.contains("`private` is given twice") && !said.contains("hunter"),
        "{said}"
    );
}

#[test]
fn a_repeated_argument_is_blamed_on_the_line_that_has_it() {
    let project = Project::new(
        "distro: rocky10
k3s: {server_config: {kubelet-arg: [max-pods=9]}}
nodes: [{name: a, role: server, k3s: {server_config: {kubelet-arg: [v=2]}}}]",
    );
    assert_has(
        &project.refused("render"),
        &["cozybake.yaml:2:", "max-pods"],
    );
}

#[test]
fn a_key_and_its_form_with_a_plus_add_up() {
    let more = "k3s: {server_config: {node-external-ip: 192.0.2.1, node-external-ip+: 192.0.2.2}}";
    let config = Project::four_nodes(more).node("server-1").k3s();
    assert_eq!(
        config["node-external-ip"],
        json!(["192.0.2.1", "192.0.2.2"])
    );
}
