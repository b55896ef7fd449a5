//! Wrong input is refused with its place and a remedy; untidy input just works.

use crate::common::{FOUR_NODES, Project, SECRETS, assert_has};

#[test]
fn all_findings_come_at_once_each_with_its_place() {
    let project = Project::new(
        "distro: rokcy10
provdier: oci
nodes:
  - {name: a, role: server, ip: 10.0.0.10, mac: '52:54:00:AA:00:01'}
  - {name: a, role: server, ip: 10.0.0.010}
  - {name: c, role: sever, ip: 10.0.0.10, mac: 52-54-00-aa-00-01}
  - {name: d, role: agent, ip: 10.42.0.7, labels: {node-role.kubernetes.io/worker: ''}}
k3s: {version: v1.32.1+k3s1, agent_config: {cluster-dns: 10.43.0.10}}
",
    );
    let said = project.refused("render --all -o out");
    let expected = [
        "cozybake.yaml:1:9: error: unknown distro `rokcy10`\n  hint: did you mean `rocky10`?",
        "cozybake.yaml:2:1: error: unknown key `provdier`\n  hint: did you mean `provider`?",
        ":5:12: error: duplicate name `a`",
        ":5:33: error: `10.0.0.010` is not an IPv4 address",
        ":6:21: error: unknown value `sever`\n  hint: did you mean `server`?",
        ":6:32: error: duplicate ip `10.0.0.10`",
        ":6:48: error: duplicate mac `52:54:00:aa:00:01`",
        ":7:32: error: 10.42.0.7 is inside `pod_cidr`",
        ":7:52: error: the kubelet refuses the label",
        ":8:16: error: Kubernetes 1.32 is too old for Cozystack 1.6.2",
        ":8:58: error: `cluster-dns` is for servers only",
    ];
    assert_has(&said, &expected);
    assert_eq!(said.matches("error:").count(), expected.len(), "{said}");
}

