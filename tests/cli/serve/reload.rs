//! `serve` follows its cluster file.

use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use super::{A1, OLD, S1, Server, edit, with_own_files};
use crate::common::assert_has;

const TAKEN: &str = "took up the changed cozybake.yaml";
const KEPT: &str = "still serving the cluster file as it was";
const B1: &str = "/machine/52-54-00-00-00-0d.ipxe";
const ENTRY: &str =
    "  - {name: b1, role: agent, mac: '52:54:00:00:00:0d', install_disk: {max_size: 1T}}\n";

fn kickstart(server: &Server, script: &str) -> String {
    server.get(&format!("{}/ks.cfg", server.folder(script).unwrap()))
}

#[test]
fn a_good_change_is_taken_up_and_a_wrong_or_half_saved_one_is_not() {
    let project = with_own_files();
    let good = project.read("cozybake.yaml");
    let mut server = Server::start(&project);

    project.write("cozybake.yaml", format!("{good}{}", &ENTRY[..40]));
    assert_has(&server.said(KEPT), &["cozybake.yaml:", "not valid YAML"]);
    fs::remove_file(project.path("cozybake.yaml")).unwrap();
    assert_has(&server.said(KEPT), &["there is no cozybake.yaml"]);
    assert!(server.folder(A1).is_some() && server.status("GET", B1) == 404);

    // Each part of this save is a good file, and the first has only the server.
    let (start, rest) = good.split_at(good.find("  - {name: a1").unwrap());
    let mut file = File::create(project.path("cozybake.yaml")).unwrap();
    file.write_all(start.as_bytes()).unwrap();
    std::thread::sleep(Duration::from_millis(300));
    file.write_all(format!("{rest}{ENTRY}").as_bytes()).unwrap();
    let said = server.said(TAKEN);
    assert_has(
        &said,
        &["b1: waiting; its next network boot erases the disk with max_size 1T"],
    );
    assert!(!said.contains("a1: no longer"), "{said}");
    assert!(server.folder(A1).is_some() && server.folder(B1).is_some());
}

#[test]
fn the_files_that_it_names_are_followed_even_before_they_exist() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    let before = kickstart(&server, A1);
    edit(&project, "nodes:", "cloud_config: [own.yaml]\nnodes:");
    assert_has(&server.said(KEPT), &["cannot read own.yaml"]);
    project.write("own.yaml", "runcmd: [one]");
    server.said(TAKEN);
    let first = kickstart(&server, A1);
    // As editors save.
    project.write("own.new", "runcmd: [two]");
    fs::rename(project.path("own.new"), project.path("own.yaml")).unwrap();
    server.said(TAKEN);
    assert!(before != first && first != kickstart(&server, A1));
}

#[test]
fn an_installation_ends_with_the_file_that_it_began_with() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    let folder = server.folder(A1).unwrap();
    let answers = server.get(&format!("{folder}/ks.cfg"));

    // Its name goes to another machine, with another disk and distro.
    edit(
        &project,
        r#"0b", install_disk: /dev/sda"#,
        r#"0d", install_disk: /dev/sdb"#,
    );
    edit(
        &project,
        "rocky9\ninstallers: {Rocky-9",
        "alma9\ninstallers: {alma9",
    );
    assert_has(&server.said(TAKEN), &["a1: goes on with the earlier file"]);
    assert_has(&kickstart(&server, B1), &["--only-use=/dev/sdb"]);
    assert_eq!(server.get(&format!("{folder}/ks.cfg")), answers);
    assert_eq!(server.get("/files/rocky9/kernel"), "a kernel");
    assert_eq!(
        server.status("POST", &format!("{folder}/installed={OLD}")),
        200
    );
    for gone in [&format!("{folder}/ks.cfg"), "/files/rocky9/kernel", A1] {
        assert_eq!(server.status("GET", gone), 404, "{gone}");
    }
}

#[test]
fn no_change_arms_an_erasure() {
    let project = with_own_files();
    Server::start(&project).install(S1);
    let mut server = Server::start_with(&project, "--reinstall s1");
    project.ok(&format!("serve --reinstall a1={OLD}"));
    server.install(S1);
    project.ok("serve --reinstall a1");

    edit(&project, "nvme-one", "nvme-two");
    edit(&project, "/dev/sda", "/dev/sdb");
    server.said(TAKEN);
    assert_eq!((server.folder(S1), server.order(A1)), (None, None));
    edit(&project, "name: s1", "name: s2");
    server.said(TAKEN);
    assert_eq!(server.folder(S1), None);
}
