//! What `check` passes can work: an error for what cannot, a warning for what may not, and silence
//! for what does.

mod addresses;
mod machines;
mod netplan;
mod platform;
mod settings;

use crate::common::{ED25519_KEY, FOUR_NODES, Project};

/// With a way in, so that a good file draws no finding at all.
pub fn project(distro: &str, provider: &str, rest: &str) -> Project {
    Project::new(&format!(
        "distro: {distro}\nprovider: {provider}\nssh_authorized_keys: [{ED25519_KEY}]\n{rest}\n"
    ))
}

fn on_metal(rest: &str) -> Project {
    project("ubuntu2404", "metal", rest)
}

fn four_nodes(more: &str) -> Project {
    on_metal(&format!("{FOUR_NODES}{more}"))
}

/// Each line of `table` is `INPUT => FINDING`. The finding is `ok` for none at all, or else
/// `error:` or `warning:` and words of its message.
#[track_caller]
pub fn judge(project_of: impl Fn(&str) -> Project, table: &str) {
    let mut faults = Vec::new();
    for line in table.trim().lines() {
        let (input, expected) = line.trim().split_once(" => ").unwrap();
        let output = project_of(&input.replace("; ", "\n")).run("check");
        let said = String::from_utf8(output.stderr).unwrap();
        let is_right = match expected.split_once(": ") {
            Some((severity, words)) => {
                let code = if severity == "error" { 2 } else { 0 };
                let is_it =
                    |line: &str| line.contains(&format!("{severity}: ")) && line.contains(words);
                output.status.code() == Some(code) && said.lines().any(is_it)
            }
            None => output.status.success() && !said.contains("warning:"),
        };
        if !is_right {
            faults.push(format!("{}\n{said}", line.trim()));
        }
    }
    assert!(
        faults.is_empty(),
        "{} wrong:\n{}",
        faults.len(),
        faults.join("\n")
    );
}
