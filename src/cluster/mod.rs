//! The cluster file, resolved into machines and checked by the rules that no feature owns.

mod addresses;
pub mod capacity;
mod disks;
mod join;
mod layout;
pub mod logins;
mod machine;
pub mod newcomer;
mod ports;
mod reservations;
mod rules;
pub mod sources;
mod static_network;
pub mod urls;
mod vip;

use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::findings::{Findings, Refusal};
use crate::base::values::{Address, Cidr};
use crate::base::yaml::{Document, Report};
use crate::catalog::profile::{Profile, Profiles};
use crate::catalog::provider::Limit;
use crate::config::companions::Companion;
use crate::config::secrets::Secrets;
use crate::config::{Config, Role, lock};
use sources::Sources;

pub use machine::Machine;

pub const MAX_MACHINES: usize = 20_000;

/// Gives a cluster file its secrets, once its settings are known.
pub type SecretsFor<'a> = &'a dyn Fn(&Config) -> Result<Secrets, Findings>;

pub struct Cluster {
    /// Its nodes and groups have moved to `machines`.
    pub config: Config,
    /// Nodes in the file's order, then groups.
    pub machines: Vec<Machine>,
    servers: Vec<usize>,
    /// That of the cluster's `distro`, even if every machine names another.
    pub default_profile: Option<Arc<Profile>>,
    /// As given, or else as derived from the servers.
    pub node_cidrs: Vec<Cidr>,
    /// Absent in the one-line form, where the engine makes its own.
    pub secrets: Option<Secrets>,
    /// The cluster file, if there is one.
    pub file: Option<PathBuf>,

    pub sources: Sources,
    pub document: Arc<Document>,
}

/// A cluster comes with its findings, errors included, so that the features can add theirs to one
/// list.
impl Cluster {
    /// Without the lock only in order to write a new one.
    pub fn read(
        file: &Path,
        uses_lock: bool,
        secrets: SecretsFor,
        own_profiles: &[PathBuf],
    ) -> Result<(Self, Findings), Findings> {
        let document = Document::read(file)?;
        Self::resolve(document, Some(file), uses_lock, Some(secrets), own_profiles)
    }

    /// From text that is in no file, and so has no secrets.
    pub fn parse(text: &str, own_profiles: &[PathBuf]) -> Result<(Self, Findings), Findings> {
        Self::resolve(
            Document::parse(None, text)?,
            None,
            false,
            None,
            own_profiles,
        )
    }

    /// Another cluster from the same files, with a patch to its settings and other secrets.
    pub fn variant(
        &self,
        patch: &serde_json::Value,
        secrets: SecretsFor,
        own_profiles: &[PathBuf],
    ) -> Result<(Self, Findings), Findings> {
        let (document, file) = (self.document.patched(patch), self.file.as_deref());
        Self::resolve(document, file, true, Some(secrets), own_profiles)
    }

    /// One that is known by its secrets alone, and so has no machines.
    pub fn of_secrets(secrets: Secrets) -> Result<Self, Findings> {
        let mut config = Config::default();
        (config.name, config.engine) = (secrets.cluster_name.clone(), secrets.engine);
        let sources = Sources::default();
        sources.add(&secrets.path);
        Ok(Self {
            config,
            machines: Vec::new(),
            servers: Vec::new(),
            default_profile: None,
            node_cidrs: Vec::new(),
            secrets: Some(secrets),
            file: None,
            sources,
            document: Arc::new(Document::parse(None, "")?),
        })
    }

    fn resolve(
        document: Document,
        file: Option<&Path>,
        uses_lock: bool,
        secrets: Option<SecretsFor>,
        own_profiles: &[PathBuf],
    ) -> Result<(Self, Findings), Findings> {
        let count = |key| document.root.get(key).map_or(0, |list| list.items().len());
        if count("nodes") + count("agent_groups") > MAX_MACHINES {
            let message = format!("there are more than {MAX_MACHINES} nodes");
            return Err(document.refuse(
                "nodes",
                message,
                "use `agent_groups`, where one entry serves any number of machines",
            ));
        }
        let document = Arc::new(document);
        let mut report = Report::new(&document);
        let profiles = report.include(Profiles::new(own_profiles));
        let (Some(mut config), Some(mut profiles)) = (
            document.decode_leniently::<Config>(&mut report.findings),
            profiles,
        ) else {
            return Err(report.findings);
        };
        let secrets = secrets.and_then(|secrets_for| report.include(secrets_for(&config)));
        if let Some(file) = file
            && uses_lock
        {
            lock::apply(file, &mut config, &mut report);
        }
        let (machines, default_profile) = machine::all(&mut config, &mut profiles, &mut report);
        let servers: Vec<_> = (0..machines.len())
            .filter(|&index| machines[index].role == Role::Server)
            .collect();
        let mut cluster = Self {
            node_cidrs: config.network.node_cidrs.clone(),
            file: file.map(Path::to_owned),

            sources: sources::known(file, own_profiles),
            document: document.clone(),

            config,
            machines,
            servers,
            default_profile,
            secrets,
        };
        if let (Some(file), Some(secrets)) = (file, &cluster.secrets)
            && !report.findings.has_errors()
        {
            secrets.check_cluster(file, &cluster.config, &mut report);
        }
        if let Some(secrets) = &cluster.secrets {
            cluster.sources.add(&secrets.path);
        }
        if cluster.node_cidrs.is_empty() {
            cluster.node_cidrs = cluster.server_networks();
        }

        for (index, model) in static_network::resolve(&cluster, &mut report) {
            cluster.machines[index].static_network = Some(model);
        }
        rules::check(&cluster, &mut report);
        Ok((cluster, report.findings))
    }