#[test]
fn each_rule_names_its_cause() {
    let cases = [
        (
            "network: {service_cidr: 10.42.128.0/17}",
            "`service_cidr` 10.42.128.0/17 overlaps `pod_cidr`",
        ),
        (
            "network: {node_cidrs: [10.0.0.0/8]}",
            "overlaps `node_cidrs`",
        ),
        (
            "network: {node_cidrs: [10.0.0.0/28]}",
            "10.0.0.20 is outside `node_cidrs`",
        ),
        (
            "network: {pod_cidr: 10.42.0.1/16}",
            "did you mean `10.42.0.0/16`",
        ),
        (
            "network: {pod_cidr: 'fd00::/56'}",
            "Cozystack's cluster network is IPv4",
        ),
        ("network: {pod_gateway: 10.9.0.1}", "outside `pod_cidr`"),
        ("api: {endpoint: '[fd00::1]:6443'}", "IPv4"),
        (
            "api: {endpoint: 127.0.0.1}",
            "that other machines can reach",
        ),
        ("api: {port: 70000}", "out of range"),
        ("  - {name: x, role: server}", "the server `x` has no `ip`"),
        ("  - {name: x, ip: 10.0.0.30}", "`x` has no `role`"),
        ("  - {role: agent}", "`name` is missing"),
        ("  - {name: ../x, role: agent}", "is not a valid name"),
        (
            "  - {name: x, role: agent, taints: [a=b]}",
            "is not a taint",
        ),
        (
            "  - {name: x, role: agent, k3s: {version: 1.36.1+k3s1}}",
            "must be the same on every node",
        ),
        (
            "  - {name: x, role: agent, k3s: {server_config: {debug: true}}}",
            "for servers only",
        ),
        (
            "  - {name: x, role: server, ip: 10.0.0.30, k3s: {server_config: {disable: coredns}}}",
            "same on every server",
        ),
        (
            "agent_groups: [{name: x, ip: 10.0.0.30}]",
            "an agent group cannot have this `ip`",
        ),
        (
            "k3s: {server_config: {etcd-snapshot-retension: 9}}",
            "did you mean `etcd-snapshot-retention`?",
        ),
        (
            "k3s: {server_config: {supervisor-port: 9345}}",
            "set `api.port`",
        ),
        (
            "k3s: {server_config: {kube-apiserver-arg: secure-port=1}}",
            "owns the API server's `secure-port`",
        ),
        (
            "host: {files: [{path: /etc/rancher, content: x}]}",
            "cannot both be files",
        ),
        (
            "host: {files: [{path: /, content: x}]}",
            "cannot both be files",
        ),
        (
            "host: {files: [{path: /etc/cozybake/node.env/x, content: x}]}",
            "cannot both be files",
        ),
        (
            "registries: {auth: {docker.io: {username: a, password: b, tenants: true}}}",
            "only for mirrors",
        ),
        (
            "registries: {mirrors: {a.io: 'https://b.io:443'}, auth: {'b.io:443': {username: a, password: b}}}",
            "leave out `:443`",
        ),
        ("agent_groups: [{name: agent-1}]", "duplicate name"),
        ("k3s: {version: 1.36.2}", "did you mean `v1.36.2+k3s1`"),
        (
            "k3s: {url: 'https://me:hunter2@example.com'}",
            "process list",
        ),
        ("k3s: {sha256: abc}", "64 hex digits"),
        (
            "k3s: {server_config: {flannel-backend: vxlan}}",
            "cozybake owns the k3s key `flannel-backend`",
        ),
        (
            "k3s: {server_config: {cluster-init: true}}",
            "owns the k3s key `cluster-init`",
        ),
        (
            "k3s: {server_config: {tls-sans: [a]}}",
            "did you mean `tls-san`",
        ),
        (
            "k3s: {agent_config: {kubelet-arg: [max-pods=9]}}",
            "set `k3s.max_pods`",
        ),
        (
            "k3s: {agent_config: {node-label: [node-role.kubernetes.io/x=y]}}",
            "the kubelet refuses",
        ),
        (
            "k3s: {server_config: {nonroot-devices: false}}",
            "cozybake sets `nonroot-devices` itself",
        ),
        ("cozystack: {version: 1.6}", "give all three numbers"),
        ("cozystack: {version: 1.1.0}", "too old"),
        (
            "cozystack: {release_namespace: kube-system}",
            "does not work from the namespace",
        ),
        (
            "cozystack: {values: {networking: {podCIDR: 10.1.0.0/16}}}",
            "cozybake sets `networking.podCIDR`",
        ),
        (
            "cozystack: {create_package: false, ingress: true}",
            "no effect without the Package",
        ),
        (
            "cozystack: {bundles: {iaas: false}, enable_packages: backupstrategy-controller}",
            "needs this bundle",
        ),
        ("host: {drbd_dkms: true}", "not possible on Rocky Linux 10"),
        ("host: {kubevirt: maybe}", "expected true or false"),
        ("host: [zfs]", "expected a map, found a list"),
        ("name: !vault hunter2", "as a tag"),
        (
            "proxy: {url: 'http://p', username: a, password: !hunter2 }",
            "in quotes if it starts with `!`",
        ),
        ("name: !hunter2 [a]", "as a tag"),
        (
            "host:\n  sysctls:\n    vm.swappiness:",
            "the value is missing",
        ),
        ("cozystack: {values: {null: a}}", "reads this key as null"),
        ("host: {packages: [a, null]}", "the value is missing"),
        (
            "  - {name: x, role: agent, labels: {gpu: ~}}",
            "the value is missing",
        ),
        (
            "proxy: {url: 'http://a:hunter2@p', username: b}",
            "two user names",
        ),
        (
            "proxy: {url: 'http://a:hunter2@p', password: b}",
            "two passwords",
        ),
        (
            "proxy: {url: 'http://p', https_url: 'http://a@q'}",
            "password is missing",
        ),
        (
            "registries: {mirrors: {A.io: 'https://b.io', a.io: 'https://c.io'}}",
            "given twice",
        ),
        ("distro: debian12", "the key `distro` is given twice"),
        ("---\nname: b", "a second document"),
        ("name:\u{a0}a\nhardening: cis", "no-break space"),
        ("host:\n\tzfs: false", "not tabs"),
        ("```", "Markdown fence"),
        ("name: [hunter2", "not valid YAML"),
        ("name: {{ hunter2 }}", "quote a value that starts with `{{`"),
    ];
    for (more, cause) in cases {
        let said = Project::four_nodes(more).refused("check");
        assert_has(&said, &[cause, "cozybake.yaml:", "hint: "]);
        assert!(!said.contains("hunter2"), "{said}");
    }
    assert_has(&Project::new("").refused("check"), &["`distro` is missing"]);
    assert_has(
        &Project::four_nodes("").refused("render"),
        &["--node server-1"],
    );
    assert_has(
        &Project::four_nodes("").refused("render --node agent1"),
        &["did you mean `agent-1`"],
    );
}

