//! Every distro and role, from fixed secrets. The text of the node program is left out: it is in `scripts/node/`.

use std::fmt::Write;

use crate::common::{Machine, Project, distros};
use cozybake::for_tests::profile::Format;

fn described(machine: &Machine) -> String {
    let mut text = machine.0.settings.clone();
    for file in &machine.0.files {
        writeln!(text, "==> {} {:04o}", file.path, file.mode).unwrap();
        if !file.path.ends_with("/cozybake-node") {
            text += machine.file(&file.path);
        }
    }
    text
}

const ROLES: [&str; 4] = ["server-1", "server-2", "agent-1", "workers"];

fn roles(distro: &str) -> [String; 4] {
    let project = Project::new(&format!(
        "distro: {distro}\nprovider: metal\n{}agent_groups: [{{name: workers}}]",
        crate::common::FOUR_NODES
    ));
    ROLES.map(|role| described(&project.node(role)))
}

/// Rocky 10 whole, and every other distro as its difference from that.
#[test]
fn every_distro_and_role() {
    let base = roles("rocky10");
    for (role, text) in ROLES.iter().zip(&base) {
        insta::assert_snapshot!(format!("rocky10-{role}"), text);
    }
    for distro in distros(Format::CloudInit).iter().filter(|distro| *distro != "rocky10") {
        let mut changes = String::new();
        for ((role, base), text) in ROLES.iter().zip(&base).zip(roles(distro)) {
            let only_in = |one: &str, other: &str, sign| -> String {
                let own = one.lines().filter(|line| !other.lines().any(|known| known == *line));
                own.map(|line| format!("{sign}{line}\n")).collect()
            };
            write!(changes, "# {role}\n{}{}", only_in(base, &text, '-'), only_in(&text, base, '+')).unwrap();
        }
        insta::assert_snapshot!(distro.as_str(), changes);
    }
}

#[test]
fn the_one_line_form() {
    insta::assert_snapshot!("one-line", described(&Machine::from(&Project::empty().bytes("render --distro rocky10"))));
}
