//! What each machine gets, and the manners of `init`, `secrets new` and `render`.

use std::os::unix::fs::PermissionsExt;

use crate::common::{ED25519_KEY, FOUR_NODES, Machine, Project, SECRETS, assert_has};
use serde_json::json;

fn mode(project: &Project, name: &str) -> u32 {
    project.path(name).metadata().unwrap().permissions().mode() & 0o777
}

#[test]
fn the_one_line_form_holds_no_secret_and_says_what_is_left() {
    let project = Project::empty();
    let output = project.run("render --distro Rocky-10");
    let machine = Machine::from(&output.stdout);
    assert!(machine.k3s().get("token").is_none() && !machine.has("/etc/rancher/node/password"));
    assert!(!machine.everything().contains("PRIVATE KEY"));
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        &["--root-host", "--ssh-key", "cozybake init"],
    );
    assert!(project.tree().is_empty());
}

#[test]
fn keys_come_from_flags_or_from_files_as_windows_saves_them() {
    let project = Project::empty();
    project.write("key.pub", format!("\u{feff}{ED25519_KEY}\r\n\r\n"));
    let from_file = project.ok("render --distro rocky10 --ssh-key key.pub");
    assert_eq!(
        from_file,
        project.ok(&format!(
            "render --distro rocky10 --ssh-key '{ED25519_KEY}'"
        ))
    );
    assert_has(&from_file, &[ED25519_KEY]);
    project.write(
        "key",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXk\n",
    );
    let said = project.refused("render --distro rocky10 --ssh-key key");
    assert!(
        said.contains("private key") && !said.contains("b3Bl"),
        "{said}"
    );
}

#[test]
fn init_writes_a_cluster_that_renders_and_never_overwrites_it() {
    let project = Project::empty();
    project.ok("init --distro rocky10 --provider OCI --servers 10.0.0.10,10.0.0.11,10.0.0.12 --agents 10.0.0.20");
    assert_has(
        &project.read("cozybake.yaml"),
        &["v1.36.2+k3s1", "1.6.2", "4.2.3", "provider: oci"],
    );
    project.ok("render --all -o out");
    assert_eq!(
        project.read("out/agent-1/user-data"),
        project.ok("render --node agent-1")
    );
    assert_eq!(
        [
            mode(&project, "cozybake.secrets.yaml"),
            mode(&project, "out/server-3/user-data")
        ],
        [0o600; 2]
    );
    assert_has(
        &project.refused("init --distro debian12"),
        &["never overwritten"],
    );
    assert_has(&project.refused("secrets new"), &["never overwritten"]);
    assert_has(
        &Project::empty().refused("init --distro rocky10 --servers 10.42.0.5"),
        &["pod_cidr"],
    );
}

#[test]
fn a_cluster_file_needs_its_secrets_and_rendering_makes_none() {
    let project = Project::empty();
    project.write("site/prod.yaml", "distro: debian12");
    assert_has(
        &project.refused("render -c site/prod.yaml"),
        &["site/cozybake.secrets.yaml", "secrets new"],
    );
    project.ok("secrets new -c site/prod.yaml");
    assert_eq!(
        project.bytes("render -c site/prod.yaml"),
        project.bytes("render -c site/prod.yaml")
    );
}

#[test]
fn a_flag_may_repeat_the_cluster_file_but_not_contradict_it() {
    let project = Project::new("distro: rocky10\nprovider: oci");
    assert_eq!(
        project.ok("render --distro ROCKY10 --provider oci"),
        project.ok("render")
    );
    let said = project.refused("render --distro debian12 --provider aws --root-host example.com");
    assert_has(
        &said,
        &[
            "cozybake.yaml:1:9: error: `--distro`",
            ":2:11: error: `--provider`",
            "`--root-host`",
        ],
    );
}

#[test]
fn output_replaces_neither_the_inputs_nor_a_device_nor_a_link() {
    let project = Project::new("distro: rocky10\nprovider: metal");
    assert_has(
        &project.refused("render -o ./cozybake.secrets.yaml"),
        &["would replace"],
    );
    assert_has(
        &project.refused("render -o cozybake.yaml"),
        &["would replace"],
    );
    assert_eq!(project.ok("render -o /dev/stdout"), project.ok("render"));
    project.write("target", "old");
    std::os::unix::fs::symlink("target", project.path("link")).unwrap();
    project.ok("render -o link");
    assert_eq!(
        (project.read("target"), mode(&project, "target")),
        (project.ok("render"), 0o600)
    );
}

