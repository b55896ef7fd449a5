//! `--restore`, for each command that writes the first server's file.

use anyhow::Result;

use crate::base::findings::{Findings, bad_input};
use crate::cluster::Machine;
use crate::config::backup::Snapshot;
use crate::features::host::backup;
use crate::pipeline::Project;

#[derive(clap::Args)]
pub struct Restore {
    /// Let the first server restore this snapshot, or `latest`, where it would have founded
    #[arg(long, value_name = "SNAPSHOT")]
    restore: Option<String>,
}

impl Restore {
    pub fn add_to(&self, mut project: Project) -> Result<Project> {
        let Some(text) = &self.restore else {
            return Ok(project);
        };
        let snapshot: Snapshot = text.parse().map_err(Findings::from)?;
        backup::check_restore(&project)?;
        say_line!(
            "note: `{}` restores `{snapshot}` only from a blank system disk, and once every other \
             server has one too; see docs/backup.md",
            project.founder().name
        );
        project.inputs.restore = Some(snapshot);
        Ok(project)
    }
}

/// The machine for a command that writes one: that of `--node`, or else the one that restores.
pub fn machine<'a>(project: &'a Project, named: Option<&str>) -> Result<&'a Machine> {
    if project.inputs.restore.is_none() {
        return Ok(project.machine(named)?);
    }
    let first = project.founder();
    if named.is_some() && !project.machine(named)?.is_founder {
        return Err(bad_input(
            format!("only the first server, `{}`, restores", first.name),
            "the others join it with their usual files, so leave `--restore` out",
        ));
    }
    Ok(first)
}
