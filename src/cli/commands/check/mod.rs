mod json;
mod offline;
mod text;

use anyhow::Result;
use rayon::prelude::*;

use crate::base::findings::Findings;
use crate::base::output;
use crate::cli::source::Source;
use crate::cluster::Machine;
use crate::deliver::{launch, terraform};
use crate::pipeline::{self, Project, Route};
use crate::render::Form;

/// Find every fault in the cluster file, then describe the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake check -c prod/cozybake.yaml")]
pub struct Args {
    /// Read no secrets, as for a pull request; sizes are then estimates
    #[arg(long, conflicts_with = "secrets")]
    no_secrets: bool,
    /// Print the findings, nodes and ports as JSON
    #[arg(long)]
    json: bool,
    /// List the outside hosts that the cluster would contact, and fail if there is one
    #[arg(long)]
    offline: bool,
}

/// A cluster with no errors.
struct Checked {
    project: Project,
    trials: Vec<Trial>,
    warnings: Findings,
}

/// A machine, with what only rendering it tells.
struct Trial {
    name: String,
    role: String,
    address: Option<String>,
    distro: String,
    bytes: usize,
    limit: Option<usize>,
    form: Form,
    has_payload: bool,
    launch: Option<String>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    match check(args, source) {
        Ok(checked) => {
            say!("{}", checked.warnings);
            if args.offline {
                offline::report(&checked, args.json)
            } else if args.json {
                output::print(json::document(&checked.warnings, Some(&checked)))
            } else {
                output::print(text::description(&checked))
            }
        }
        Err(error) => {
            if args.json
                && let Some(findings) = error.downcast_ref()
            {
                output::print(json::document(findings, None))?;
            }
            Err(error)
        }
    }
}

fn check(args: &Args, source: &Source) -> Result<Checked> {
    let project = source.project_to_check(args.no_secrets)?;
    let (mut trials, mut findings) = (Vec::new(), project.warnings.clone());
    for trial in project
        .machines
        .par_iter()
        .map(|machine| trial(&project, machine))
        .collect::<Vec<_>>()
    {
        match trial {
            Ok(trial) => trials.push(trial),
            Err(error) => findings.extend(error.downcast()?),
        }
    }
    findings.extend(launch::warnings(&project));
    findings.extend(terraform::warnings(&project)?);
    Ok(Checked {
        warnings: findings.into_result()?,
        project,
        trials,
    })
}

fn trial(project: &Project, machine: &Machine) -> Result<Trial> {
    let route = if project.config.payload.bucket == Some(true) {
        Route::Bucket
    } else {
        Route::UserData
    };
    let rendered = pipeline::node_files(project, machine, route)?;
    Ok(Trial {
        name: machine.name.to_string(),
        role: if machine.is_group {
            "agent group".into()
        } else {
            machine.role.to_string()
        },
        address: machine.ip.map(|ip| ip.to_string()),
        distro: machine.profile.name.clone(),
        bytes: rendered.size,
        limit: Some(project.limit().bytes).filter(|&bytes| bytes != usize::MAX),
        form: rendered.form,
        has_payload: rendered.payload.is_some(),
        launch: launch::command(project, machine, &rendered),
    })
}
