//! `render --all` into a folder that it wrote before.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use crate::common::{ED25519_KEY, FOUR_NODES, Project, assert_has};

const RENDER: &str = "render --all -o out";
const CHECK: &str = "render --all -o out --check";
const SERVERS_UNCHANGED: &str = "unchanged server-1\nunchanged server-2\nunchanged server-3\n";

fn rendered() -> Project {
    let project = Project::four_nodes("");
    project.ok(RENDER);
    project
}

fn edit(project: &Project, from: &str, to: &str) {
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml").replace(from, to),
    );
}

#[test]
fn each_node_is_new_changed_unchanged_or_gone() {
    let project = Project::four_nodes("  - {name: agent-2, role: agent}\n");
    project.ok(RENDER);
    let inode = || {
        fs::metadata(project.path("out/server-1/user-data"))
            .unwrap()
            .ino()
    };
    let first_inode = inode();
    edit(&project, "agent-2", "agent-3");
    edit(&project, "10.0.0.20", "10.0.0.21");
    let expected =
        format!("{SERVERS_UNCHANGED}changed   agent-1\nnew       agent-3\ngone      agent-2\n");

    let before = project.tree();
    let checked = project.run(CHECK);
    let with_kinds = expected.replace(
        "agent-1",
        "agent-1  rebuild: role or address, Kubernetes settings",
    );
    assert_eq!(
        (
            checked.status.code(),
            String::from_utf8(checked.stdout).unwrap()
        ),
        (Some(1), with_kinds)
    );
    assert!(before == project.tree());

    assert_eq!(project.ok(RENDER), expected);
    assert_eq!(
        project.bytes("render --node agent-1"),
        fs::read(project.path("out/agent-1/user-data")).unwrap()
    );
    assert!(!project.path("out/agent-2").exists());
    assert_eq!(inode(), first_inode, "an unchanged file was written again");
    assert_eq!(
        project.ok(CHECK),
        format!("{SERVERS_UNCHANGED}unchanged agent-1\nunchanged agent-3\n")
    );
}

/// What `--check` says of the first server and of the agent, after `more` is added to the file.
fn kinds(project: &Project, more: &str) -> [String; 2] {
    let before = project.read("cozybake.yaml");
    project.write("cozybake.yaml", format!("{before}{more}\n"));
    let said = String::from_utf8(project.run(CHECK).stdout).unwrap();
    project.write("cozybake.yaml", before);
    ["server-1", "agent-1"].map(|name| {
        let line = said.lines().find_map(|line| line.split_once(name));
        line.unwrap().1.trim().to_owned()
    })
}

#[test]
fn check_tells_apply_from_a_rebuild_and_from_what_never_changes() {
    let payload = "payload: {url: 'https://files.example.com/boot'}\n";
    let kubeadm = "engine: kubeadm\napi: {vip: 10.0.0.5}\n";
    for (distro, more) in [
        ("rocky10", ""),
        ("rocky10", payload),
        ("flatcar", ""),
        ("flatcar", payload),
        ("debian13", kubeadm),
    ] {
        let project = Project::empty();
        let file = format!("distro: {distro}\nprovider: metal\n{FOUR_NODES}{more}");
        project.write("cozybake.yaml", file).ok("secrets new");
        project.ok(RENDER);
        let key = kinds(&project, &format!("ssh_authorized_keys: [{ED25519_KEY}]"));
        for said in key {
            assert!(
                said.starts_with("rebuild: SSH keys"),
                "{distro} {more}: {said}"
            );
            assert!(
                !said.contains("Kubernetes") && !said.contains(';'),
                "{said}"
            );
        }
        assert_eq!(
            kinds(&project, "network: {pod_cidr: 10.50.0.0/16}"),
            [
                "never: network.pod_cidr, network.pod_gateway",
                "never: network.pod_cidr"
            ],
            "{distro} {more}"
        );
        assert_eq!(
            kinds(&project, "load_balancer: {addresses: [10.0.0.200/30]}"),
            ["apply: the platform", ""],
            "{distro} {more}"
        );
    }
}

#[test]
fn render_warns_before_it_replaces_the_only_sign_of_a_changed_range() {
    let project = rendered();
    edit(
        &project,
        "provider",
        "network: {service_cidr: 10.50.0.0/16}\nprovider",
    );
    assert_has(
        &project.messages(RENDER),
        &["`network.service_cidr` has changed"],
    );
}