    fn server_networks(&self) -> Vec<Cidr> {
        let mut networks: Vec<_> = self
            .servers()
            .filter_map(|server| server.ip)
            .chain(
                self.config
                    .join
                    .iter()
                    .filter_map(|join| join.server.host().parse().ok()),
            )
            .map(|ip| ip.network())
            .collect();
        networks.sort();
        networks.dedup();
        networks
    }

    /// Whether it is in `node_cidrs`, or those are not known.
    fn may_be_a_nodes(&self, ip: Ipv4Addr) -> bool {
        self.node_cidrs.is_empty() || self.node_cidrs.iter().any(|range| range.contains(&ip))
    }

    pub fn name(&self) -> &str {
        self.config.name()
    }

    pub fn servers(&self) -> impl ExactSizeIterator<Item = &Machine> + Clone {
        self.servers.iter().map(|&index| &self.machines[index])
    }

    pub fn founder(&self) -> &Machine {
        self.servers()
            .next()
            .expect("a checked cluster has a server")
    }

    /// The one with the most in its file.
    pub fn first_machine(&self) -> &Machine {
        self.servers().next().unwrap_or(&self.machines[0])
    }

    /// The named machine, or the only one.
    pub fn machine(&self, name: Option<&str>) -> Result<&Machine, Findings> {
        let names = || {
            self.machines
                .iter()
                .map(|machine| machine.name.as_str())
                .collect::<Vec<_>>()
        };
        match (name, &self.machines[..]) {
            (None, [only]) => Ok(only),
            (None, _) => {
                let hint = format!(
                    "add `--node {}`, or `--all -o DIR`",
                    self.first_machine().name
                );
                Err(Refusal::new(
                    format!("the cluster has {} nodes and groups", self.machines.len()),
                    hint,
                )
                .into())
            }
            (Some(name), all) => {
                let found = all
                    .iter()
                    .find(|machine| machine.name.eq_ignore_ascii_case(name));
                found.ok_or_else(|| Refusal::unknown("node", name, &names()).into())
            }
        }
    }

    /// Where a setting such as `host.zfs` comes from, for a finding: the machine's entry, or else
    /// the top of the file.
    pub fn origin_of(&self, machine: &Machine, setting: &str) -> String {
        let own = format!("{}.{setting}", machine.at);
        if self.document.root.at(&own).is_some() {
            own
        } else {
            setting.to_owned()
        }
    }

    /// Paths in the cluster file start from its folder. Each counts as one of `sources`.
    pub fn path_of(&self, named: &Path) -> PathBuf {
        let path = self
            .file
            .as_ref()
            .and_then(|file| file.parent())
            .unwrap_or(Path::new(""))
            .join(named);
        self.sources.add(&path);
        path
    }

    pub fn companion(&self, companion: Companion) -> PathBuf {
        companion.path(self.file.as_deref().unwrap_or(Path::new("")))
    }

    pub fn limit(&self) -> Limit {
        self.config.provider.limit(
            self.config
                .ssh_authorized_keys
                .iter()
                .map(|key| key.len() + 1)
                .sum(),
        )
    }

    /// The API's address where it is not that of one server.
    pub fn shared_api_url(&self) -> Option<String> {
        let api = &self.config.api;
        api.endpoint
            .as_ref()
            .map(|endpoint| endpoint.url(api.port()))
            .or(api.vip.map(|vip| format!("https://{vip}:{}", api.port())))
    }

    /// `HOST:PORT` for a node that cannot choose among servers: that of `join`, else the shared one,
    /// else the first server's.
    pub fn one_address(&self, port: u16) -> Option<String> {
        let url = match &self.config.join {
            Some(join) => Some(join.server.url(port)),
            None => self.shared_api_url(),
        };
        match url {
            Some(url) => Some(url.replace("https://", "")),
            None => Some(format!("{}:{port}", self.servers().next()?.ip?)),
        }
    }

    /// The nodes' addresses on which the root ingress listens, as far as the file knows them.
    pub fn ingress_addresses(&self) -> Vec<Address> {
        let settings = &self.config.cozystack;
        let mut addresses = settings.external_ips.clone();
        if settings.ingress_on_servers {
            let own = self.servers().filter_map(|server| server.ip);
            addresses.extend(own.filter(|ip| !settings.external_ips.contains(ip)));
        }
        addresses
    }

    /// The distros in use, each once.
    pub fn profiles(&self) -> Vec<&Profile> {
        let mut profiles: Vec<_> = self
            .machines
            .iter()
            .map(|machine| &*machine.profile)
            .collect();
        profiles.sort_by_key(|profile| &profile.name);
        profiles.dedup_by_key(|profile| &profile.name);
        profiles
    }
}
