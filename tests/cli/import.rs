//! Reading inventories: hosts, groups, roles and addresses. The lab compares this with Ansible's
//! own reading.

use crate::common::{Project, assert_has};
use cozybake::for_tests::Document;
use serde_json::{Value, json};

const IMPORT: &str = "import hosts --distro ubuntu2404";

fn with_inventory(text: impl AsRef<[u8]>) -> Project {
    let project = Project::empty();
    project.write("hosts", text);
    project
}

/// The cluster file, which must pass `check`, and the messages.
#[track_caller]
fn import(project: &Project, call: &str) -> (Value, String) {
    let output = project.run(call);
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    project.ok("check");
    (
        Document::read(&project.path("cozybake.yaml"))
            .unwrap()
            .decode()
            .unwrap(),
        said,
    )
}

/// Each as `NAME ROLE IP PUBLIC_IP`.
fn nodes(file: &Value) -> Vec<String> {
    let words = |node: &Value| {
        ["name", "role", "ip", "public_ip"]
            .iter()
            .filter_map(|key| node[key].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    file["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(words)
        .collect()
}

#[test]
fn both_forms_read_alike_however_they_are_saved() {
    let yaml = "# lab\nall:\n  children:\n    server:\n      hosts:\n        10.0.0.10: {ansible_host: 203.0.113.10}\n    \
        agent:\n      children:\n        rack:\n          hosts:\n            10.0.1.[20:21]:\n            GPU_[01:02]:\n";
    let ini = "; lab\n[server] # one\n10.0.0.10:2222 ansible_host='203.0.113.10' # public\n\n[agent:children]\nrack\n\
        [rack]\n  10.0.1.[20:21]\nGPU_[01:02]\n";
    let expected = [
        "server-1 server 10.0.0.10 203.0.113.10",
        "agent-1 agent 10.0.1.20",
        "agent-2 agent 10.0.1.21",
        "gpu-01 agent",
        "gpu-02 agent",
    ];
    for text in [yaml, ini] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.as_bytes(), windows.as_bytes(), &utf16] {
            let (file, _) = import(&with_inventory(bytes), IMPORT);
            assert_eq!(nodes(&file), expected);
            assert_eq!(file["network"], json!({"node_cidrs": ["10.0.0.0/23"]}));
        }
    }
}

#[test]
fn each_convention_gives_the_roles() {
    for (servers, agents) in [
        ("server", "agent"),
        ("master", "node"),
        ("k3s_master", "k3s_worker"),
        ("kube_control_plane", "kube_node"),
        ("kube-master", "Kube-Node"),
        ("masters", "workers"),
        ("servers", "agents"),
        ("master", "worker"),
        ("control-plane", "worker_nodes"),
        ("ControlPlane", "nodes"),
        ("k3s_servers", "k3s_agents"),
        ("k8s-masters", "k8s-nodes"),
    ] {
        let text = format!("lone\n[{agents}]\nb\na\n[{servers}]\na ip=10.0.0.5\n[etcd]\na\ndb\n");
        let (file, said) = import(&with_inventory(text), IMPORT);
        assert_eq!(nodes(&file), ["a server 10.0.0.5", "b agent"]);
        assert_has(
            &said,
            &["host db\n    only in `etcd`", "host lone\n    neither"],
        );
    }
}

#[test]
fn other_groups_are_asked_for() {
    let project = with_inventory("[control]\n10.0.0.5\n[web]\n10.0.0.6\n[db]\n10.0.0.7\n");
    assert_has(&project.refused(IMPORT), &["--server-group", "`control`"]);
    assert_has(
        &project.refused(&format!("{IMPORT} --server-group contrl")),
        &["did you mean `control`"],
    );
    let (file, _) = import(
        &project,
        &format!("{IMPORT} --server-group control --agent-group db,web"),
    );
    assert_eq!(
        nodes(&file),
        [
            "server-1 server 10.0.0.5",
            "agent-1 agent 10.0.0.7",
            "agent-2 agent 10.0.0.6"
        ]
    );

    let two = with_inventory("[server]\n10.0.0.5\n[master]\n10.0.0.6\n");
    assert_has(&two.refused(IMPORT), &["both `server` and `master`"]);
    let named = with_inventory("[control]\n10.0.0.5\n[all:vars]\nserver_group=control\n");
    assert_eq!(
        nodes(&import(&named, IMPORT).0),
        ["server-1 server 10.0.0.5"]
    );
}

#[test]
fn a_group_of_all_machines_is_not_taken_for_a_role() {
    let hosts = "[masters]\n10.0.0.5\n[workers]\n10.0.0.6\n";
    let project = with_inventory(format!("{hosts}[nodes:children]\nmasters\nworkers\n"));
    assert_eq!(
        nodes(&import(&project, IMPORT).0),
        ["server-1 server 10.0.0.5", "agent-1 agent 10.0.0.6"]
    );
    let unclear = with_inventory("[servers]\n10.0.0.[5:7]\n[workers]\n10.0.0.7\n");
    assert_has(&unclear.refused(IMPORT), &["`servers`", "--server-group"]);
}

#[test]
fn an_address_that_only_forwards_ssh_is_left_out() {
    let project = with_inventory(
        "[server]\na ip=10.0.0.1 ansible_host=198.51.100.9 ansible_port=10022\n\
         [agent]\nb ip=10.0.0.2 ansible_host=198.51.100.9 ansible_port=10023\n\
         c ip=10.0.0.3 ansible_host=10.0.0.1 ansible_port=10024\nd ip=10.0.0.4 ansible_host=198.51.100.4\n\
         [all:vars]\napi_endpoint=198.51.100.9\n",
    );
    let (file, said) = import(&project, IMPORT);
    assert_eq!(
        nodes(&file),
        [
            "a server 10.0.0.1",
            "b agent 10.0.0.2",
            "c agent 10.0.0.3",
            "d agent 10.0.0.4 198.51.100.4"
        ]
    );
    assert_eq!(file["api"], json!({"endpoint": "198.51.100.9"}));
    assert_has(
        &said,
        &["ansible_host of a, ansible_host of b, ansible_host of c\n"],
    );
}

#[test]
fn neighbouring_public_addresses_are_not_taken_for_a_subnet() {
    let project = with_inventory("[server]\n198.51.100.[4:6]\n[agent]\n198.51.100.7\n");
    let (_, said) = import(&project, IMPORT);
    assert!(!said.contains("warning"), "{said}");
}

#[test]
fn comments_and_brackets_are_read_as_ansible_reads_them() {
    let project = with_inventory(
        "[server]\na ip=10.0.0.1#was .9, it's gone\n[agent]\n[10.0.0.2]:2222 x='#' y=\\# ansible_host=198.51.100.2\nc#d\n",
    );
    assert_eq!(
        nodes(&import(&project, IMPORT).0),
        [
            "a server 10.0.0.1",
            "agent-1 agent 10.0.0.2 198.51.100.2",
            "c agent"
        ]
    );
}

#[test]
fn kubesprays_own_groups_need_no_section() {
    for (servers, agents) in [
        ("kube_control_plane", "kube_node"),
        ("kube-master", "kube-node"),
    ] {
        let project = with_inventory(format!(
            "[{servers}]\na ip=10.0.0.1\n[{agents}]\nb ip=10.0.0.2\n"
        ));
        project
            .write("group_vars/all.yml", "kube_pods_subnet: 10.70.0.0/16")
            .write(
                "group_vars/k8s_cluster/cluster.yml",
                "{kube_pods_subnet: 10.80.0.0/16, kube_service_addresses: 10.81.0.0/16, node_labels: {from: cluster},
                  kube_vip_enabled: true, kube_vip_address: 10.0.0.9, kube_encrypt_secret_data: true}",
            )
            .write("group_vars/kube_node.yml", "node_labels: {from: node}");
        let (file, _) = import(&project, IMPORT);
        assert_eq!(
            file["network"],
            json!({"pod_cidr": "10.80.0.0/16", "service_cidr": "10.81.0.0/16"})
        );
        assert_eq!(file["api"], json!({"vip": "10.0.0.9"}));
        assert_eq!(
            project.node("a").k3s()["secrets-encryption"]
                .to_string()
                .trim_matches('"'),
            "true"
        );
        assert_eq!(file["nodes"][0]["labels"]["from"], "cluster");
        assert_eq!(file["nodes"][1]["labels"]["from"], "node");
    }
}

