use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use crate::base::architecture::Architecture;
use crate::base::findings::{Findings, bad_input};
use crate::base::values::{Endpoint, Image};
use crate::base::{output, yaml};
use crate::cli::source::Source;
use crate::config::lock::Lock;
use crate::deliver::bundle::layout::{self, Layout};
use crate::deliver::bundle::manifest::Platforms;
use crate::deliver::bundle::{self, Items, Sources, Store, list, pin, pull, push};
use crate::download::Downloader;
use crate::download::registry::{Authorities, Denied, Location, Login, Registry};
use crate::pipeline::Project;
use crate::tools::{running_images, watch};

/// Gather the engine, Helm, the installer chart and container images, for a closed network
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("job").required(true).args(["output", "list_images", "push"]),
    after_help = "Examples:\n  cozybake bundle --list-images\n  cozybake bundle --images -o bundle\n  \
        cozybake bundle --arch amd64,arm64 -o bundle.tar\n  \
        cozybake bundle --push registry.example.com/cozy --from bundle"
)]
pub struct Args {
    /// A folder, or a file that ends in .tar
    #[arg(short, long, value_name = "DIR|FILE.tar")]
    output: Option<PathBuf>,
    /// What the nodes' processors are
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "amd64",
        ignore_case = true,
        conflicts_with_all = ["list_images", "push"]
    )]
    arch: Vec<Architecture>,
    /// Also pull the container images that the cluster needs
    #[arg(long, conflicts_with_all = ["list_images", "push"])]
    images: bool,
    /// Pull every platform of an index that is named by its digest, as Harbor needs
    #[arg(long, requires = "images", conflicts_with_all = ["list_images", "push"])]
    whole_indexes: bool,
    /// A registry's private CA, as PEM
    #[arg(long = "ca-file", value_name = "FILE")]
    ca_files: Vec<PathBuf>,

    /// Print the container images that the cluster needs
    #[arg(long, help_heading = "Listing")]
    list_images: bool,
    /// Print those that the running cluster has instead
    #[arg(long, conflicts_with_all = ["output", "push"], help_heading = "Listing")]
    running: bool,
    /// The address to connect to [default: every one in the cluster file]
    #[arg(
        long,
        value_name = "HOST[:PORT]",
        value_parser = watch::parse_server,
        requires = "running",
        conflicts_with_all = ["output", "push"],
        help_heading = "Listing"
    )]
    server: Option<Endpoint>,

    /// Load a bundle's images into a registry, given as [http://]HOST[/FOLDER]
    #[arg(long, value_name = "REGISTRY", help_heading = "Pushing")]
    push: Option<String>,
    /// The bundle to load
    #[arg(
        long,
        value_name = "DIR|FILE.tar",
        default_value = "bundle",
        conflicts_with_all = ["output", "list_images"],
        help_heading = "Pushing"
    )]
    from: PathBuf,
    /// The account at that registry [default: that of `docker login`]
    #[arg(
        long,
        value_name = "NAME",
        requires = "password_stdin",
        conflicts_with_all = ["output", "list_images"],
        help_heading = "Pushing"
    )]
    username: Option<String>,
    /// Read its password from standard input
    #[arg(
        long,
        requires = "username",
        conflicts_with_all = ["output", "list_images"],
        help_heading = "Pushing"
    )]
    password_stdin: bool,
}

pub fn run(args: &Args, source: &Source) -> Result<()> {
    match (&args.output, &args.push) {
        (Some(target), _) => gather(args, target, source),
        (_, Some(registry)) => load(args, registry),
        _ if args.running => print(&running_images::list(
            &source.cluster_to_reach(args.server.as_ref())?,
            args.server.as_ref(),
        )?),
        _ => print_list(args, source),
    }
}

fn print(images: &BTreeSet<Image>) -> Result<()> {
    output::print(String::from_iter(
        images.iter().map(|image| format!("{image}\n")),
    ))
}

fn print_list(args: &Args, source: &Source) -> Result<()> {
    let (project, lock) = project_and_lock(source)?;
    let downloader = Downloader::new()?;
    let sources = Sources::new(&project, &downloader, &args.ca_files)?;
    print(&list::all(
        &sources,
        &project.inputs,
        lock.as_ref().map(|lock| &lock.chart),
    )?)?;
    say_line!(
        "This list was read from Cozystack's source, and may lack images that operators choose as they run. \
         `--running` prints those of a running cluster, for `bundle.image_lists`."
    );
    Ok(())
}

