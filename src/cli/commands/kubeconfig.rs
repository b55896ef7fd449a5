use std::path::PathBuf;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::base::findings::bad_input;
use crate::base::values::Endpoint;
use crate::base::{output, yaml};
use crate::cli::source::Source;
use crate::deliver::ownership::{self, Output, Owner};
use crate::deliver::private;
use crate::engine;
use crate::tools::watch;

/// Write an admin kubeconfig, without contacting the cluster
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cozybake kubeconfig -o kubeconfig")]
pub struct Args {
    /// The address to connect to [default: the API endpoint, else the first server]
    #[arg(long, value_name = "HOST[:PORT]", value_parser = watch::parse_server)]
    server: Option<Endpoint>,
    /// The file to write [default: stdout]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = source.project()?;
    let (authority, cert, key) = engine::admin_access(&project)?;
    let (name, server) = (
        project.name(),
        watch::urls(&project, args.server.as_ref())?.swap_remove(0),
    );

    let header = format!("# Admin access to {name}, written by cozybake.\n");
    let encode = |pem: &str| BASE64_STANDARD.encode(pem);
    let authority = encode(authority);
    project.sources.protect(args.output.as_deref())?;
    // It may be the user's ~/.kube/config, with the only copy of other credentials.
    if let Some(path) = &args.output
        && ownership::owner(
            path,
            Output::Kubeconfig {
                header: &header,
                authority: &authority,
            },
        ) == Owner::User
    {
        return Err(bad_input(
            format!(
                "{} holds something other than this cluster's kubeconfig",
                path.display()
            ),
            "give `-o` another name",
        ));
    }

    let connection = yaml::map(json!({
        "server": server,
        "certificate-authority-data": authority,
        "tls-server-name": args.server.as_ref().map(|_| watch::CERTIFIED_NAME),
    }));
    let user = format!("admin@{name}");
    let identity = json!({
        "client-certificate-data": encode(&cert),
        "client-key-data": encode(&key),
    });
    let kubeconfig = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": name, "cluster": connection}],
        "users": [{"name": user, "user": identity}],
        "contexts": [{"name": name, "context": {"cluster": name, "user": user}}],
        "current-context": name,
    });
    private::file(&project, args.output.as_deref())?;
    output::write(
        args.output.as_deref(),
        (header + &yaml::to_string(&kubeconfig)).as_bytes(),
    )
}
