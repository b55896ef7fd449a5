//! Where a command gets its cluster from: the cluster file or, for one machine, flags.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::Result;

pub use super::flags::Flags;
use crate::base::findings::{Findings, Refusal, bad_input};
use crate::base::values::Endpoint;
use crate::base::yaml::{self, Report};
use crate::cluster::{Cluster, SecretsFor};
use crate::config::secrets::Secrets;
use crate::config::{self, made_up_secrets};
use crate::engine;
use crate::pipeline::Project;

#[derive(clap::Args)]
#[command(next_help_heading = "Cluster file")]
pub struct Source {
    /// The cluster file [default: ./cozybake.yaml]
    #[arg(short, long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A distro profile of your own, named after its file
    #[arg(long = "profile", global = true, value_name = "FILE")]
    pub profiles: Vec<PathBuf>,
    /// The secrets, or - for stdin [default: $COZYBAKE_SECRETS, else beside the cluster file]
    #[arg(long, global = true, value_name = "FILE")]
    secrets: Option<PathBuf>,
    /// A pipe can be read only once, and `serve` reads its cluster again.
    #[arg(skip)]
    piped_secrets: OnceLock<Secrets>,
}

impl Source {
    pub fn file(&self) -> &Path {
        self.config
            .as_deref()
            .unwrap_or(Path::new(config::FILE_NAME))
    }

    /// Where the user says that the secrets are, or are to go.
    pub fn secrets_file(&self) -> Result<Option<PathBuf>, Refusal> {
        let from_variable = env::var_os("COZYBAKE_SECRETS").filter(|value| !value.is_empty());
        let path = self.secrets.clone().or(from_variable.map(PathBuf::from));
        // Any later message would print it.
        if let Some(path) = &path
            && !path.exists()
            && (path.as_os_str().len() > 255 || path.to_string_lossy().contains(['\n', '{']))
        {
            return Err(Refusal::new(
                "`--secrets` and COZYBAKE_SECRETS take the name of a file, and not its text",
                "pipe the text to `--secrets -`",
            ));
        }
        Ok(path)
    }

    pub fn read_secrets(&self) -> Result<Secrets, Findings> {
        let Some(path) = self.secrets_file()? else {
            return Secrets::of(self.file());
        };
        let secrets = match self.piped_secrets.get() {
            Some(secrets) => secrets.clone(),
            None => Secrets::read(&path)?,
        };
        if !path.is_file() {
            self.piped_secrets.get_or_init(|| secrets.clone());
        }
        if self.has_file() {
            secrets.check_given(self.file())?;
        }
        Ok(secrets)
    }

    /// Also prints the warnings.
    pub fn project(&self) -> Result<Project> {
        self.read_aloud(true)
    }

    /// The same, as if there were no lock.
    pub fn unpinned_project(&self) -> Result<Project> {
        self.read_aloud(false)
    }

    /// Leaves the warnings to the caller.
    pub fn project_to_check(&self, makes_up_secrets: bool) -> Result<Project> {
        if !makes_up_secrets {
            return self.read(true, &|_| self.read_secrets());
        }
        self.read(true, &|config| {
            made_up_secrets::for_checking(config)
                .map_err(|error| Refusal::new(error, "try again").into())
        })
    }

    /// For talking to a running cluster, perhaps in an outage. Nothing is needed but its secrets and
    /// an address, so the files that the cluster file names are not read, and its faults do not count.
    pub fn cluster_to_reach(&self, server: Option<&Endpoint>) -> Result<Cluster> {
        if server.is_none() {
            self.require_file()?;
        }
        let secrets = self.read_secrets()?;
        if !self.file().exists() {
            return Ok(Cluster::of_secrets(secrets)?);
        }
        let read = Cluster::read(self.file(), false, &|_| Ok(secrets.clone()), &self.profiles);
        let (cluster, has_errors) = match read {
            Ok((cluster, findings)) => {
                let mut report = Report::new(&cluster.document);
                secrets.check_cluster(self.file(), &cluster.config, &mut report);
                report.findings.into_result()?;
                (cluster, findings.has_errors())
            }
            Err(_) if server.is_some() => (Cluster::of_secrets(secrets)?, true),
            Err(findings) => {
                say_line!("note: with `--server HOST`, this needs no cluster file");
                return Err(findings.into());
            }
        };
        if has_errors {
            say_line!(
                "note: going on, though `cozybake check` finds errors in {}",
                self.file().display()
            );
        }
        Ok(cluster)
    }

    pub fn has_file(&self) -> bool {
        self.config.is_some() || self.file().exists()
    }

    fn require_file(&self) -> Result<()> {
        if self.file().exists() {
            return Ok(());
        }
        Err(bad_input(
            format!("there is no {}", self.file().display()),
            "run `cozybake init`, or name a cluster file with `-c FILE`",
        ))
    }

    fn read(&self, uses_lock: bool, secrets: SecretsFor) -> Result<Project> {
        self.require_file()?;
        Ok(Project::read(
            self.file(),
            uses_lock,
            secrets,
            &self.profiles,
        )?)
    }

    fn read_aloud(&self, uses_lock: bool) -> Result<Project> {
        let project = self.read(uses_lock, &|_| self.read_secrets())?;
        say!("{}", project.warnings);
        Ok(project)
    }

    pub fn project_or_one_machine(&self, flags: &Flags) -> Result<Project> {
        let project = if self.has_file() {
            let project = self.project()?;
            flags.agree_with(&project, self)?;
            project
        } else {
            let project = self.one_machine(flags)?;
            say!("{}", project.warnings);
            project
        };
        flags
            .ssh_keys
            .iter()
            .for_each(|given| project.sources.add(Path::new(given)));
        Ok(project)
    }

    /// The same, with secrets that are made up. It leaves the warnings to the caller.
    pub fn project_to_try(&self, flags: &Flags) -> Result<Project> {
        if !self.has_file() {
            return self.one_machine(flags);
        }
        let project = self.project_to_check(true)?;
        flags.agree_with(&project, self)?;
        Ok(project)
    }

    fn one_machine(&self, flags: &Flags) -> Result<Project> {
        if self.secrets.is_some() {
            self.require_file()?;
        }
        if flags.distro.is_none() && self.profiles.is_empty() {
            return Err(bad_input(
                "there is no cluster file and no `--distro`",
                "add one such as `--distro rocky10`, or run `cozybake init`",
            ));
        }
        let settings = yaml::to_string(&flags.settings(self)?);
        Ok(Project::parse(&settings, &self.profiles)?)
    }
}

/// For the one-line form, which is a start and not a whole site.
pub fn say_what_is_left(cluster: &Cluster) {
    if cluster.file.is_some() {
        return;
    }
    say_line!("This is one server that installs Cozystack by itself. Left to set up:");
    if cluster.config.ssh_authorized_keys.is_empty() {
        say_line!("  - a way in: give an SSH key at launch, or add `--ssh-key`");
    }
    if cluster.config.cozystack.root_host.is_none() {
        say_line!("  - a domain: add `--root-host`, or services are published under example.org");
    }
    if !cluster.config.cozystack.ingress {
        say_line!("  - the dashboard: add `--ingress`, with `--root-host`");
    }
    say_line!("  - storage and more machines: start with `cozybake init`");
    let kubeconfig = engine::of(&cluster.config).facts().kubeconfig;
    say_line!(
        "On the machine, `cozybake-node status` shows progress, and {kubeconfig} is the kubeconfig."
    );
}