#[test]
fn adding_an_agent_changes_no_other_file() {
    let nodes = FOUR_NODES.replace("10.0.0.10}", "10.0.0.10, data_disks: [/dev/sdb]}");
    let cluster = |more| {
        Project::new(&format!(
            "distro: rocky10\nprovider: oci\nproxy: {{url: 'http://p:3128'}}\n{nodes}{more}"
        ))
    };
    let before = cluster("");
    let after = cluster(
        "  - {name: a, role: agent, ip: 10.0.0.21, data_disks: [/dev/sdb]}\nagent_groups: [{name: b}]",
    );
    for node in ["server-1", "server-2", "agent-1"] {
        let render = format!("render --node {node}");
        assert!(
            before.bytes(&render) == after.bytes(&render),
            "{node} changed"
        );
    }
}

#[test]
fn each_role_gets_only_its_own_secrets() {
    let project = Project::four_nodes("");
    let [first, second, agent] = ["server-1", "server-2", "agent-1"].map(|name| project.node(name));
    let password = |key| {
        SECRETS
            .lines()
            .find_map(|line| line.strip_prefix(key))
            .unwrap()
            .trim_matches([' ', '"'])
    };
    let hash = cozybake::for_tests::Sha256::of(first.file("/etc/cozybake/ca/server-ca.crt"));
    assert_eq!(
        second.k3s()["token"],
        format!("K10{hash}::server:{}", password("server_token:"))
    );
    assert_eq!(
        agent.k3s()["token"],
        format!("K10{hash}::node:{}", password("agent_token:"))
    );
    assert!(
        !agent.everything().contains(password("server_token:"))
            && !first.everything().contains(password("seed:"))
    );
    assert!(
        !second.everything().contains("PRIVATE KEY") && !agent.everything().contains("PRIVATE KEY")
    );
    assert_ne!(
        second.file("/etc/rancher/node/password"),
        agent.file("/etc/rancher/node/password")
    );
    for file in first.0.files.iter().filter(|file| file.mode & 0o077 != 0) {
        let text = String::from_utf8_lossy(&file.bytes);
        assert!(
            !text.contains(password("server_token:")) && !text.contains("PRIVATE KEY-----"),
            "{}",
            file.path
        );
    }
}

#[test]
fn k3s_gets_what_cozystack_requires_and_never_cluster_init() {
    let project = Project::four_nodes("api: {endpoint: 'https://API.example.com', port: 7443}");
    let (server, agent) = (
        project.node("server-1").k3s(),
        project.node("agent-1").k3s(),
    );
    assert_eq!(
        server["disable"],
        json!([
            "traefik",
            "servicelb",
            "local-storage",
            "metrics-server",
            "gateway-api-crd"
        ])
    );
    assert_eq!(
        server["tls-san"],
        json!(["api.example.com", "10.0.0.10", "10.0.0.11", "10.0.0.12"])
    );
    assert_eq!(
        [&server["node-ip"], &server["advertise-address"]],
        ["10.0.0.10"; 2]
    );
    assert_eq!(
        [&server["https-listen-port"], &agent["lb-server-port"]],
        [7443, 7444]
    );
    assert!(server.get("cluster-init").is_none());
    let agent_keys: Vec<_> = agent.as_object().unwrap().keys().collect();
    assert_eq!(
        agent_keys,
        [
            "node-name",
            "node-ip",
            "token",
            "node-label",
            "kubelet-arg",
            "nonroot-devices",
            "lb-server-port"
        ]
    );
    assert_eq!(agent["kubelet-arg"], json!(["max-pods=220"]));
}

#[test]
fn pass_throughs_add_to_lists_and_a_node_wins_over_the_cluster() {
    let project = Project::new(
        "distro: rocky10\nprovider: metal
nodes: [{name: a, role: server, k3s: {max_pods: 50, server_config: {debug: yes, kubelet-arg: v=3}}}]
k3s: {server_config: {disable+: coredns, debug: no, write-kubeconfig-mode: 0640}}
cozystack: {external_ips: [10.0.0.1], values: {publishing: {externalIPs: [10.0.0.2]}, branding: {tag: 1.10}}}",
    );
    let (k3s, values) = (project.node("a").k3s(), project.node("a").package_values());
    assert_eq!(k3s["disable"][5], "coredns");
    assert_eq!(k3s["kubelet-arg"], json!(["max-pods=50", "v=3"]));
    assert_eq!(
        [&k3s["debug"], &k3s["write-kubeconfig-mode"]],
        [&json!(true), &json!("0640")]
    );
    assert_eq!(
        values["publishing"]["externalIPs"],
        json!(["10.0.0.1", "10.0.0.2"])
    );
    assert_eq!(values["branding"]["tag"], "1.10");
}

