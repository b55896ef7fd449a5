//! The node program, its settings and the units that run it.

mod assemble;
mod prune;
mod shorten;
mod tokens;

use std::sync::{Arc, LazyLock};

use anyhow::Result;
use serde_json::json;

use super::draft::Draft;
use super::host::backup;
use crate::base::assets;
use crate::engine;
use crate::plan::{Content, File};

const TARGET: &str = "cozybake.target";

pub(super) fn loader(scripts: &[&str]) -> File {
    File::program(assemble::loader(scripts))
}

pub(super) fn add_program(
    Draft {
        cluster,
        machine,
        plan,
        env,
        scripts,
        ..
    }: &mut Draft,
) -> Result<()> {
    let bin = &machine.profile.bin_dir;
    env.add("BIN", bin);
    let engine = engine::of(&cluster.config);
    env.add("ENGINE_UNIT", engine.unit(machine.role));
    // The one-line form needs the room. In a cluster, compressing these for each node would cost
    // more than all the rest.
    let settings = File {
        compresses_alone: cluster.file.is_none(),
        ..File::private(env.to_string())
    };
    plan.add_file("/etc/cozybake/node.env", settings)?;
    let content = assemble::node_program(
        engine.scripts(machine.role, cluster.secrets.is_some()),
        scripts,
    );
    Ok(plan.add_file(format!("{bin}/cozybake-node"), File::program(content))?)
}

/// What `cozybake-node report` runs. It needs nothing of the node program.
pub static REPORT: LazyLock<Arc<Content>> =
    LazyLock::new(|| Content::new(engine::script("report")));

pub(super) fn add_report(
    Draft {
        cluster,
        machine,
        plan,
        scripts,
        ..
    }: &mut Draft,
) -> Result<()> {
    // The one-line form cannot spare even the few bytes of the command.
    if cluster.file.is_none() {
        return Ok(());
    }
    scripts.push("report-command");
    let file = File {
        is_extra: true,
        ..File::program(REPORT.clone())
    };
    let path = format!("{}/cozybake-node-report", machine.profile.bin_dir);
    Ok(plan.add_file(path, file)?)
}

pub(super) fn add_units(
    Draft {
        cluster,
        machine,
        plan,
        ..
    }: &mut Draft,
) -> Result<()> {
    let bin = &machine.profile.bin_dir;
    let mut units = vec!["cozybake@install.service", "cozybake@host.service"];
    if machine.is_founder {
        units.push("cozybake@platform.service");
    }
    if backup::takes_snapshots(cluster, machine) {
        units.push("cozybake@backup.service");
    }
    units.push(engine::of(&cluster.config).unit(machine.role));
    plan.add_unit(
        "cozybake@.service",
        assets::template("units/stage.service", json!({"bin": bin}))?,
    )?;
    plan.add_unit(
        TARGET,
        assets::template("units/cozybake.target", json!({"units": units}))?,
    )?;
    plan.enabled_units.push(TARGET.into());
    Ok(())
}