#[test]
fn files_and_variables_that_reach_no_node_are_listed() {
    let project = Project::empty();
    project
        .write("site/hosts", "[server]\na ip=10.0.0.1\n[storage]\nnas\n")
        .write("site/more/hosts", "[agent]\nb\n")
        .write("site/group_vars/all/main.yml", "{}")
        .write("site/group_vars/all.yml", "api_port: 7443")
        .write("site/group_vars/sevrer/main.yml", "api_port: 7443")
        .write("site/group_vars/storage.yml", "api_port: 7443")
        .write("site/group_vars/.gitkeep", "")
        .write("site/host_vars/gone.example.com", "ip: 10.0.0.2");
    let (file, said) = import(&project, "import site --distro debian12");
    assert_eq!(file["api"], Value::Null);
    assert_has(
        &said,
        &[
            "site/more\n",
            "group_vars/all.yml\n",
            "group_vars/sevrer,",
            "host_vars/gone.example.com\n",
            "api_port in site/group_vars/storage.yml\n",
        ],
    );
    assert!(!said.contains("gitkeep"));
}

#[test]
fn a_variable_that_a_skipped_host_has_too_is_not_listed() {
    let hosts = "[server]\na ansible_host=10.0.0.1\n[storage]\nnas ansible_host=10.0.0.2\n";
    let (file, said) = import(&with_inventory(hosts), IMPORT);
    assert_eq!(nodes(&file), ["a server 10.0.0.1"]);
    assert!(!said.contains("no server or agent"), "{said}");
}