#[test]
fn the_package_names_every_server_and_publishes_no_loopback() {
    let first = Project::four_nodes("network: {pod_cidr: 10.8.0.0/14}").node("server-1");
    let values = first.package_values();
    assert_eq!(
        values["networking"]["kubeovn"]["MASTER_NODES"],
        "10.0.0.10,10.0.0.11,10.0.0.12"
    );
    assert_eq!(values["networking"]["podGateway"], "10.8.0.1");
    assert_eq!(
        values["publishing"]["apiServerEndpoint"],
        "https://10.0.0.10:6443"
    );
    let for_cilium = &first.objects("/etc/cozybake/platform/10-cilium-api.yaml")[0];
    assert_eq!(
        for_cilium["data"]["api-server-endpoint"],
        "https://127.0.0.1:6444"
    );
    let installer = &first.objects("/etc/cozybake/installer-values.yaml")[0];
    assert_eq!(
        installer["cozystack"],
        json!({"apiServerHost": "127.0.0.1", "apiServerPort": "6444"})
    );
}

#[test]
fn each_chart_version_goes_into_its_own_namespace() {
    for (version, namespace) in [
        ("v1.2.2", "kube-system"),
        ("1.3.6", "kube-system"),
        ("1.4.0", "cozy-system"),
    ] {
        let first =
            Project::four_nodes(&format!("cozystack: {{version: {version}}}")).node("server-1");
        assert_eq!(first.env("RELEASE_NAMESPACE"), [namespace]);
    }
    let bare = Project::four_nodes("cozystack: {create_package: no}").node("server-1");
    assert!(
        !bare
            .0
            .files
            .iter()
            .any(|file| file.path.contains("/platform/"))
    );
}

#[test]
fn a_version_without_a_built_in_digest_never_gets_another_versions() {
    let agent =
        Project::four_nodes("k3s: {version: 1.35.4+k3s1, url: 'https://mirror.example.com/k3s/'}")
            .node("agent-1");
    let release = "https://mirror.example.com/k3s/v1.35.4%2Bk3s1";
    assert_eq!(
        agent.artifact("k3s", "url"),
        [format!("{release}/k3s"), format!("{release}/k3s-arm64")]
    );
    assert_eq!(agent.artifact("k3s", "sha256"), ["-", "-"]);
    assert_eq!(
        agent.artifact("k3s", "checksums_url")[1],
        format!("{release}/sha256sum-arm64.txt")
    );
    assert_has(&agent.everything(), &["read_checksum_file()"]);
}

#[test]
fn zfs_follows_the_distro_unless_the_user_decides() {
    let cases = [
        ("ubuntu2404", "auto", true, false),
        ("rocky9", "auto", true, false),
        ("leap15", "auto", true, false),
        ("rocky10", "auto", false, false),
        ("debian12", "auto", false, false),
        ("rocky10", "yes", true, true),
        ("debian12", "true", true, true),
        ("ubuntu2404", "no", false, false),
    ];
    for (distro, zfs, is_tried, is_required) in cases {
        let machine = Project::new(&format!(
            "distro: {distro}\nprovider: metal\nhost: {{zfs: {zfs}}}"
        ))
        .node("server-1");
        let found = (
            !machine.env("ZFS_ADDON").is_empty(),
            !machine.env("ZFS_REQUIRED").is_empty(),
        );
        assert_eq!(found, (is_tried, is_required), "{distro} {zfs}");
    }
}

#[test]
fn firewalls_trust_the_private_slash_24_but_only_a_public_address_itself() {
    let trusted = |ip, firewall| {
        let text = format!(
            "distro: rocky10\nhost: {{firewall: {firewall}}}\nnodes: [{{name: a, role: server, ip: {ip}}}]"
        );
        Project::new(&text).node("a").env("TRUSTED_RANGES")
    };
    assert_eq!(
        trusted("10.0.0.10", "allow-cluster"),
        [
            "10.0.0.0/24",
            "10.42.0.0/16",
            "10.43.0.0/16",
            "100.64.0.0/16"
        ]
    );
    assert_eq!(
        trusted("203.0.113.10", "allow-cluster")[0],
        "203.0.113.10/32"
    );
    assert_eq!(trusted("10.0.0.10", "open"), ["0.0.0.0/0"]);
    assert!(trusted("10.0.0.10", "keep").is_empty());
}