#[test]
fn an_even_number_of_servers_is_only_a_warning() {
    let output = Project::four_nodes("  - {name: x, role: server, ip: 10.0.0.30}").run("check");
    assert!(output.status.success());
    assert_has(
        &String::from_utf8_lossy(&output.stderr),
        &["warning: 4 servers, an even number"],
    );
}

#[test]
fn a_chart_from_before_the_apparmor_fix_is_a_warning() {
    let warns = |version| {
        let output =
            Project::four_nodes(&format!("cozystack: {{version: {version}}}")).run("check");
        assert!(output.status.success());
        String::from_utf8_lossy(&output.stderr).contains("AppArmor")
    };
    assert_eq!(["1.2.1", "1.2.2"].map(warns), [true, false]);
}

#[test]
fn metadata_addresses_without_the_guard_are_a_warning() {
    for guard in [true, false] {
        let host = format!("host: {{metadata_guard: {guard}, metadata_addresses: [192.0.2.7]}}");
        let output = Project::four_nodes(&host).run("check");
        assert!(output.status.success());
        assert_eq!(
            String::from_utf8_lossy(&output.stderr).contains("these are not guarded"),
            !guard
        );
    }
}

#[test]
fn a_password_in_the_secrets_file_is_neither_overruled_nor_empty_nor_quoted() {
    let (proxy, login) = (
        "proxy: {url: 'http://p', username: a",
        "registries: {auth: {a.io: {username: a",
    );
    for (settings, secret, cause) in [
        (
            format!("{proxy}, password: b}}"),
            "proxy_password: hunter2",
            "two passwords",
        ),
        (format!("{proxy}}}"), "proxy_password: !hunter2", "as a tag"),
        (
            format!("{login}, password: b}}}}}}"),
            "registry_passwords: {a.io: hunter2}",
            "two passwords",
        ),
        (
            format!("{login}}}}}}}"),
            "registry_passwords:\n  a.io:",
            "the value is missing",
        ),
    ] {
        let project = Project::four_nodes(&settings);
        let said = project
            .write("cozybake.secrets.yaml", format!("{SECRETS}{secret}\n"))
            .refused("check");
        assert!(said.contains(cause) && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn a_damaged_secrets_file_is_refused_without_being_quoted() {
    let token = SECRETS
        .lines()
        .find_map(|line| line.strip_prefix("server_token: "))
        .unwrap()
        .trim_matches('"');
    let client_key = &SECRETS[SECRETS.rfind("  key:").unwrap()..];
    let server_key = &SECRETS[SECRETS.find("  key:").unwrap()..SECRETS.find("client_ca:").unwrap()];
    let cases = [
        (
            SECRETS.replace(token, &format!("{token}!")),
            "not a usable secret",
        ),
        (
            SECRETS.replace("server_token: ", "server_token "),
            "not valid YAML",
        ),
        (format!("{SECRETS}{token}: x"), "unknown key"),
        (SECRETS.replace(server_key, client_key), "are not a pair"),
        (
            SECRETS.replace("version: 1", "version: 2"),
            "upgrade cozybake",
        ),
    ];
    for (secrets, cause) in cases {
        let said = Project::new("distro: rocky10")
            .write("cozybake.secrets.yaml", secrets)
            .refused("render");
        assert_has(&said, &["cozybake.secrets.yaml:", cause]);
        assert!(!said.contains(token), "{said}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_bytes() {
    let clean = "distro: ubuntu2404\nprovider: aws\nhost: {kubevirt: false}\nk3s: {version: v1.36.2+k3s1}\ncozystack: {version: 1.6.2}
nodes:\n  - {name: a, role: server, ip: 10.0.0.11, labels: {x: 'no'}}\n  - {name: b, role: agent, ip: 10.0.0.12, labels: {x: 'no'}}\n";
    let untidy = "---\n\n# A comment\ndistro: 'Ubuntu-24.04'  \nprovider: AWS\nhost:\n    kubevirt: No\napi:\nk3s: {version: 1.36.2+k3s1}
cozystack: {version: \"v1.6.2\"}\nx-base: &base {role: Agent, labels: {x: no}}
nodes:\n- {<<: *base, name: a, role: SERVER, ip: \"10.0.0.11\"}\n- <<: [*base]\n  name: b\n  ip: 10.0.0.12";
    let on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = on_windows(untidy)
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let render =
        |project: &Project| ["a", "b"].map(|name| project.bytes(&format!("render --node {name}")));
    let expected = render(&Project::new(clean));
    assert!(expected == render(&Project::new(untidy)));
    assert!(
        expected
            == render(
                Project::new(&on_windows(untidy))
                    .write("cozybake.secrets.yaml", on_windows(SECRETS))
            )
    );
    assert!(expected == render(Project::new("").write("cozybake.yaml", utf16)));
    assert_has(
        &Project::new("")
            .write("cozybake.yaml", b"# caf\xe9\n")
            .refused("check"),
        &["save it as UTF-8"],
    );
}

#[test]
fn hundreds_of_nodes_can_share_one_anchor() {
    let agents: String = (0..300)
        .map(|index| format!("  - {{<<: *agent, name: n{index}}}\n"))
        .collect();
    let project = Project::new(&format!(
        "distro: rocky10\nx-agent: &agent {{role: agent, labels: {{a: b}}}}\n{FOUR_NODES}{agents}"
    ));
    assert_eq!(project.node("n299").k3s()["node-label"][0], "a=b");
}

#[test]
fn input_past_a_limit_is_refused() {
    let level = |level: usize| {
        format!(
            "x-{level}: &a{level} [{}]\n",
            format!("*a{}, ", level - 1).repeat(9)
        )
    };
    let wide: String = (1..20).map(level).collect();
    let deep: String = (1..100)
        .map(|level| format!("x-{level}: &a{level} [*a{}]\n", level - 1))
        .collect();
    let nodes: String = (0..20_001)
        .map(|index| format!("- {{name: n{index}}}\n"))
        .collect();
    let cases = [
        (format!("x-0: &a0 x\n{wide}"), "aliases expanded"),
        (format!("x-0: &a0 x\n{deep}"), "64 levels"),
        (
            format!(
                "x-0: &a {}\nx-1: [{}]",
                "x".repeat(1 << 16),
                "*a, ".repeat(2000)
            ),
            "64 MiB",
        ),
        ("x-0: &a [*a]".into(), "inside its own anchor"),
        ("#".repeat((16 << 20) + 1), "over 16 MiB"),
        (format!("nodes:\n{nodes}"), "more than 20000 nodes"),
        (
            format!("nodes:\n{}", "- {name: A}\n".repeat(500)),
            "stopped after 100 errors",
        ),
    ];
    for (text, cause) in cases {
        assert_has(
            &Project::new(&format!("distro: rocky10\n{text}")).refused("check"),
            &[cause],
        );
    }
}

#[test]
fn a_password_that_slips_into_a_key_is_not_repeated() {
    for login in ["password:hunter2", "password: abc,hunter2"] {
        let said = Project::four_nodes(&format!(
            "proxy: {{url: 'http://proxy', username: u, {login}}}"
        ))
        .refused("check");
        assert!(
            said.contains("unknown key") && !said.contains("hunter2"),
            "{said}"
        );
    }
}

#[test]
fn agents_without_an_address_need_a_network_beside_public_servers() {
    let cluster = "distro: rocky10\nnodes: [{name: s, role: server, ip: 203.0.113.10}]\nagent_groups: [{name: w}]\n";
    assert_has(
        &Project::new(cluster).refused("check"),
        &["`w` has no `ip`", "network.node_cidrs"],
    );
    Project::new(&format!(
        "{cluster}network: {{node_cidrs: [203.0.113.0/24]}}"
    ))
    .ok("check");
}

#[test]
fn what_every_file_must_name_is_limited() {
    let servers: String = (30..43)
        .map(|n| format!("  - {{name: s{n}, role: server, ip: 10.0.0.{n}}}\n"))
        .collect();
    assert_has(
        &Project::four_nodes(&servers).refused("check"),
        &["more than 15 servers"],
    );
    let ranges: String = (0..=256)
        .map(|n| format!("10.{}.{}.0/24,", n / 256, n % 256))
        .collect();
    let project = Project::four_nodes(&format!("network: {{node_cidrs: [{ranges}]}}"));
    assert_has(&project.refused("check"), &["more than 256 networks"]);
}

#[test]
fn a_fault_behind_an_alias_is_one_finding() {
    let nodes: String = (0..5000)
        .map(|n| format!("  - {{<<: *a, name: a{n}}}\n"))
        .collect();
    let said = Project::new(&format!(
        "distro: rocky10\nx-a: &a {{role: agnet}}\nnodes:\n{nodes}"
    ))
    .refused("check");
    assert_eq!(said.matches("error:").count(), 1, "{said}");
}
