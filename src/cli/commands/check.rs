use anyhow::Result;
use rayon::prelude::*;

use crate::base::findings::Findings;
use crate::base::output;
use crate::catalog::profile::Profile;
use crate::catalog::provider::Provider;
use crate::cli::source::Source;
use crate::cluster::{Cluster, Machine};
use crate::config::host::ZfsChoice;
use crate::deliver::{launch, terraform};
use crate::features::ports;
use crate::pipeline::{self, Project, Route};
use crate::render::Form;

/// Find every fault in the cluster file, then describe the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake check -c prod/cozybake.yaml")]
pub struct Args {}

/// What only rendering a machine tells.
struct Trial {
    row: [String; 6],
    form: Form,
    launch: Option<String>,
}

pub fn run(_: &Args, source: &Source) -> Result<()> {
    let project = source.project()?;
    let (mut trials, mut findings) = (Vec::new(), Findings::default());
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
    say!("{}", findings.into_result()?);

    let mut sections = vec![nodes(&project, &trials), ports(&project)];
    sections.extend(
        project
            .profiles()
            .into_iter()
            .map(|profile| distro(&project, profile)),
    );
    sections.extend(
        Some(crate::tools::new_cluster::left_to_set_up(&project)).filter(|text| !text.is_empty()),
    );
    sections.push(launching(&project, &trials));
    output::print(sections.join("\n"))
}

fn trial(project: &Project, machine: &Machine) -> Result<Trial> {
    let limit = project.limit();
    let route = if project.config.payload.bucket == Some(true) {
        Route::Bucket
    } else {
        Route::UserData
    };
    let rendered = pipeline::node_files(project, machine, route)?;
    let with_payload = if rendered.payload.is_some() {
        ", with a payload"
    } else {
        ""
    };
    let of_limit = if limit.bytes == usize::MAX {
        String::new()
    } else {
        format!(" of {}", limit.bytes)
    };
    let row = [
        machine.name.to_string(),
        if machine.is_group {
            "agent group".into()
        } else {
            machine.role.to_string()
        },
        machine
            .ip
            .map_or("found at boot".into(), |ip| ip.to_string()),
        machine.profile.name.clone(),
        format!("{}{of_limit}", rendered.size),
        format!("{}{with_payload}", rendered.form),
    ];
    Ok(Trial {
        row,
        form: rendered.form,
        launch: launch::command(project, machine, &rendered),
    })
}

fn nodes(cluster: &Cluster, trials: &[Trial]) -> String {
    let head = ["NODE", "ROLE", "ADDRESS", "DISTRO", "BYTES", "FORM"].map(String::from);
    let rows = std::iter::once(head).chain(trials.iter().map(|trial| trial.row.clone()));
    let limit = cluster.limit();
    format!(
        "{}\nProvider {}: {}\n",
        table(rows.collect()),
        limit.provider,
        limit.rule
    )
}

fn ports(cluster: &Cluster) -> String {
    let rows = ports::table(cluster).into_iter().map(|port| {
        [
            port.describe(),
            format!("from {}", port.from),
            format!("to {}", port.to),
            port.purpose.into(),
        ]
    });
    format!("Ports to open\n{}", table(rows.collect()))
}

fn distro(cluster: &Cluster, profile: &Profile) -> String {
    let no_zfs = match &profile.zfs {
        _ if cluster
            .config
            .host
            .zfs
            .is_some_and(|choice| choice != ZfsChoice::Auto) =>
        {
            None
        }
        Some(zfs) if zfs.auto => None,
        Some(zfs) => {
            let why = zfs.note.as_deref().unwrap_or("it is not ready-made");
            Some(format!("ZFS is off unless `host.zfs` is true: {why}"))
        }
        None => Some("ZFS is off: this distro has none".into()),
    };
    let limits: String = no_zfs
        .iter()
        .chain(&profile.limits)
        .map(|limit| format!("  - {limit}\n"))
        .collect();
    format!(
        "{}: {}. {}\n{limits}",
        profile.title, profile.tested.level, profile.tested.detail
    )
}

fn launching(cluster: &Cluster, trials: &[Trial]) -> String {
    let provider = cluster.config.provider;
    let commands: String = trials
        .iter()
        .filter_map(|trial| Some(format!("  {}\n", trial.launch.as_ref()?)))
        .collect();
    let upload = cluster
        .config
        .payload
        .url
        .as_ref()
        .map(|url| format!("  # Upload the files in out/payload to {url}/\n"));
    let caution = if provider == Provider::Oci {
        "  # The subnet's security lists add to $SECURITY_GROUP, and the default list opens SSH to everyone.\n"
    } else {
        ""
    };
    match provider {
        _ if cluster.config.payload.bucket == Some(true) => {
            "To launch, run `cozybake terraform -o infra`.\n".into()
        }
        Provider::Generic => {
            let gzipped = launch::gzipped(cluster, trials.iter().map(|trial| trial.form));
            format!(
                "{}Name your `provider` to see its launch commands.\n",
                launch::gzip_note(provider, &gzipped)
            )
        }
        Provider::Metal => {
            "To launch, run `cozybake serve`, or boot from `cozybake iso --all -o seeds`.\n".into()
        }
        _ => format!(
            "To launch, set the variables and run\n  cozybake render --all -o out\n{}{caution}{commands}",
            upload.unwrap_or_default()
        ),
    }
}

fn table<const N: usize>(rows: Vec<[String; N]>) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "))
            .collect::<String>()
    };
    rows.iter()
        .map(|row| line(row).trim_end().to_owned() + "\n")
        .collect()
}
