//! The node program, its settings and the units that run it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use serde_json::json;

use super::draft::Draft;
use crate::base::assets::{self, NodeScripts};
use crate::engine::{self, Engine};
use crate::plan::{Content, File};

const ALWAYS: [&str; 8] = ["core", "status", "install", "download", "host", "lvm", "firewall", "k3s"];
/// Comments are dropped, so the directives that the parts carry stand here once.
const HEADER: &str = "#!/bin/bash\n# shellcheck disable=SC1091,SC2016,SC2034,SC2046,SC2086,SC2100,SC2128,SC2153\n";
const IN_LOADER: [&str; 3] = ["core", "status", "download"];
const TARGET: &str = "cozybake.target";

fn assemble(always: &[&str], optional: &[&str]) -> File {
    let names = [always, optional, &["main"]].concat();
    static MADE: Mutex<BTreeMap<String, Arc<Content>>> = Mutex::new(BTreeMap::new());
    let make = || {
        let mut program = HEADER.to_owned();
        for name in &names {
            let text = assets::text::<NodeScripts>(&format!("{name}.sh")).expect("script names are checked");
            program.extend(
                text.lines()
                    .map(str::trim)
                    .filter(|line| !line.is_empty() && !line.starts_with('#'))
                    .flat_map(|line| [line, "\n"]),
            );
        }
        Content::new(program)
    };
    let content = MADE.lock().expect("no panic while it is held").entry(names.join(" ")).or_insert_with(make).clone();
    File { content, mode: 0o755, is_program: true }
}

pub(super) fn loader(scripts: &[&str]) -> File {
    assemble(&IN_LOADER, scripts)
}

pub(super) fn add_program(Draft { cluster, machine, plan, env, scripts, .. }: &mut Draft) -> Result<()> {
    let bin = &machine.profile.bin_dir;
    env.add("BIN", bin);
    env.add("K3S_UNIT", engine::of(&cluster.config).unit(machine.role));
    // The one-line form needs the room. In a cluster, compressing these for each node would cost more than all the rest.
    let settings = File { is_program: cluster.file.is_none(), ..File::private(env.to_string()) };
    plan.add_file("/etc/cozybake/node.env", settings)?;
    Ok(plan.add_file(format!("{bin}/cozybake-node"), assemble(&ALWAYS, scripts))?)
}

pub(super) fn add_units(Draft { cluster, machine, plan, .. }: &mut Draft) -> Result<()> {
    let bin = &machine.profile.bin_dir;
    let mut units = vec!["cozybake@install.service", "cozybake@host.service"];
    if machine.is_founder {
        units.push("cozybake@platform.service");
    }
    units.push(engine::of(&cluster.config).unit(machine.role));
    plan.add_unit("cozybake@.service", assets::template("units/stage.service", json!({"bin": bin}))?)?;

    plan.add_unit(TARGET, assets::template("units/cozybake.target", json!({"units": units}))?)?;
    plan.enabled_units.push(TARGET.into());
    Ok(())
}
