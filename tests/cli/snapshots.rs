//! Exact output from fixed secrets. A snapshot shows a file's own text without the node program,
//! which is read in `scripts/node/`. The snapshots named `*-digests` hold the SHA-256 of each whole
//! file, so no byte changes unseen.

use std::fmt::Write;

use cozybake::for_tests::Sha256;
use cozybake::for_tests::profile::Format;
use similar::TextDiff;

use crate::clusters;
use crate::common::{FOUR_NODES, Machine, Project, distros};

const ROLES: [&str; 4] = ["server-1", "server-2", "agent-1", "workers"];
const LEFT_OUT: &str = "(the node program)";

/// The digests of the files that one test has rendered.
#[derive(Default)]
struct Digests(String);

impl Digests {
    /// Renders a node, and returns the text for its snapshot.
    fn render(&mut self, project: &Project, cluster: &str, node: &str) -> String {
        let text = project.ok(&format!("render --node {node}"));
        writeln!(self.0, "{}  {cluster} {node}", Sha256::of(&text)).unwrap();
        if text.starts_with('{') {
            readable_ignition(&text)
        } else {
            readable_cloud_config(&text)
        }
    }

    fn render_roles(&mut self, distro: &str) -> [String; 4] {
        let file = format!(
            "distro: {distro}\nprovider: metal\n{FOUR_NODES}agent_groups: [{{name: workers}}]"
        );
        let project = Project::new(&file);
        ROLES.map(|role| self.render(&project, distro, role))
    }
}

fn readable_cloud_config(text: &str) -> String {
    let Some(start) = text.find("#!/bin/bash") else {
        return text.into();
    };
    // The program is a block, which ends at the first line that is not indented.
    let is_unindented =
        |(index, _): &(usize, &str)| !text[start + index + 1..].starts_with([' ', '\n']);
    let (length, _) = text[start..]
        .match_indices('\n')
        .find(is_unindented)
        .unwrap();
    let rest = readable_cloud_config(&text[start + length..]);
    format!("{}{LEFT_OUT}{rest}", &text[..start])
}

/// A config is one line. This breaks it at each entry, and wherever a file's text has a line end.
fn readable_ignition(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(start) = text.find("%23!/bin/bash") {
        let length = text[start..].find('"').unwrap();
        text.replace_range(start..start + length, LEFT_OUT);
    }
    text.replace("%0A", "%0A\n")
        .replace("\\n", "\\n\n")
        .replace("{\"contents\"", "\n{\"contents\"")
}

/// One distro whole, and every other of its format as the difference from that.
fn every_distro_and_role(format: Format, reference: &str) {
    let mut digests = Digests::default();
    let whole = digests.render_roles(reference);
    for (role, text) in ROLES.iter().zip(&whole) {
        insta::assert_snapshot!(format!("{reference}-{role}"), text);
    }
    for distro in distros(format).iter().filter(|distro| *distro != reference) {
        let mut changes = String::new();
        for ((role, before), after) in ROLES.iter().zip(&whole).zip(digests.render_roles(distro)) {
            let difference = TextDiff::from_lines(before.as_str(), after.as_str());
            write!(
                changes,
                "# {role}\n{}",
                difference.unified_diff().context_radius(0)
            )
            .unwrap();
        }
        insta::assert_snapshot!(distro.as_str(), changes);
    }
    insta::assert_snapshot!(format!("{format}-digests"), digests.0);
}

#[test]
fn every_cloud_init_distro_and_role() {
    every_distro_and_role(Format::CloudInit, "rocky10");
}

#[test]
fn every_ignition_distro_and_role() {
    every_distro_and_role(Format::Ignition, "flatcar");
}

/// The text of the two files that differ most, and the digests of all.
#[test]
fn a_full_cluster() {
    let mut digests = Digests::default();
    let full = |distro| clusters::full(distro, "metal", "agent_groups: [{name: workers}]");
    let (ubuntu, fcos) = (full("ubuntu2404"), full("fcos"));
    for node in ["server-1", "workers"] {
        insta::assert_snapshot!(
            format!("full-{node}"),
            digests.render(&ubuntu, "ubuntu2404", node)
        );
    }
    digests.render(&ubuntu, "ubuntu2404", "server-2");
    for node in ["server-1", "server-2", "workers"] {
        digests.render(&fcos, "fcos", node);
    }
    insta::assert_snapshot!("full-digests", digests.0);
}

/// Parts of it are compressed, so the snapshot shows what it unpacks to.
#[test]
fn the_one_line_form() {
    let bytes = Project::empty().bytes("render --distro rocky10");
    let machine = Machine::from(&bytes);
    let mut text = machine.0.settings.clone();
    for file in &machine.0.files {
        writeln!(text, "==> {} {:04o}", file.path, file.mode).unwrap();
        if !file.path.ends_with("/cozybake-node") {
            text += machine.file(&file.path);
        }
    }
    insta::assert_snapshot!("one-line", text);
    insta::assert_snapshot!("one-line-digests", Sha256::of(&bytes).to_string());
}
