//! Which machine gets its installer, and with which order. The lab tests what the guard then does.

use std::{fs, thread};

use serde_json::{Value, json};

use super::{A1, NEW, OLD, S1, STATE, Server, edit, with_own_files};
use crate::common::{Project, assert_has};

#[test]
fn a_machine_gets_its_installer_once_even_across_a_crash_and_again_only_when_asked() {
    let project = with_own_files();
    let mut server = Server::start(&project);
    assert_has(
        &server.greeting,
        &[
            "s1: waiting; its next network boot erases /dev/disk/by-id/nvme-one",
            "kept: never",
        ],
    );
    assert_has(
        &server.get("/boot.ipxe"),
        &[&format!(
            "http://{}/machine/${{netX/mac:hexhyp}}.ipxe",
            server.address
        )],
    );
    let first = server.folder(S1).unwrap();
    assert_has(
        &server.get(&format!("{first}/ks.cfg")),
        &[&format!("http://{}{first}", server.address)],
    );
    server.said("s1: installing");

    drop(server);
    let mut server = Server::start(&project);
    assert_eq!(
        server.install(S1),
        first,
        "an installer outlives a restart of the server"
    );
    let token = first.rsplit('/').next().unwrap();
    assert!(
        !server.said("s1: installed; 1 to go").contains(token)
            && !project.read(STATE).contains(token)
    );

    drop(server);
    let server = Server::start(&project);
    assert_has(&server.greeting, &["s1: installed", "a1: waiting"]);
    assert_eq!(
        (
            server.folder(S1),
            server.status("GET", &format!("{first}/ks.cfg"))
        ),
        (None, 404)
    );
    assert_eq!(
        server.status("POST", &format!("{first}/installed={OLD}")),
        200,
        "a report can be repeated"
    );

    server.install(A1);
    project.ok("serve --reinstall s1");
    assert_eq!(server.status("GET", &format!("{first}/ks.cfg")), 404);
    assert_eq!(
        server.status("POST", &format!("{first}/installed={OLD}")),
        404
    );
    assert_eq!(server.folder(A1), None);
    assert_ne!(server.install(S1), first);
    assert_eq!(server.folder(S1), None);
}

#[test]
fn neither_a_new_name_nor_a_new_network_card_installs_a_machine_again() {
    let project = with_own_files();
    let server = Server::start(&project);
    drop((server.install(S1), server.install(A1), server));
    edit(&project, "name: s1", "name: renamed");
    edit(&project, "00:0b", "00:0f");
    let server = Server::start(&project);
    assert_eq!(
        (
            server.folder(S1),
            server.folder("/machine/52-54-00-00-00-0f.ipxe")
        ),
        (None, None)
    );
    project.ok("serve --reinstall renamed");
    assert!(server.folder(S1).is_some());
}

