//! Which machines are installed, and the orders to install one again. Each machine guards its own
//! disk; this spares it a trip through the installer, and keeps its secrets off the network. The
//! file is read anew for each decision.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Mac;
use crate::cluster::Machine;
use crate::deliver::installer::InstallationId;

const FORMAT: u64 = 2;

/// Names and MACs are kept apart, so that a machine is known under a new name, or with a new
/// network card.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    version: u64,
    nodes: BTreeMap<String, Record>,
    installed_macs: BTreeSet<Mac>,
}

/// Format 1 has only the first two fields.
#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Record {
    installed: bool,
    /// How many runs of the installer have ended. Each has URLs of its own.
    installations: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    holds: Option<Holding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    order: Option<InstallationId>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    spent_orders: BTreeSet<InstallationId>,
}

/// What a machine last reported to be on its disk.
#[derive(Clone, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Holding {
    Node(InstallationId),
    Unknown(InstallationId),
}

impl Holding {
    pub fn id(&self) -> &InstallationId {
        let (Self::Node(id) | Self::Unknown(id)) = self;
        id
    }
}

impl State {
    fn record(&self, machine: &Machine) -> Option<&Record> {
        self.nodes.get(machine.name.as_str())
    }

    fn record_mut(&mut self, machine: &Machine) -> &mut Record {
        self.nodes.entry(machine.name.to_string()).or_default()
    }

    pub fn is_installed(&self, machine: &Machine) -> bool {
        self.record(machine).is_some_and(|record| record.installed)
            || machine
                .mac
                .as_ref()
                .is_some_and(|mac| self.installed_macs.contains(mac))
    }

    pub fn has_installed(&self, mac: &Mac) -> bool {
        self.installed_macs.contains(mac)
    }

    /// The number of the installation that comes next or, on an installed machine, of the last one.
    pub fn installation(&self, machine: &Machine) -> u32 {
        self.record(machine).map_or(1, |record| {
            record
                .installations
                .saturating_add(u32::from(!record.installed))
        })
    }

    pub fn holding(&self, machine: &Machine) -> Option<&Holding> {
        self.record(machine)?.holds.as_ref()
    }

    pub fn order(&self, machine: &Machine) -> Option<&InstallationId> {
        self.record(machine)?.order.as_ref()
    }

    pub fn is_spent(&self, machine: &Machine, order: &InstallationId) -> bool {
        self.record(machine)
            .is_some_and(|record| record.spent_orders.contains(order))
    }

    /// The installer has ended, with or without writing.
    pub fn set_holding(&mut self, machine: &Machine, holding: Holding) {
        // The order came after the installer had fetched its answers.
        if self.order(machine) == Some(holding.id()) {
            return;
        }
        let installations = self.installation(machine);
        let record = self.record_mut(machine);
        record.installed = true;
        record.installations = installations;
        record.spent_orders.extend(record.order.take());
        // A disk can come back from a backup.
        record.spent_orders.remove(holding.id());
        record.holds = Some(holding);
        self.installed_macs.extend(machine.mac.clone());
    }

    pub fn set_waiting(&mut self, machine: &Machine, order: Option<&InstallationId>) {
        let record = self.record_mut(machine);
        record.installed = false;
        record.order = order.cloned();
        self.installed_macs
            .retain(|mac| Some(mac) != machine.mac.as_ref());
    }
}

pub struct Store(PathBuf);

impl Store {
    /// Starts an empty one if there is none.
    pub fn open(path: PathBuf) -> Result<Self> {
        let store = Self(path);
        let _lock = store.lock()?;
        if store.0.symlink_metadata().is_err() {
            store.write(&State {
                version: FORMAT,
                nodes: BTreeMap::new(),
                installed_macs: BTreeSet::new(),
            })?;
        }
        store.read()?;
        Ok(store)
    }

    pub fn read(&self) -> Result<State> {
        let bytes = fs::read(&self.0).with_context(|| format!("reading {}", self.0.display()))?;
        parse(
            &self.0,
            bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes),
        )
    }

    /// One at a time, among all processes. The change is on the disk when this returns.
    pub fn change<T>(&self, edit: impl FnOnce(&mut State) -> T) -> Result<T> {
        let _lock = self.lock()?;
        let mut state = self.read()?;
        let result = edit(&mut state);
        state.version = FORMAT;
        self.write(&state)?;
        Ok(result)
    }

    /// Of the folder, since the file is replaced.
    fn lock(&self) -> Result<File> {
        let folder = File::open(output::folder_of(&self.0))
            .and_then(|folder| folder.lock().map(|()| folder));
        folder.with_context(|| format!("locking {}", self.0.display()))
    }

    fn write(&self, state: &State) -> Result<()> {
        let text = serde_json::to_string_pretty(state)? + "\n";
        output::store(&self.0, text.as_bytes())
    }
}

fn parse(path: &Path, bytes: &[u8]) -> Result<State> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    let damaged = |error| {
        let hint = "remove it and start `serve` again: installed machines keep their disks, and report that";
        bad_input(format!("{} is damaged: {error}", path.display()), hint)
    };
    if serde_json::from_slice::<Head>(bytes)
        .map_err(damaged)?
        .version
        > FORMAT
    {
        return Err(bad_input(
            format!("a newer cozybake wrote {}", path.display()),
            "upgrade cozybake",
        ));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}
