//! Where a command gets its cluster from: the cluster file or, for one machine, flags.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use crate::base::findings::{Findings, Refusal, bad_input};
use crate::base::input;
use crate::base::values::{HostName, SshKey};
use crate::base::yaml::{self, Map};
use crate::catalog::profile::{self, Profiles};
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;
use crate::config::{self, engine::EngineName};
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
}

#[derive(clap::Args)]
pub struct Flags {
    /// What the machines run, such as rocky10 or ubuntu2404
    #[arg(long)]
    distro: Option<String>,
    /// What runs Kubernetes [default: k3s]
    #[arg(long, ignore_case = true)]
    engine: Option<EngineName>,
    /// Where they run [default: generic]
    #[arg(long, ignore_case = true)]
    provider: Option<Provider>,
    /// A public key, or a file of them
    #[arg(long = "ssh-key", value_name = "KEY|FILE", allow_hyphen_values = true)]
    ssh_keys: Vec<String>,
    /// The domain for the dashboard and tenants
    #[arg(long, value_name = "DOMAIN")]
    root_host: Option<HostName>,
}

impl Source {
    pub fn file(&self) -> &Path {
        self.config
            .as_deref()
            .unwrap_or(Path::new(config::FILE_NAME))
    }

    /// Also prints the warnings.
    pub fn project(&self) -> Result<Project> {
        self.read(true)
    }

    /// The same, as if there were no lock.
    pub fn unpinned_project(&self) -> Result<Project> {
        self.read(false)
    }

    pub fn has_file(&self) -> bool {
        self.config.is_some() || self.file().exists()
    }

    fn read(&self, uses_lock: bool) -> Result<Project> {
        if !self.file().exists() {
            return Err(bad_input(
                format!("there is no {}", self.file().display()),
                "run `cozybake init`, or name a cluster file with `-c FILE`",
            ));
        }
        let project = Project::read(self.file(), uses_lock, &self.profiles)?;
        say!("{}", project.warnings);
        Ok(project)
    }

    pub fn project_or_one_machine(&self, flags: &Flags) -> Result<Project> {
        let project = if self.has_file() {
            let project = self.project()?;
            flags.agree_with(&project, self)?;
            project
        } else {
            self.one_machine(flags)?
        };
        flags
            .ssh_keys
            .iter()
            .for_each(|given| project.sources.add(Path::new(given)));
        Ok(project)
    }

    fn one_machine(&self, flags: &Flags) -> Result<Project> {
        if flags.distro.is_none() && self.profiles.is_empty() {
            return Err(bad_input(
                "there is no cluster file and no `--distro`",
                "add one such as `--distro rocky10`, or run `cozybake init`",
            ));
        }
        let project = Project::parse(&yaml::to_string(&flags.settings(self)?), &self.profiles)?;
        say!("{}", project.warnings);
        Ok(project)
    }
}

impl Flags {
    /// As the top of a cluster file.
    pub fn settings(&self, source: &Source) -> Result<Map> {
        let distro = self.distro.clone().or(source
            .profiles
            .first()
            .map(|path| profile::name_of_file(path)));
        let distro = distro.ok_or_else(|| {
            bad_input(
                "`--distro` is missing",
                format!(
                    "add `--distro` with one of {}",
                    profile::built_in_names().join(", ")
                ),
            )
        })?;
        Ok(yaml::map(json!({
            "distro": Profiles::new(&source.profiles)?.get(&distro).map_err(Findings::from)?.name,
            "engine": self.engine,
            "provider": self.provider,
            "ssh_authorized_keys": self.keys()?,
            "cozystack": {"root_host": self.root_host},
        })))
    }

    fn keys(&self) -> Result<Vec<SshKey>, Findings> {
        let mut keys = Vec::new();
        for given in &self.ssh_keys {
            if given.contains(char::is_whitespace) && !Path::new(given).exists() {
                keys.push(given.parse()?);
                continue;
            }
            let text = input::read_text(Path::new(given))?;
            let lines = text.split(['\n', '\r']).map(str::trim).zip(1..);
            let lines: Vec<_> = lines.filter(|(line, _)| SshKey::is_meant(line)).collect();
            // An empty file is refused like any other text that is no key.
            for (line, number) in if lines.is_empty() {
                vec![("", 1)]
            } else {
                lines
            } {
                let placed = |why: Refusal| {
                    Refusal::new(format!("{given}:{number}: {}", why.message), why.hint)
                };
                keys.push(line.parse().map_err(placed)?);
            }
        }
        Ok(keys)
    }

    fn agree_with(&self, cluster: &Cluster, source: &Source) -> Result<()> {
        let config = &cluster.config;
        let distro = self
            .distro
            .as_ref()
            .map(|name| {
                Profiles::new(&source.profiles)?
                    .get(name)
                    .map_err(Findings::from)
            })
            .transpose()?;
        let contradictions = [
            (
                "--distro",
                "distro",
                distro.is_some_and(|distro| {
                    cluster
                        .profiles()
                        .iter()
                        .any(|used| used.name != distro.name)
                }),
            ),
            (
                "--engine",
                "engine",
                self.engine.is_some_and(|engine| engine != config.engine),
            ),
            (
                "--provider",
                "provider",
                self.provider
                    .is_some_and(|provider| provider != config.provider),
            ),
            (
                "--ssh-key",
                "ssh_authorized_keys",
                self.keys()?
                    .iter()
                    .any(|key| !config.ssh_authorized_keys.contains(key)),
            ),
            (
                "--root-host",
                "cozystack.root_host",
                self.root_host.is_some() && self.root_host != config.cozystack.root_host,
            ),
        ];
        let mut findings = Findings::default();
        for (flag, key, _) in contradictions
            .iter()
            .filter(|(_, _, contradicts)| *contradicts)
        {
            findings.extend(cluster.document.refuse(
                key,
                format!("`{flag}` contradicts the cluster file"),
                format!("drop the flag, or set `{key}` in the file"),
            ));
        }
        findings.into_result()?;
        Ok(())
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
    say_line!("  - storage, ingress and more machines: start with `cozybake init`");
    let kubeconfig = engine::of(&cluster.config).facts().kubeconfig;
    say_line!(
        "On the machine, `cozybake-node status` shows progress, and {kubeconfig} is the kubeconfig."
    );
}
