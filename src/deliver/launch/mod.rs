//! What it takes to start machines on their files: commands, volumes and notes.

mod commands;
pub mod slots;

use std::path::Path;

use ipnet::Ipv4Subnets;

use crate::base::findings::Findings;
use crate::base::yaml::Report;
use crate::catalog::provider::Provider;
use crate::cluster::{Cluster, Machine};
use crate::config::Role;
use crate::features::payload;
use crate::pipeline::seed_files;
use crate::render::Form;

pub use commands::command;

/// Cozystack asks for 50 GB and recommends 100; images default to far less.
pub const SYSTEM_DISK_GB: u32 = 100;

/// The names of the machines whose form is `Gzip`, given the form of each.
pub fn gzipped(cluster: &Cluster, forms: impl IntoIterator<Item = Form>) -> Vec<&str> {
    let gzipped = cluster
        .machines
        .iter()
        .zip(forms)
        .filter(|(_, form)| *form == Form::Gzip);
    gzipped.map(|(machine, _)| machine.name.as_str()).collect()
}

/// For whoever launches machines on files in the form `Gzip`. Empty if there are none.
pub fn gzip_note(provider: Provider, names: &[&str]) -> String {
    let whose = match names {
        [] => return String::new(),
        [name] => format!("`{name}`"),
        [name, others @ ..] => format!("`{name}` and {} more", others.len()),
    };
    let how = match provider {
        Provider::Aws => "use `--user-data fileb://FILE`",
        Provider::Oci => "use `--user-data-file FILE`",
        Provider::Openstack => "use `--user-data FILE`",
        _ => {
            "use `--user-data fileb://FILE` on AWS and `--user-data-file FILE` on OCI; elsewhere, name your `provider`"
        }
    };
    format!(
        "note: the user-data of {whose} is gzip, as text would not fit. Pass it as binary, never by pasting\n  hint: {how}\n"
    )
}

/// For whoever has written the nodes' files into `folder`. Empty if there is nothing to upload.
pub fn upload_note(cluster: &Cluster, folder: &Path) -> String {
    let Some(url) = &cluster.config.payload.url else {
        return String::new();
    };
    format!(
        "Before you launch, upload the files in {} to {url}/\n\
         Their names are credentials: let nobody list them, and delete each once its machines have booted.\n",
        folder.join(payload::FOLDER).display()
    )
}

/// The addresses and ranges that a machine may answer for, beside its own.
pub fn floating_addresses(cluster: &Cluster, machine: &Machine) -> Vec<String> {
    let vip = match machine.role {
        Role::Server => cluster.config.api.vip.map(|vip| vip.to_string()),
        Role::Agent => None,
    };
    let ranges = cluster
        .config
        .load_balancer
        .iter()
        .flat_map(|balancer| &balancer.addresses);
    let balanced = ranges.flat_map(|range| Ipv4Subnets::new(*range.first, *range.last, 0));
    // Neutron hands a single address back without its prefix length, which would show as a change.
    let balanced = balanced.map(|network| network.to_string().trim_end_matches("/32").to_owned());
    vip.into_iter().chain(balanced).collect()
}

/// What the cluster file asks for, and the provider's command cannot give.
pub fn warnings(cluster: &Cluster) -> Findings {
    let mut report = Report::new(&cluster.document);
    let mut machines = cluster.machines.iter();
    match cluster.config.provider {
        Provider::Digitalocean => {
            if let Some(machine) = machines.find(|machine| machine.ip.is_some()) {
                report.warn(
                    format!("{}.ip", machine.at),
                    "DigitalOcean picks each machine's address, and a node waits until it has its `ip`",
                    "make the Droplets one by one in an empty VPC, and check that each gets its `ip`",
                );
            }
        }
        Provider::Openstack | Provider::Vmware => {
            for machine in machines {
                if let Some(lost) = seed_files::lost_without_them(machine) {
                    report.warn(&machine.at, lost.message, lost.hint);
                }
            }
        }
        _ => {}
    }
    report.findings
}
