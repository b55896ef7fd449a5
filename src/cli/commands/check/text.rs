//! A cluster that has passed, described for a person.

use super::{Checked, Trial};
use crate::catalog::profile::Profile;
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;
use crate::config::host::ZfsChoice;
use crate::deliver::launch;
use crate::features::ports;
use crate::tools::new_cluster;

pub fn description(
    Checked {
        project, trials, ..
    }: &Checked,
) -> String {
    let mut sections = vec![nodes(project, trials), ports(project)];
    for profile in project.profiles() {
        sections.push(distro(project, profile));
    }
    let left = new_cluster::left_to_set_up(project);
    if !left.is_empty() {
        sections.push(left);
    }
    sections.push(launching(project, trials));
    sections.join("\n")
}

fn row(trial: &Trial) -> [String; 6] {
    let mut bytes = trial.bytes.to_string();
    if let Some(limit) = trial.limit {
        bytes += &format!(" of {limit}");
    }
    let mut form = trial.form.to_string();
    if trial.has_payload {
        form += ", with a payload";
    }
    let address = trial.address.as_deref().unwrap_or("found at boot");
    [
        trial.name.clone(),
        trial.role.clone(),
        address.into(),
        trial.distro.clone(),
        bytes,
        form,
    ]
}

fn nodes(cluster: &Cluster, trials: &[Trial]) -> String {
    let head = ["NODE", "ROLE", "ADDRESS", "DISTRO", "BYTES", "FORM"].map(String::from);
    let rows = std::iter::once(head).chain(trials.iter().map(row));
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