fn project_and_lock(source: &Source) -> Result<(Project, Option<Lock>)> {
    let lock = Lock::read_beside(source.file())?;
    let project = if lock.is_some() {
        source.project()?
    } else {
        source.unpinned_project()?
    };
    Ok((project, lock))
}

fn check_target(target: &Path) -> Result<()> {
    let (kind, is_right): (_, fn(&Path) -> bool) = if bundle::is_tar(target) {
        ("a plain file", Path::is_file)
    } else {
        ("a folder", Path::is_dir)
    };
    if target.exists() && !is_right(target) {
        return Err(bad_input(
            format!("{} is not {kind}", target.display()),
            "name a folder, or a file that ends in .tar",
        ));
    }
    output::require_folder_of(target)
}

fn gather(args: &Args, target: &Path, source: &Source) -> Result<()> {
    check_target(target)?;
    let (project, old) = project_and_lock(source)?;
    let downloader = Downloader::new()?;
    let sources = Sources::new(&project, &downloader, &args.ca_files)?;
    let mut lock = old.clone().map_or_else(|| pin::resolve(&sources), Ok)?;
    let architectures = Vec::from_iter(BTreeSet::from_iter(args.arch.iter().copied()));
    let mut items = Items::new();
    for &architecture in &architectures {
        architecture.warn_unless_supported();
        items.extend(bundle::items(&project.config, &lock, architecture)?);
    }
    let mut store = None;
    if args.images {
        let images = list::all(&sources, &project.inputs, Some(&lock.chart))?;
        let pins = pin::images(&sources, &images, lock.images.as_ref())?;
        let platforms = Platforms {
            architectures,
            has_whole_indexes: args.whole_indexes,
        };
        let store = store.insert(Store::for_bundle(target, &sources)?);
        pull::run(&sources, &images, &pins, &platforms, store)?;
        lock.images = Some(pins);
    }
    bundle::download_from(&sources, items)?.write(target, store.as_ref())?;
    if old.is_none_or(|old| old.images != lock.images) {
        super::pin::write(&lock, source)?;
    }
    say_line!("wrote {}", target.display());
    if args.images {
        say_line!(
            "At the site, run `cozybake bundle --push REGISTRY --from {}`.",
            target.display()
        );
    } else if target.join(layout::FOLDER).exists() {
        say_line!("Its container images are those of an earlier run; `--images` renews them.");
    } else {
        say_line!("It holds none of Cozystack's container images; `--images` adds them.");
    }
    Ok(())
}

fn load(args: &Args, registry: &str) -> Result<()> {
    // Read here, as the parser of arguments would repeat a password that was put in the address.
    let site: Location = registry.parse().map_err(Findings::from)?;
    let layout = Layout::open(&args.from)?;
    let login = match &args.username {
        Some(username) => Some(Login {
            username: username.clone(),
            password: read_password()?,
        }),
        None => Login::kept_for(&site.host)?,
    };
    let auth = login
        .as_ref()
        .map(|login| json!({&site.host: {"username": login.username}}));
    let registry = Registry::new(site.clone(), login, &Authorities::read(&args.ca_files)?)?;
    push::run(&layout, &registry).map_err(|error| {
        if error.is::<Denied>() {
            anyhow!("{error:#}\n  hint: give a login that may push there, with `--username` and `--password-stdin` or with `docker login`")
        } else {
            error
        }
    })?;

    say_line!(
        "pushed {} images; these settings point the cluster at them:",
        layout.images().len()
    );
    output::print(yaml::to_string(&yaml::map(json!({
        "registries": {"fallback": false, "mirrors": push::mirrors(&layout, &site), "auth": auth},
        "host": {"ca_certificates": args.ca_files},
    }))))?;
    if auth.is_some() {
        say_line!(
            "Every node gets that login, so prefer an account that can only pull. Its password goes under `registry_passwords` in the secrets file."
        );
    }
    say_line!("Then `cozybake check --offline` says what is left.");
    Ok(())
}

fn read_password() -> Result<String> {
    let text = io::read_to_string(io::stdin()).context("reading the password")?;
    let password = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n']);
    if password.is_empty() {
        return Err(bad_input(
            "standard input holds no password",
            "pipe it in, or add `< FILE`",
        ));
    }
    Ok(password.into())
}
