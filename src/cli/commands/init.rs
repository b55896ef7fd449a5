use anyhow::Result;
use serde_json::json;

use crate::base::values::{Address, Cidr, Endpoint, Name};
use crate::base::yaml;
use crate::cli::source::{Flags, Source};
use crate::config::Role;
use crate::config::secrets::Secrets;
use crate::tools::new_cluster;

/// Write a cluster file and its secrets
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  cozybake init --distro rocky10 --servers 10.0.0.10,10.0.0.11,10.0.0.12"
)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    /// The cluster's name [default: cozystack]
    #[arg(long)]
    name: Option<Name>,
    /// The servers' addresses; the first founds the cluster
    #[arg(long, value_name = "IP,...", value_delimiter = ',')]
    servers: Vec<Address>,
    /// The agents' addresses
    #[arg(
        long,
        value_name = "IP,...",
        value_delimiter = ',',
        requires = "servers"
    )]
    agents: Vec<Address>,
    /// The networks that hold nodes [default: the /24 of each private server address]
    #[arg(long, value_name = "CIDR,...", value_delimiter = ',')]
    node_cidrs: Vec<Cidr>,
    /// A name or load balancer in front of the servers
    #[arg(long, value_name = "HOST[:PORT]")]
    api_endpoint: Option<Endpoint>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let mut nodes = Vec::new();
    for (role, addresses) in [(Role::Server, &args.servers), (Role::Agent, &args.agents)] {
        for (ip, number) in addresses.iter().zip(1..) {
            nodes.push(json!({"name": format!("{role}-{number}"), "role": role, "ip": ip}));
        }
    }
    let mut settings = yaml::map(json!({"name": args.name}));
    settings.extend(args.flags.settings(source)?);
    settings.extend(yaml::map(json!({
        "nodes": nodes,
        "api": {"endpoint": args.api_endpoint},
        "network": {"node_cidrs": args.node_cidrs},
    })));
    new_cluster::create(source.file(), settings, Secrets::new()?, &source.profiles)
}
