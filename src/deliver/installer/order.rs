//! Orders to erase an installed machine. Each names the installation that it replaces, so it is
//! spent once that is gone, however often it is given.

use std::collections::BTreeMap;
use std::str::FromStr;

use anyhow::Result;

use crate::base::findings::{Refusal, bad_input};
use crate::base::values::not_a;
use crate::cluster::{Cluster, Machine};

const WHERE_IDS_ARE: &str = "the installer prints the id when it finds a node on the disk";

checked!(
    /// What the guard calls the contents of a disk.
    InstallationId(String) = parse_id
);

fn parse_id(text: &str) -> Result<String, Refusal> {
    if text.len() == 12 && text.chars().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(text.to_ascii_lowercase());
    }
    Err(not_a("an installation's id", text, WHERE_IDS_ARE))
}

/// `NAME` or `NAME=ID`, as typed.
#[derive(Clone)]
pub struct Reinstall {
    node: String,
    id: Option<InstallationId>,
}

impl FromStr for Reinstall {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        let (node, id) = match text.split_once('=') {
            Some((node, id)) => (node, Some(id.parse()?)),
            None => (text, None),
        };
        Ok(Self {
            node: node.into(),
            id,
        })
    }
}

/// The machines that `--reinstall` names, each with what may be erased on it.
pub struct Orders<'a>(BTreeMap<&'a str, (&'a Machine, Option<InstallationId>)>);

impl<'a> Orders<'a> {
    pub fn new(cluster: &'a Cluster, typed: &[Reinstall]) -> Result<Self> {
        let mut orders = BTreeMap::new();
        for Reinstall { node, id } in typed {
            let machine = cluster.machine(Some(node))?;
            let earlier = orders.insert(machine.name.as_str(), (machine, id.clone()));
            if earlier.is_some_and(|(_, earlier)| earlier != *id) {
                let message = format!("there are two orders for `{}`", machine.name);
                return Err(bad_input(message, "give `--reinstall` once for each node"));
            }
        }
        Ok(Self(orders))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&'a Machine, Option<&InstallationId>)> {
        self.0.values().map(|(machine, id)| (*machine, id.as_ref()))
    }

    pub fn of(&self, machine: &Machine) -> Option<&InstallationId> {
        self.0.get(machine.name.as_str())?.1.as_ref()
    }

    /// An export or a medium always offers its installer, so a name alone would do nothing.
    pub fn require_ids(&self) -> Result<()> {
        let Some((machine, _)) = self.iter().find(|(_, id)| id.is_none()) else {
            return Ok(());
        };
        Err(bad_input(
            "an order must name the installation that it erases",
            format!("write `--reinstall {}=ID`; {WHERE_IDS_ARE}", machine.name),
        ))
    }
}