#[test]
fn the_address_is_ip_then_the_key_then_ansible_host() {
    let project = with_inventory(
        "[server]\na ip=10.0.0.1 ansible_host=203.0.113.1\n10.0.0.2 ansible_host=127.0.0.1\nserver-1 ansible_host=10.0.0.3\n\
         [agent]\n203.0.113.4 ip=10.0.0.4\nb ip=10.0.0.5 ansible_host='{{ ip }}'\nc ansible_host=c.example.com\n",
    );
    let (file, said) = import(&project, IMPORT);
    let expected = [
        "a server 10.0.0.1 203.0.113.1",
        "server-2 server 10.0.0.2",
        "server-1 server 10.0.0.3",
        "agent-1 agent 10.0.0.4 203.0.113.4",
        "b agent 10.0.0.5",
        "c agent",
    ];
    assert_eq!(nodes(&file), expected);
    assert_has(&said, &["ansible_host of c", "ansible_host of 10.0.0.2"]);
}

#[test]
fn faults_name_the_host_and_the_line() {
    for (text, parts) in [
        (
            "[server]\nweb ansible_host=10.0.0.010\n",
            ["hosts:2:1", "`web`", "leading zeros"],
        ),
        (
            "[server]\n10.0.0.[08:09]\n",
            ["hosts:2:1", "`10.0.0.09`", "leading zeros"],
        ),
        (
            "server:\n  hosts:\n    a:\n      ip: 010.0.0.1\n",
            ["hosts:4:7", "`a`", "leading zeros"],
        ),
        (
            "[server]\n10.0.0.5\n[agent]\nb ansible_host=10.0.0.5\n",
            ["hosts:4:1", "`b`", "so has `10.0.0.5`"],
        ),
        (
            "[server]\nweb_1 ip=10.0.0.5\n[agent]\nWeb-1\n",
            ["`Web-1`", "`web_1`", "node name"],
        ),
        ("[server]\na\n[agent]\nb\n", ["hosts:2:1", "`a`", "`ip`"]),
        ("[server]\nfd00::10\n", ["hosts:2:1", "`fd00::10`", "IPv6"]),
        (
            "[server]\nn[0:4000000000]\n",
            ["hosts:2:1", "too many", "200,000"],
        ),
        ("[server]\na token\n", ["hosts:2:1", "name=value", "quote"]),
        (
            "[server]\na\n[sevrer:vars]\nx=1\n",
            ["hosts:3:1", "`sevrer`", "no section"],
        ),
        (
            "[server:children]\na\n[a:children]\nserver\n",
            ["`server`", "inside itself", "children"],
        ),
        (
            "server:\n  hosts:\n    - a\n",
            ["hosts:3:5", "a map", "`- `"],
        ),
        (
            "server:\n  host:\n    a:\n",
            ["hosts:2:3", "`host`", "`hosts`"],
        ),
        (
            "#!/bin/sh\ntouch ran\n",
            ["script", "ansible-inventory", "--yaml"],
        ),
        ("[server]\n:22\n", ["hosts:2:1", "no host", "port"]),
        ("[server][agent]\na\n", ["hosts:1:1", "title", "[NAME]"]),
        (
            "```ini\n[server]\n10.0.0.5\n```\n",
            ["hosts:1:1", "Markdown", "remove"],
        ),
        (
            "server:\n  hosts:\u{a0}a\n",
            ["hosts:2:3", "no-break space", "replace"],
        ),
        ("", ["no hosts", "right", "file"]),
    ] {
        assert_has(&with_inventory(text).refused(IMPORT), &parts);
    }
}

