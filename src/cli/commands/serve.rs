use std::net::SocketAddr;
use std::path::PathBuf;

use anyhow::Result;
use clap::ArgGroup;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::cli::source::Source;
use crate::cluster::{Cluster, Machine};
use crate::config::companions::Companion;
use crate::config::installers::PlainUrl;
use crate::deliver::netboot::server::{self, Listener};
use crate::deliver::netboot::state::Store;
use crate::deliver::netboot::{self, BootTree, dnsmasq, export};

/// Install machines over the network, from blank disk to joined node
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("job").args(["listen", "export", "reinstall"]).required(true).multiple(true),
    after_help = "Examples:\n  cozybake serve --listen 10.0.0.2:8080\n  cozybake serve --reinstall agent-1\n  \
                  cozybake serve --export /srv/boot --url http://10.0.0.2/boot"
)]
pub struct Args {
    /// An address on the machines' network, and a port. There is no default
    #[arg(long, value_name = "ADDR:PORT")]
    listen: Option<SocketAddr>,
    /// Let this node's next network boot erase its install_disk again; works while another `serve`
    /// runs
    #[arg(long, value_name = "NAME")]
    reinstall: Vec<String>,
    /// Write the files for another web server, which will not install only once
    #[arg(long, value_name = "DIR", conflicts_with_all = ["listen", "reinstall"], requires = "url")]
    export: Option<PathBuf>,
    /// Where machines reach the files [default: http://ADDR:PORT]
    #[arg(long)]
    url: Option<PlainUrl>,
    /// The machines' architecture
    #[arg(long, default_value = "amd64", ignore_case = true)]
    arch: Architecture,
    /// Where dnsmasq finds undionly.kpxe and snponly.efi
    #[arg(long, value_name = "DIR", default_value = "/usr/lib/ipxe")]
    ipxe: PathBuf,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = source.project()?;
    args.check_url()?;
    let state_file = project.companion(Companion::State);
    args.to_reinstall(&project)?;
    args.export
        .as_deref()
        .map(export::check_folder)
        .transpose()?;
    let listener = args.listen.map(Listener::bind).transpose()?;
    let url = match (&args.url, &listener) {
        (_, None) if args.export.is_none() => {
            let state = args.rearm(&project, state_file)?.read()?;
            args.to_reinstall(&project)?
                .into_iter()
                .for_each(|machine| server::say_standing(machine, &state));
            return Ok(());
        }
        (None, Some(listener)) => format!("http://{}", listener.address()?),
        (url, _) => url.as_deref().cloned().unwrap_or_default(),
    };
    let tree = BootTree::new(project, url, args.arch)?;
    let dnsmasq = dnsmasq::Config::new(&tree, &args.ipxe, args.arch)?;
    if let Some(listener) = listener {
        let store = args.rearm(&tree.project, state_file)?;
        dnsmasq.write(&tree)?;
        return listener.serve(tree, store);
    }
    args.export
        .iter()
        .try_for_each(|folder| export::write(&tree, folder))?;
    dnsmasq.write(&tree)
}

impl Args {
    fn check_url(&self) -> Result<()> {
        match (&self.url, self.listen) {
            (Some(url), _) if url.starts_with("https:") => Err(bad_input(
                "GRUB and the usual iPXE cannot fetch over HTTPS",
                "give `--url` an http:// URL",
            )),
            (None, Some(address)) if address.ip().is_unspecified() => Err(bad_input(
                format!("machines cannot call back to {}", address.ip()),
                "listen on one address, or say with `--url` where they reach this one",
            )),
            _ => Ok(()),
        }
    }

    fn to_reinstall<'a>(&self, cluster: &'a Cluster) -> Result<Vec<&'a Machine>> {
        let find = |name: &String| {
            let machine = cluster.machine(Some(name))?;
            netboot::obstacle(machine).map_or(Ok(machine), |reason| {
                let message = format!(
                    "`{}` cannot be installed over the network, as {reason}",
                    machine.name
                );
                Err(bad_input(
                    message,
                    "list it under `nodes`, with a `mac` and an `install_disk`",
                ))
            })
        };
        self.reinstall.iter().map(find).collect()
    }

    /// Writes even where nothing changes, which shows before any installation that its report can
    /// be stored.
    fn rearm(&self, cluster: &Cluster, state_file: PathBuf) -> Result<Store> {
        let (machines, store) = (self.to_reinstall(cluster)?, Store::open(state_file)?);
        store.change(|state| {
            machines
                .iter()
                .for_each(|machine| state.set_waiting(machine))
        })?;
        Ok(store)
    }
}
