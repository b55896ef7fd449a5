//! One machine's settings, resolved once.

use std::ops::Deref;
use std::sync::Arc;

use crate::base::values::{Mac, Name};
use crate::base::yaml::{Document, Report};
use crate::catalog::profile::{Profile, Profiles, Zfs};
use crate::config::host::ZfsChoice;
use crate::config::storage::Backend;
use crate::config::{Config, Node, Role};
use crate::network;

/// A node or an agent group: whatever gets one file.
pub struct Machine {
    /// Already laid over the cluster's settings.
    pub(super) node: Node,
    pub role: Role,
    pub profile: Arc<Profile>,
    pub is_group: bool,
    /// The first server, which founds the cluster and installs Cozystack.
    pub is_founder: bool,
    /// Its dotted path in the cluster file, for findings.
    pub at: String,
    pub static_network: Option<network::Model>,
    /// What its `data_disks` become, if it has any.
    pub pool: Option<Backend>,
}

impl Deref for Machine {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.node
    }
}

impl Machine {
    /// Absent for a group, whose machines name themselves.
    pub fn host_name(&self) -> Option<&Name> {
        if self.is_group {
            None
        } else {
            Some(&self.name)
        }
    }

    /// Its `mac`, and those by which its network finds cards.
    pub fn all_macs(&self) -> impl Iterator<Item = &Mac> {
        let interfaces = self.static_network.iter().flat_map(|it| &it.interfaces);
        interfaces
            .filter_map(network::Interface::mac)
            .chain(&self.mac)
    }

    /// Whether the machine must wait for ZFS, and not merely try it.
    pub fn requires_zfs(&self) -> bool {
        self.pool == Some(Backend::Zfs) || self.host.zfs == Some(ZfsChoice::True)
    }

    /// How its distro gets ZFS, if the machine is to have it.
    pub fn zfs(&self) -> Option<&Zfs> {
        let zfs = self.profile.zfs.as_ref()?;
        let is_tried = zfs.auto && self.host.zfs != Some(ZfsChoice::False);
        if self.requires_zfs() || is_tried {
            Some(zfs)
        } else {
            None
        }
    }
}

/// Takes the nodes, then the groups, out of `config`. They come with the cluster's own profile.
pub(super) fn all(
    config: &mut Config,
    profiles: &mut Profiles,
    report: &mut Report,
) -> (Vec<Machine>, Option<Arc<Profile>>) {
    if config.nodes.is_empty() && config.join.is_none() {
        let lone =
            Document::parse(None, "{name: server-1, role: server}").and_then(|lone| lone.decode());
        config.nodes.push(lone.expect("this is a valid node"));
    }
    let default = default_profile(config, profiles, report);
    let nodes = std::mem::take(&mut config.nodes);
    let groups = std::mem::take(&mut config.agent_groups);

    let mut machines = Vec::new();
    for (key, list) in [("nodes", nodes), ("agent_groups", groups)] {
        let is_group = key == "agent_groups";
        for (index, node) in list.into_iter().enumerate() {
            let at = format!("{key}.{index}");
            let own = node
                .distro
                .as_ref()
                .and_then(|name| report.accept(format!("{at}.distro"), profiles.get(name)));
            // After an error, any profile lets the other checks go on.
            let fallback = || profiles.get("ubuntu2404").expect("this one is built in");
            machines.push(Machine {
                role: if is_group {
                    Role::Agent
                } else {
                    node.role.unwrap_or(Role::Agent)
                },
                profile: own.or(default.clone()).unwrap_or_else(fallback),
                is_group,
                is_founder: false,
                at,
                static_network: None,
                pool: if node.data_disks.is_empty() {
                    None
                } else {
                    Some(config.storage_backend())
                },
                node: node.over(config),
            });
        }
    }
    if let Some(first) = machines
        .iter_mut()
        .find(|machine| machine.role == Role::Server)
    {
        first.is_founder = true;
    }
    for name in profiles.unused() {
        let hint = format!("write `distro: {name}`, or leave out `--profile`");
        report.error(
            "distro",
            format!("no machine uses the profile `{name}`"),
            hint,
        );
    }
    (machines, default)
}

fn default_profile(
    config: &Config,
    profiles: &mut Profiles,
    report: &mut Report,
) -> Option<Arc<Profile>> {
    if let Some(name) = &config.distro {
        return report.accept("distro", profiles.get(name));
    }
    if config
        .nodes
        .iter()
        .chain(&config.agent_groups)
        .any(|node| node.distro.is_none())
    {
        report.error(
            "distro",
            "`distro` is missing",
            "add a line such as `distro: rocky10`",
        );
    }
    None
}