#[test]
fn nothing_is_overwritten_and_the_distro_is_asked_for() {
    let project = with_inventory("[server]\n10.0.0.5\n");
    assert_has(&project.refused("import hosts"), &["--distro"]);
    project.ok(IMPORT);
    assert_has(&project.refused(IMPORT), &["never overwritten"]);
}

#[test]
fn variables_have_ansibles_precedence_in_files_and_folders() {
    let project = Project::empty();
    let label = |value: &str| format!("node_labels: {{from: {value}}}\n");
    project
        .write(
            "site/hosts.ini",
            "[server]\ns ip=10.0.0.1\n[agent]\na\nb\nc node_labels=\"{'from': 'line'}\"\nd\n[agent:children]\ngpu\n",
        )
        .write("site/00.yml", "gpu: {hosts: {b: , c: , d: }}\nserver: {vars: {node_labels: {from: inline}}}")
        .write("site/group_vars/all/10.yml", label("overruled"))
        .write("site/group_vars/all/20/deep.yaml", label("all"))
        .write("site/group_vars/all/30.yml.bak", label("backup"))
        .write("site/group_vars/all/vault", "$ANSIBLE_VAULT;1.1;AES256\n3132\n")
        .write("site/group_vars/agent", label("parent"))
        .write("site/group_vars/gpu.json", r#"{"node_labels": {"from": "child"}}"#)
        .write("site/host_vars/d/main.yml", label("'{{ inventory_hostname }}'"));
    let (file, said) = import(&project, "import site --distro debian12");
    let labels: Vec<_> = file["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["labels"]["from"].clone())
        .collect();
    assert_eq!(labels, ["all", "parent", "child", "line", "d"]);
    assert_has(&said, &["group_vars/all/vault\n    this file is encrypted"]);
}

#[test]
fn five_thousand_hosts_make_one_line_each() {
    let project = with_inventory(
        "[server]\n10.1.0.[1:3]\n[agent]\n10.1.[1:20].[1:250]\n[agent:vars]\nextra_agent_args=--debug\n",
    );
    project.ok(IMPORT);
    let text = project.read("cozybake.yaml");
    assert_eq!(
        (
            text.matches("role: agent").count(),
            text.matches("debug").count()
        ),
        (5000, 1)
    );
    assert!(text.lines().count() < 5050);
}
