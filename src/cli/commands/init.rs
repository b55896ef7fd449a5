use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ArgGroup;
use serde_json::json;

use crate::base::findings::{Findings, Refusal};
use crate::base::values::{Address, Cidr, Endpoint, Name};
use crate::base::{input, yaml};
use crate::cli::source::{Flags, Source};
use crate::config::engine::EngineName;
use crate::config::pki::Pem;
use crate::config::secrets::{JoinSecrets, Secrets};
use crate::config::{Config, Role};
use crate::engine;
use crate::tools::new_cluster;

/// Write a cluster file and its secrets
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("cluster").args(["servers", "join"]),
    after_help = "Examples:\n  cozybake init --distro rocky10 --servers 10.0.0.10,10.0.0.11,10.0.0.12\n  \
                  cozybake init --distro rocky10 --join https://10.0.0.10:6443 --token-file token"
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
        requires = "cluster"
    )]
    agents: Vec<Address>,
    /// The networks that hold nodes [default: the /24 of each private server address]
    #[arg(long, value_name = "CIDR,...", value_delimiter = ',')]
    node_cidrs: Vec<Cidr>,
    /// A name or load balancer in front of the servers
    #[arg(long, value_name = "HOST[:PORT]")]
    api_endpoint: Option<Endpoint>,
    /// Make only agents, for the cluster that runs at this address
    #[arg(long, value_name = "URL", requires = "token_file", conflicts_with_all = ["api_endpoint", "root_host", "ingress"])]
    join: Option<Endpoint>,
    /// That cluster's token, or kubeadm's whole join command
    #[arg(long, value_name = "FILE", requires = "join")]
    token_file: Option<PathBuf>,
    /// That cluster's CA, if the token has no hash of it
    #[arg(long, value_name = "FILE", requires = "join")]
    ca_file: Option<PathBuf>,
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
    let secrets = match (&args.join, &args.token_file) {
        (Some(server), Some(token_file)) => {
            settings.insert(
                "join".into(),
                json!({"server": format!("https://{server}")}),
            );
            if args.agents.is_empty() {
                settings.insert("agent_groups".into(), json!([{"name": "agents"}]));
            }
            let join = read_join(
                EngineName::named_in(&settings),
                token_file,
                args.ca_file.as_deref(),
            );
            Secrets::for_joining(join.map_err(Findings::from)?)?
        }
        _ => Secrets::new()?,
    };
    let secrets_file = source.secrets_file().map_err(Findings::from)?;
    new_cluster::create(
        source.file(),
        settings,
        secrets,
        secrets_file.as_deref(),
        &source.profiles,
    )
}

fn read_join(
    engine: EngineName,
    token_file: &Path,
    ca_file: Option<&Path>,
) -> Result<JoinSecrets, Refusal> {
    let mut ca = None;
    if let Some(path) = ca_file {
        let certificate: Pem = input::read_text(path)?.parse()?;
        // A key, given by mistake, would only be hashed.
        certificate.public_key_sha256()?;
        ca = Some(certificate);
    }
    let mut config = Config::default();
    config.engine = engine;
    engine::of(&config).read_join(&input::read_text(token_file)?, ca.as_ref())
}
