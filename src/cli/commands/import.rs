use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use crate::base::findings::Findings;
use crate::base::values::{Endpoint, Name};
use crate::base::yaml;
use crate::cli::source::{Flags, Source};
use crate::tools::import::Import;

/// Write a cluster file and its secrets from an Ansible inventory
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake import inventory.yml --distro ubuntu2404")]
pub struct Args {
    /// A YAML or INI inventory, or a folder of them; group_vars and host_vars are read from beside
    /// it
    inventory: PathBuf,
    #[command(flatten)]
    flags: Flags,
    /// The cluster's name [default: the inventory's cluster_context, else cozystack]
    #[arg(long)]
    name: Option<Name>,
    /// A name or load balancer in front of the servers; kubeadm needs one, or a VIP
    #[arg(long, value_name = "HOST[:PORT]")]
    api_endpoint: Option<Endpoint>,
    /// The servers' group [default: one with a name such as server, masters or kube_control_plane]
    #[arg(long, value_name = "GROUP,...", value_delimiter = ',')]
    server_group: Vec<String>,
    /// The agents' group [default: one with a name such as agent, workers or kube_node]
    #[arg(long, value_name = "GROUP,...", value_delimiter = ',')]
    agent_group: Vec<String>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let mut settings =
        yaml::map(json!({"name": args.name, "api": {"endpoint": args.api_endpoint}}));
    settings.extend(args.flags.settings(source)?);
    let groups = [&args.server_group[..], &args.agent_group];
    let secrets_file = source.secrets_file().map_err(Findings::from)?;
    Import {
        inventory: &args.inventory,
        groups,
        settings,
        own_profiles: &source.profiles,
    }
    .write(source.file(), secrets_file.as_deref())
}