#[test]
fn the_first_state_format_still_opens() {
    let project = with_own_files();
    project.write(STATE, r#"{"version": 1, "nodes": {"s1": {"installed": true, "installations": 1}}, "installed_macs": ["52:54:00:00:00:0b"]}"#);
    let server = Server::start(&project);
    assert_eq!((server.folder(S1), server.folder(A1)), (None, None));

    // It has no ids, so the machine is asked for its own.
    project.ok("serve --reinstall s1");
    assert_eq!(server.order(S1), None);
    server.report(S1, &format!("holds-node={OLD}"));
    project.ok(&format!("serve --reinstall s1={OLD}"));
    assert_eq!(server.order(S1).as_deref(), Some(OLD));
    let state: Value = serde_json::from_str(&project.read(STATE)).unwrap();
    assert_eq!(state["version"], 2);
    assert_eq!(state["nodes"]["s1"]["installations"], 2);
    assert_eq!(state["installed_macs"], json!(["52:54:00:00:00:0b"]));
}

#[test]
fn a_state_that_cannot_be_read_installs_nothing() {
    let project = with_own_files();
    let server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    fs::remove_file(project.path(STATE)).unwrap();
    assert_eq!(
        [S1, &format!("{folder}/ks.cfg")].map(|path| server.status("GET", path)),
        [500; 2]
    );
    assert_eq!(
        server.status("POST", &format!("{folder}/installed={OLD}")),
        500
    );
    for (state, message) in [
        ("", "is damaged"),
        (r#"{"version": 1}"#, "is damaged"),
        (r#"{"version": 3}"#, "newer"),
    ] {
        assert_has(
            &project
                .write(STATE, state)
                .refused("serve --listen 127.0.0.1:0"),
            &[STATE, message],
        );
        assert_eq!(server.status("GET", S1), 500);
    }
}

#[test]
fn reports_that_arrive_together_at_two_servers_are_all_kept() {
    let project = with_own_files();
    let node = |n| {
        format!(
            "  - {{name: n{n}, role: agent, mac: '52:54:00:00:01:{n}', install_disk: /dev/sda}}\n"
        )
    };
    project.write(
        "cozybake.yaml",
        project.read("cozybake.yaml") + &(10..30).map(node).collect::<String>(),
    );
    let (servers, script) = ([(); 2].map(|()| Server::start(&project)), |n| {
        format!("/machine/52-54-00-00-01-{n}.ipxe")
    });
    thread::scope(|scope| {
        for (n, server) in (10..30).zip(servers.iter().cycle()) {
            scope.spawn(move || server.install(&script(n)));
        }
    });
    assert!((10..30).all(|n| servers[0].folder(&script(n)).is_none()));
}

#[test]
fn an_order_is_spent_once_it_is_carried_out() {
    let project = with_own_files();
    Server::start(&project).install(S1);
    let from_history = format!("--reinstall s1={}", OLD.to_uppercase());
    let server = Server::start_with(&project, &from_history);
    assert_eq!(server.order(S1).as_deref(), Some(OLD));
    assert_eq!(server.order(A1), None);
    server.report(S1, &format!("installed={NEW}"));

    drop(server);
    let server = Server::start_with(&project, &from_history);
    assert_has(
        &server.greeting,
        &[
            "s1: the order is spent",
            &format!("s1: installed, as {NEW}"),
        ],
    );
    assert_eq!(server.folder(S1), None);
}

#[test]
fn a_name_alone_erases_no_node_and_withdraws_an_order() {
    let project = with_own_files();
    let server = Server::start(&project);
    server.install(S1);
    project.ok(&format!("serve --reinstall s1={OLD}"));
    assert_has(
        &project.messages("serve --reinstall s1"),
        &["unless that holds a node", &format!("--reinstall s1={OLD}")],
    );
    assert_eq!(server.order(S1), None);
}

#[test]
fn a_machine_that_the_state_has_lost_gets_no_order_and_is_known_again() {
    type Slip = fn(&Project);
    let slips: [(&str, &str, Slip); 3] = [
        ("s1", S1, |project| {
            fs::remove_file(project.path(STATE)).unwrap()
        }),
        ("b1", "/machine/52-54-00-00-00-0f.ipxe", |project| {
            edit(project, "name: s1", "name: b1");
            edit(project, "00:0A", "00:0f");
        }),
        ("s1", S1, |project| {
            project.ok("serve --reinstall s1");
        }),
    ];
    for (name, script, slip) in slips {
        let project = with_own_files();
        Server::start(&project).install(S1);
        slip(&project);
        let mut server = Server::start(&project);
        assert_eq!(server.order(script), None);
        server.report(script, &format!("holds-node={OLD}"));
        server.said(&format!("cozybake serve --reinstall {name}={OLD}"));
        assert_eq!(server.folder(script), None);
    }
}

#[test]
fn a_disk_that_cannot_be_read_is_kept_and_not_called_installed() {
    let project = with_own_files();
    Server::start(&project).report(S1, &format!("holds-unknown={OLD}"));
    let server = Server::start(&project);
    assert_has(
        &server.greeting,
        &["s1: kept, as the installer could not tell", OLD],
    );
    assert_eq!(server.folder(S1), None);
}

#[test]
fn an_order_outlives_a_refusal_of_answers_that_were_fetched_before_it() {
    let project = with_own_files();
    let server = Server::start(&project);
    project.ok(&format!("serve --reinstall s1={OLD}"));
    server.report(S1, &format!("holds-node={OLD}"));
    assert_eq!(server.order(S1).as_deref(), Some(OLD));

    server.report(S1, &format!("holds-node={NEW}"));
    assert_eq!(server.folder(S1), None);
}

#[test]
fn a_report_needs_an_id_that_is_one() {
    let project = with_own_files();
    let server = Server::start(&project);
    let folder = server.folder(S1).unwrap();
    for report in ["installed", "holds-node=", "holds-node=%1b%5b2J12345678"] {
        assert_eq!(server.status("POST", &format!("{folder}/{report}")), 404);
    }
    assert_eq!(server.folder(S1), Some(folder));
}
