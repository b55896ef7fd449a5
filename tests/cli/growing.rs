//! `render --all` into a folder that it wrote before.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};

use crate::common::{FOUR_NODES, Project, assert_has};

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
    assert_eq!(
        (
            checked.status.code(),
            String::from_utf8(checked.stdout).unwrap()
        ),
        (Some(1), expected.clone())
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
