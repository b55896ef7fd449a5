//! Which machines are installed. The file is all that stands between a network boot and an erased
//! disk, so it is read anew for each decision, and anything wrong with it is an error and never an
//! empty state.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::findings::bad_input;
use crate::base::output;
use crate::base::values::Mac;
use crate::cluster::Machine;

const FORMAT: u64 = 1;

/// Names and MACs are kept apart, so that neither a new name nor a new network card makes a machine
/// look blank.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct State {
    version: u64,
    nodes: BTreeMap<String, Record>,
    installed_macs: BTreeSet<Mac>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Record {
    installed: bool,
    /// How many have finished. Each has URLs of its own.
    installations: u32,
}

impl State {
    fn record(&self, machine: &Machine) -> Record {
        self.nodes
            .get(machine.name.as_str())
            .copied()
            .unwrap_or_default()
    }

    pub fn is_installed(&self, machine: &Machine) -> bool {
        self.record(machine).installed
            || machine
                .mac
                .as_ref()
                .is_some_and(|mac| self.installed_macs.contains(mac))
    }

    /// The number of the installation that comes next or, on an installed machine, of the last one.
    pub fn installation(&self, machine: &Machine) -> u32 {
        let Record {
            installed,
            installations,
        } = self.record(machine);
        installations.saturating_add(u32::from(!installed))
    }

    pub fn set_installed(&mut self, machine: &Machine) {
        let record = Record {
            installed: true,
            installations: self.installation(machine),
        };
        self.nodes.insert(machine.name.to_string(), record);
        self.installed_macs.extend(machine.mac.clone());
    }

    pub fn set_waiting(&mut self, machine: &Machine) {
        self.nodes
            .entry(machine.name.to_string())
            .and_modify(|record| record.installed = false);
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
        let hint = "restore it from a backup: without it, every machine that boots from the network is erased";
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
