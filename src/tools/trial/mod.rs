//! A cluster in local virtual machines, for as long as the command runs: see docs/try.md.

mod access;
mod copy;
mod guest;
mod network;
mod room;
mod switch;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::watch::{self, Api};
use crate::base::architecture::Architecture;
use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Endpoint;
use crate::cluster::Cluster;
use crate::deliver::image::emulator::{DISK, Emulator};
use crate::deliver::image::process::{self, Process};
use crate::deliver::image::{Base, Checksum};
use crate::download::Downloader;
use crate::pipeline::Project;
use access::Access;
use guest::Guest;
use network::Ports;

pub use copy::local_copy;

/// Cozystack's images are built for no other.
const ARCHITECTURE: Architecture = Architecture::Amd64;

#[derive(clap::Args)]
pub struct Options {
    /// A cloud image, or a baked one [default: the vendor's newest]
    #[arg(long, value_name = "FILE|URL")]
    image: Option<String>,
    /// The image's SHA-256 or SHA-512, or a checksum file that lists it
    #[arg(long, value_name = "DIGEST|URL")]
    checksum: Option<Checksum>,
    /// Each machine's memory [default: 24 among them all, and at least 8]
    #[arg(long, value_name = "GIB", value_parser = clap::value_parser!(u64).range(1..=4096))]
    memory: Option<u64>,
    /// Each machine's disk
    #[arg(long, value_name = "GIB", default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..=2000))]
    disk: u32,
    /// Do without hardware acceleration
    #[arg(long)]
    emulate: bool,
    /// UEFI firmware, for an image that cannot boot by BIOS
    #[arg(long, value_name = "FILE")]
    firmware: Option<PathBuf>,
    /// Run this once the cluster is ready, with KUBECONFIG and SSH_CONFIG set, and then end
    #[arg(last = true)]
    command: Vec<OsString>,
}

/// They end when this is dropped.
struct Machines {
    guests: Vec<Guest>,
    router: Process,
}

enum Event {
    ApiIsUp,
    Ended(Result<()>),
}

/// `project` is a [`local_copy`].
pub fn run(mut project: Project, options: &Options, timeout: Duration) -> Result<()> {
    let bases = choose_bases(&project, options)?;
    let downloader = Downloader::new()?;
    output::create_folder(downloader.folder())?;
    let count = project.machines.len();
    let hardware = room::share(options, count, downloader.folder())?;
    let emulator = Emulator::find(ARCHITECTURE, options.firmware.as_deref())?;
    let mut images = BTreeMap::new();
    for (distro, base) in bases {
        images.insert(distro, base.fetch(&downloader)?);
    }

    process::catch_interrupts()?;
    // Not in /tmp, which is often held in memory.
    let scratch = tempfile::Builder::new()
        .prefix("try-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(downloader.folder())?;
    let ports = Ports::choose(count)?;
    let access = Access::write(&mut project.cluster, &ports, scratch.path())?;
    let folders = Vec::from_iter((0..count).map(|index| scratch.path().join(index.to_string())));
    for (machine, folder) in project.machines.iter().zip(&folders) {
        fs::create_dir(folder)?;
        images[&machine.profile.name].overlay(&folder.join(DISK), options.disk)?;
        guest::write_seed(&project, machine, folder)?;
    }
    let mut machines = Machines {
        router: network::start(&emulator, &project, &ports, scratch.path())?,
        guests: Vec::new(),
    };
    for (machine, folder) in project.machines.iter().zip(&folders) {
        let guest = Guest::start(&emulator, &hardware, machine, folder)?;
        machines.guests.push(guest);
    }
    say_line!(
        "booting; Ctrl-C removes everything. To log in: {}",
        access.ssh()
    );

    machines.follow(&watch_beside(project, access.api.clone(), timeout))?;
    output::print(access.welcome())?;
    match &options.command[..] {
        [] => machines.keep_until_interrupted(),
        [program, arguments @ ..] => {
            let status = Command::new(program)
                .args(arguments)
                .env("KUBECONFIG", &access.kubeconfig)
                // kubectl would leave a folder in ~/.kube for each trial's port.
                .env("KUBECACHEDIR", access.kubeconfig.with_file_name("kubectl"))
                .env("SSH_CONFIG", &access.ssh_config)
                .status();
            let status = status.with_context(|| format!("starting {}", program.display()))?;
            ensure!(status.success(), "{} failed ({status})", program.display());
            Ok(())
        }
    }
}

/// By the name of their distro.
fn choose_bases(cluster: &Cluster, options: &Options) -> Result<Vec<(String, Base)>> {
    let profiles = cluster.profiles();
    if profiles.len() > 1 && (options.image.is_some() || options.checksum.is_some()) {
        return Err(bad_input(
            "one image cannot serve nodes that run several distros",
            "leave out `--image` and `--checksum`, to get each vendor's",
        ));
    }
    let mut bases = Vec::new();
    for profile in profiles {
        let (image, checksum) = (options.image.as_deref(), options.checksum.clone());
        let base = Base::choose("--image", image, checksum, profile, ARCHITECTURE)?;
        bases.push((profile.name.clone(), base));
    }
    Ok(bases)
}

/// In a thread, since a request to a machine that boots can hang for longer than Ctrl-C may take.
fn watch_beside(project: Project, server: Endpoint, timeout: Duration) -> Receiver<Event> {
    let (sender, events) = mpsc::channel();
    thread::spawn(move || {
        let deadline = Instant::now() + timeout;
        let follow = || {
            let mut api = Api::new(&project, Some(&server), deadline)?;
            while api.connect().is_err() && Instant::now() < deadline {
                thread::sleep(Duration::from_secs(1));
            }
            sender.send(Event::ApiIsUp).ok();
            let rest = deadline.saturating_duration_since(Instant::now());
            watch::follow(&project, Some(&server), rest, false).map(drop)
        };
        sender.send(Event::Ended(follow())).ok();
    });
    events
}

impl Machines {
    /// What the nodes have said since the last call, which takes a moment.
    fn news(&mut self) -> Result<Vec<String>> {
        ensure!(!self.router.has_ended()?, "the network's QEMU has ended");
        let mut news = Vec::new();
        for guest in &mut self.guests {
            news.extend(guest.news()?);
        }
        Ok(news)
    }

    /// Shows the consoles until the API is up, and then only their errors.
    fn follow(&mut self, events: &Receiver<Event>) -> Result<()> {
        let mut has_api = false;
        loop {
            let news = self.news();
            process::stop_if_interrupted()?;
            for line in news? {
                if !has_api || line.contains(" retrying: ") {
                    say_line!("{line}");
                }
            }
            match events.try_recv() {
                Ok(Event::ApiIsUp) => has_api = true,
                Ok(Event::Ended(result)) => return result,
                Err(TryRecvError::Empty) => {}
                Err(TryRecvError::Disconnected) => bail!("the cluster is no longer followed"),
            }
        }
    }

    /// Here Ctrl-C is the usual end, and no error.
    fn keep_until_interrupted(&mut self) -> Result<()> {
        say_line!("Ctrl-C removes everything.");
        loop {
            let news = self.news();
            if process::is_interrupted() {
                return Ok(());
            }
            news?;
        }
    }
}