#[test]
fn a_profile_of_the_users_own_extends_a_built_in_one() {
    let project = Project::empty();
    project.write(
        "pop.yaml",
        "extends: Ubuntu-22.04\ntitle: Pop\nos_id: pop\npackages: [nfs-common]",
    );
    let machine = Machine::from(&project.bytes("render --profile pop.yaml"));
    assert_eq!(
        [
            machine.env("OS_ID"),
            machine.env("OS_VERSION"),
            machine.env("PACKAGES")
        ],
        [["pop"], ["22.04"], ["nfs-common"]]
    );
    assert_has(
        &project.refused("render --profile pop.yaml --distro rocky10"),
        &["no machine uses the profile `pop`"],
    );
    project.write("pop.yaml", "extends: ubuntu2204\npakages: []");
    assert_has(
        &project.refused("render --profile pop.yaml"),
        &["pop.yaml:2:1", "did you mean `packages`"],
    );
}

#[test]
fn output_replaces_no_file_that_the_cluster_file_names() {
    let project = Project::new("distro: debian12\ncloud_config: user-data");
    assert_has(
        &project
            .write("user-data", "timezone: UTC")
            .refused("render -o user-data"),
        &["would replace"],
    );
    let project = Project::new(
        "distro: debian12\nnodes: [{name: s, role: server, ip: 10.0.0.10, network: network-config}]",
    );
    project.write(
        "network-config",
        "ethernets: {eth0: {addresses: [10.0.0.10/24]}}",
    );
    for call in ["render -o user-data", "iso -o network-config"] {
        assert_has(&project.refused(call), &["would replace network-config"]);
    }
}

#[test]
fn a_key_is_whatever_sshd_takes_for_one() {
    let bare = ED25519_KEY.split(' ').take(2).collect::<Vec<_>>().join(" ");
    let lines = [
        bare.replace(' ', "\t"),
        bare.replace(' ', "  "),
        format!("no-pty {bare}"),
        format!("command=\"a b\" {bare} me"),
    ];
    let project = Project::empty();
    project.write("keys", lines.join("\n"));
    let rendered = project.ok("render --distro debian12 --provider metal --ssh-key keys");
    assert_eq!(rendered.matches(bare.split(' ').nth(1).unwrap()).count(), 4);
    project.write("keys", format!("{bare}\n\nmy key: {bare}"));
    assert_has(
        &project.refused("render --distro debian12 --ssh-key keys"),
        &["keys:3: this is not"],
    );
}

#[test]
fn only_el8_lets_the_kubelet_run_on_cgroup_v1() {
    for (distro, is_allowed) in [("rocky8", true), ("rocky9", false)] {
        let arguments = Project::new(&format!("distro: {distro}"))
            .node("server-1")
            .k3s()["kubelet-arg"]
            .to_string();
        assert_eq!(arguments.contains("fail-cgroupv1=false"), is_allowed);
    }
}

#[test]
fn init_and_check_say_what_a_usable_cluster_still_lacks() {
    let project = Project::empty();
    let keys = [
        "ssh_authorized_keys",
        "cozystack.root_host",
        "data_disks",
        "cozystack.ingress",
    ];
    assert_has(
        &String::from_utf8(project.run("init --distro rocky10").stderr).unwrap(),
        &keys,
    );
    assert_has(&project.ok("check"), &keys);
    project.write(
        "cozybake.yaml",
        "distro: rocky10\ncozystack: {root_host: cozy.lan}",
    );
    assert!(!project.ok("check").contains("root_host"));
}

#[test]
fn drbd_dkms_is_for_ubuntu_and_keeps_piraeus_from_building_its_own() {
    let machine = Project::new("distro: ubuntu2404\nhost: {drbd_dkms: true}").node("server-1");
    assert_has(
        machine.file("/etc/modprobe.d/cozystack-drbd.conf"),
        &["usermode_helper=disabled"],
    );
    assert_eq!(machine.env("DRBD_ADDON")[0], "drbd-dkms");
    assert_has(
        &Project::new("distro: rocky9\nhost: {drbd_dkms: true}").refused("check"),
        &["not possible on Rocky"],
    );
}