#[test]
fn check_tells_the_kinds_apart_in_a_folder_of_0_1_0() {
    let project = Project::four_nodes("");
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/render-0.1.0");
    for name in ["server-1", "agent-1"] {
        let file = fs::read(format!("{folder}/{name}")).unwrap();
        project.write(&format!("out/{name}/user-data"), file);
    }
    assert_eq!(kinds(&project, ""), ["rebuild: cozybake's own files"; 2]);
    let more = format!(
        "ssh_authorized_keys: [{ED25519_KEY}]\nnetwork: {{join_cidr: 10.50.0.0/16}}\ncozystack: {{issuer: selfsigned}}"
    );
    let of_agent = "never: network.join_cidr; rebuild: SSH keys, cozybake's own files";
    assert_eq!(
        kinds(&project, &more),
        [&format!("{of_agent}; apply: the platform"), of_agent]
    );
}

#[test]
fn check_sees_a_missing_folder_and_an_edited_file() {
    let project = Project::four_nodes("");
    assert_eq!(project.run(CHECK).status.code(), Some(1));
    assert!(!project.path("out").exists());
    project.ok(RENDER);
    project.write("out/agent-1/user-data", "#cloud-config\n");
    assert_has(
        &String::from_utf8(project.run(CHECK).stdout).unwrap(),
        &["changed   agent-1"],
    );
    project.ok(RENDER);
    project.ok(CHECK);
}

#[test]
fn only_its_own_unedited_files_are_deleted() {
    let project = Project::four_nodes("  - {name: edited, role: agent}\n");
    project.ok(RENDER);
    let theirs = [
        "out/agent-1/notes",
        "out/edited/user-data",
        "out/other/user-data",
    ];
    theirs
        .iter()
        .for_each(|path| _ = project.write(path, "mine"));
    edit(&project, "agent-1", "agent-2");
    edit(&project, "edited", "agent-3");
    assert!(!project.ok(RENDER).contains("other"));
    assert!(!project.path("out/agent-1/user-data").exists());
    assert_eq!(theirs.map(|path| project.read(path)), ["mine"; 3]);
}

#[test]
fn a_file_of_the_users_is_not_replaced() {
    let project = Project::four_nodes("");
    project.write("out/agent-1/user-data", "mine");
    assert_has(
        &project.refused(RENDER),
        &["out/agent-1/user-data", "did not write"],
    );
    assert_has(
        &project.refused("render --all -o cozybake.yaml"),
        &["not a folder"],
    );
    project.write("other/agent-1", "mine");
    project.refused("render --all -o other");
}

#[test]
fn a_list_or_a_link_cannot_lead_to_a_file_elsewhere() {
    let project = rendered();
    fs::rename(project.path("out/agent-1/user-data"), project.path("kept")).unwrap();
    symlink("../../kept", project.path("out/agent-1/user-data")).unwrap();
    edit(&project, "agent-1", "agent-2");
    project.ok(RENDER);
    assert!(project.path("kept").exists());
    project.write(
        "out/.cozybake.sha256",
        format!("{}  ../kept\n", "0".repeat(64)),
    );
    assert_has(&project.refused(RENDER), &["damaged"]);
}

#[test]
fn one_bad_node_leaves_the_folder_as_it_was() {
    let project = rendered();
    let labels: String = (0..3000_u32)
        .map(|n| format!("k{n}: v{:x}, ", n.wrapping_mul(2_654_435_761)))
        .collect();
    let too_large = format!("  - {{name: large, role: agent, labels: {{{labels}}}}}\n");
    project.write(
        "cozybake.yaml",
        format!("distro: debian12\nprovider: aws\n{FOUR_NODES}{too_large}"),
    );
    assert_has(&project.refused(RENDER), &["`large`"]);
    project.refused("render --all -o new/folder");
}

#[test]
fn a_static_network_travels_beside_user_data_or_is_said_to_be_lost() {
    let network = "network: {prefix: 24, gateway: 10.0.0.1, dns: [10.0.0.1]}\n";
    let project = Project::new(&format!(
        "distro: debian12\nprovider: openstack\nnodes: [{{name: s, role: server, ip: 10.0.0.10, mac: '52:54:00:00:00:01'}}]\n{network}"
    ));
    assert_has(
        &String::from_utf8(project.run("render").stderr).unwrap(),
        &["warning", "static network"],
    );
    assert_has(&project.refused("terraform -o infra"), &["static network"]);
    project.ok("render -o user-data");
    project.ok(RENDER);
    assert_eq!(
        project.read("network-config"),
        project.read("out/s/network-config")
    );
    edit(&project, network, "");
    assert_eq!(project.ok(RENDER), "changed   s\n");
    assert_eq!(fs::read_dir(project.path("out/s")).unwrap().count(), 1);
}

#[test]
fn render_and_terraform_keep_out_of_each_others_folder() {
    let project = Project::new(
        "distro: rocky10\nprovider: aws\nnodes: [{name: s, role: server, ip: 10.0.0.10}]",
    );
    project.ok("terraform -o infra");
    project.ok(RENDER);
    for call in ["render --all -o infra", "terraform -o out"] {
        assert_has(&project.refused(call), &["another cozybake command"]);
    }
}
