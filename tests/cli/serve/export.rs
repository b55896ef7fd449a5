//! The files that `serve` writes.

use std::fs;
use std::os::unix::fs::symlink;

use super::{OLD, STATE, Server, edit, with_own_files};
use crate::common::{ED25519_KEY, assert_has};
use crate::installer::order_in;

const DNSMASQ: &str = "cozybake.dnsmasq.conf";
const EXPORT: &str = "serve --export out --url http://10.0.0.2";

#[test]
fn an_export_holds_all_that_its_scripts_name_and_says_what_it_lacks() {
    let project = with_own_files();
    let said = project
        .run("serve --export out --url http://10.0.0.2/boot/")
        .stderr;
    assert_has(
        &String::from_utf8(said).unwrap(),
        &[
            "wrote 2 nodes",
            "can read that node's secrets",
            "sudo dnsmasq",
        ],
    );
    for (script, root, links) in [
        ("52-54-00-00-00-0a.ipxe", "http://10.0.0.2/boot/", 3),
        ("52:54:00:00:00:0a.cfg", "http://10.0.0.2/boot/", 1),
        ("52:54:00:00:00:0a.cfg", "(http,10.0.0.2)/boot/", 2),
    ] {
        let script = project.read(&format!("out/machine/{script}"));
        let paths = script
            .split(root)
            .skip(1)
            .map(|rest| rest.split([' ', '\n', '\'']).next().unwrap());
        assert_eq!(
            paths
                .filter(|path| project.path("out").join(path).is_file())
                .count(),
            links,
            "{script}"
        );
    }
    let tree = |name| {
        let all = project.tree().into_iter();
        all.filter_map(|(path, bytes)| {
            Some((
                path.strip_prefix(project.path(name)).ok()?.to_owned(),
                bytes,
            ))
        })
        .collect::<Vec<_>>()
    };
    project.ok("serve --export again --url http://10.0.0.2/boot");
    assert!(tree("out") == tree("again") && !project.path(STATE).exists());
}

#[test]
fn an_export_carries_an_order_only_for_the_node_that_it_names() {
    let project = with_own_files();
    project.ok(&format!("{EXPORT} --reinstall s1={OLD}"));
    let order = |name: &str| {
        let mut folders = fs::read_dir(project.path("out/node").join(name)).unwrap();
        let answers = folders.next().unwrap().unwrap().path().join("ks.cfg");
        order_in(&fs::read_to_string(answers).unwrap())
    };
    assert_eq!((order("s1"), order("a1")), (Some(OLD.into()), None));
}

#[test]
fn only_a_dnsmasq_config_that_cozybake_wrote_is_replaced() {
    let project = with_own_files();
    project.write(DNSMASQ, "dhcp-range=10.0.0.100,10.0.0.199\n");
    assert_has(&project.refused(EXPORT), &[DNSMASQ, "did not write it"]);

    fs::remove_file(project.path(DNSMASQ)).unwrap();
    symlink("elsewhere", project.path(DNSMASQ)).unwrap();
    assert_has(&project.refused(EXPORT), &[DNSMASQ, "did not write it"]);

    fs::remove_file(project.path(DNSMASQ)).unwrap();
    project.ok(EXPORT);
    project.ok("serve --export again --url http://10.0.0.3");
    assert_has(&project.read(DNSMASQ), &["http://10.0.0.3/boot.ipxe"]);
}

#[test]
fn of_two_exports_to_one_folder_one_is_refused() {
    let project = with_own_files();
    let start = |number| {
        let mut export = project.command(&format!("serve --export out --url http://h{number}"));
        export.stderr(std::process::Stdio::null()).spawn().unwrap()
    };
    let runs: Vec<_> = (0..6).map(start).collect();
    let codes = runs.into_iter().map(|mut run| run.wait().unwrap().code());
    assert_eq!(codes.filter(|code| *code == Some(0)).count(), 1);
}

#[test]
fn every_installer_route_warns_of_a_machine_that_nobody_can_log_in_to() {
    let project = with_own_files();
    let said = |folder: &str| {
        [
            project.messages("iso --installer --node s1 -o a.iso"),
            project.messages(&format!("serve --export {folder} --url http://h")),
            Server::start(&project).greeting.clone(),
        ]
    };
    for said in said("out") {
        assert_has(&said, &["nobody can log in to `s1`"]);
    }
    edit(
        &project,
        "nodes:",
        &format!("ssh_authorized_keys: ['{ED25519_KEY}']\nnodes:"),
    );
    for said in said("again") {
        assert!(!said.contains("log in"), "{said}");
    }
}
