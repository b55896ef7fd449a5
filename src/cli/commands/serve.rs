use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use clap::ArgGroup;

use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::cli::restore::Restore;
use crate::cli::source::Source;
use crate::cluster::Cluster;
use crate::config::companions::Companion;
use crate::config::installers::PlainUrl;
use crate::deliver::deploy::{Deploy, ImageArg};
use crate::deliver::installer::{Orders, Reinstall};
use crate::deliver::netboot::reload::{Reload, Watch};
use crate::deliver::netboot::server::Listener;
use crate::deliver::netboot::state::Store;
use crate::deliver::netboot::{self, BootTree, dnsmasq, export, standing};
use crate::features::host::login;
use crate::pipeline::Project;

/// Install machines over the network, from blank disk to joined node
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("job").args(["listen", "export", "reinstall"]).required(true).multiple(true),
    after_help = "Examples:\n  cozybake serve --listen 10.0.0.2:8080 --image node.qcow2\n  \
                  cozybake serve --listen 10.0.0.2:8080 --image node.qcow2 --discover\n  cozybake serve --reinstall agent-1=3fa9c1d27b40\n  \
                  cozybake serve --export /srv/boot --url http://10.0.0.2/boot"
)]
pub struct Args {
    /// An address on the machines' network, and a port. There is no default
    #[arg(long, value_name = "ADDR:PORT")]
    listen: Option<SocketAddr>,
    /// Write this cloud image or baked image, in place of running the vendor's installer; give one
    /// for each distro
    #[arg(long, value_name = "[DISTRO=]FILE", conflicts_with = "ipxe")]
    image: Vec<ImageArg>,
    /// Let unknown machines report what they have, and print an entry for each; they write nothing
    /// until that is in the cluster file
    #[arg(long, requires = "listen", conflicts_with = "ipxe")]
    discover: bool,
    /// Give this node its installer again, and let that erase the installation ID; works while
    /// another `serve` runs
    #[arg(long, value_name = "NAME[=ID]")]
    reinstall: Vec<Reinstall>,
    /// Write the files for another web server
    #[arg(long, value_name = "DIR", conflicts_with = "listen", requires = "url")]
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
    #[command(flatten)]
    restore: Restore,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    let project = args.restore.add_to(source.project()?)?;
    let watch = Watch::new(&project);
    args.check_url()?;
    let state_file = project.companion(Companion::State);
    let orders = args.orders(&project)?;
    args.export
        .as_deref()
        .map(export::check_folder)
        .transpose()?;
    let listener = args.listen.map(Listener::bind).transpose()?;
    let url = match (&args.url, &listener) {
        (_, None) if args.export.is_none() => {
            if !args.image.is_empty() {
                let hint = "add `--listen`, or leave it out: the running `serve` has its image";
                return Err(bad_input("`--image` would not be served", hint));
            }
            let state = args.rearm(&project, state_file)?.read()?;
            for (machine, _) in orders.iter() {
                standing::say(machine, &state);
            }
            return Ok(());
        }
        (None, Some(listener)) => format!("http://{}", listener.address()?),
        (url, _) => url.as_deref().cloned().unwrap_or_default(),
    };
    dnsmasq::check_file(&project)?;
    let deploy = args.deploy(&project)?;
    let tree = BootTree::new(project, url, args.arch, deploy)?;
    if tree.is_empty() && !args.discover {
        return Err(bad_input(
            "no node has both a `mac` and an `install_disk`",
            "give both to each node to install; `--discover` finds them out",
        ));
    }
    warn_of_lock_out(&tree);
    let dnsmasq = dnsmasq::Config::new(&tree, &args.ipxe, args.arch)?;
    if let Some(listener) = listener {
        let store = args.rearm(&tree.project, state_file)?;
        dnsmasq.write(&tree)?;
        let reload = Reload {
            watch,
            read: &|| source.project_to_check(false),
            build: &|project, before| args.rebuild(project, before),
        };
        return listener.serve(tree, store, args.discover, reload);
    }
    if let Some(folder) = &args.export {
        export::write(&tree, folder, &args.orders(&tree.project)?)?;
    }
    dnsmasq.write(&tree)
}

fn warn_of_lock_out(tree: &BootTree) {
    let project = &tree.project;
    say!(
        "{}",
        login::lock_out_warning(project, &project.inputs, tree.machines())
    );
}

impl Args {
    /// `--reinstall` counts only at the start, so that no change of a file gives an order.
    fn rebuild(&self, project: Project, before: &BootTree) -> Result<BootTree> {
        let tree = before.with(self.restore.add_to(project)?)?;
        dnsmasq::Config::new(&tree, &self.ipxe, self.arch)?.update(&tree, before)?;
        say!("{}", tree.project.warnings);
        warn_of_lock_out(&tree);
        Ok(tree)
    }

    fn deploy(&self, cluster: &Cluster) -> Result<Option<Arc<Deploy>>> {
        if self.image.is_empty() && !self.discover {
            return Ok(None);
        }
        let machines = cluster.machines.iter();
        let able = machines.filter(|machine| netboot::obstacle(machine).is_none());
        let deploy = Deploy::new(cluster, able, &self.image, self.arch)?;
        Ok(Some(Arc::new(deploy)))
    }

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

    fn orders<'a>(&self, cluster: &'a Cluster) -> Result<Orders<'a>> {
        let orders = Orders::new(cluster, &self.reinstall)?;
        for (machine, _) in orders.iter() {
            if let Some(reason) = netboot::obstacle(machine) {
                let message = format!(
                    "`{}` cannot be installed over the network, as {reason}",
                    machine.name
                );
                return Err(bad_input(
                    message,
                    "list it under `nodes`, with a `mac` and an `install_disk`",
                ));
            }
        }
        if self.export.is_some() {
            orders.require_ids()?;
        }
        Ok(orders)
    }

    /// Writes even where nothing changes, which shows before any installation that its report can
    /// be stored.
    fn rearm(&self, cluster: &Cluster, state_file: PathBuf) -> Result<Store> {
        let (orders, store) = (self.orders(cluster)?, Store::open(state_file)?);
        store.change(|state| {
            for (machine, order) in orders.iter() {
                match order {
                    Some(id) if state.is_spent(machine, id) => {
                        say_line!(
                            "{}: the order is spent, as its disk does not hold {id}",
                            machine.name
                        );
                    }
                    _ => state.set_waiting(machine, order),
                }
            }
        })?;
        Ok(store)
    }
}
