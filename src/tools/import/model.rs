//! Hosts, groups and variables, as Ansible holds them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use serde_json::Value as Json;

use super::ranges;
use crate::base::findings::{Findings, Place, Refusal, unless_secret};

/// Counting a host once for each group that lists it.
const MAX_MENTIONS: usize = 200_000;
const MAX_DEPTH: usize = 64;
pub const ALL: usize = 0;

pub struct Var {
    pub value: Json,
    pub place: Place,
}

pub type Vars = BTreeMap<String, Var>;

/// What is set for a host or a group, weakest first.
#[derive(Default)]
pub struct Layers {
    pub inline: Vec<Rc<Vars>>,
    /// From `group_vars` or `host_vars`.
    pub files: Vec<Rc<Vars>>,
}

pub struct Host {
    pub name: String,
    pub place: Place,
    /// Those that list it themselves.
    pub groups: Vec<usize>,
    pub vars: Layers,
}

#[derive(Default)]
pub struct Group {
    pub name: String,
    pub vars: Layers,
    hosts: Vec<usize>,
    children: Vec<usize>,
    parents: Vec<usize>,
    depth: usize,
}

#[derive(Default)]
pub struct Inventory {
    pub hosts: Vec<Host>,
    pub groups: Vec<Group>,
    host_numbers: HashMap<String, usize>,
    group_numbers: HashMap<String, usize>,
    mentions: usize,
}

pub fn refuse(
    place: &Place,
    message: impl std::fmt::Display,
    hint: impl std::fmt::Display,
) -> Findings {
    let mut findings = Findings::default();
    findings.error(Some(place.clone()), Refusal::new(message, hint));
    findings
}

impl Inventory {
    pub fn new() -> Self {
        let mut inventory = Self::default();
        inventory.group("all");
        inventory
    }

    /// Makes it if it is new.
    pub fn group(&mut self, name: &str) -> usize {
        *self.group_numbers.entry(name.into()).or_insert_with(|| {
            self.groups.push(Group {
                name: name.into(),
                ..Group::default()
            });
            self.groups.len() - 1
        })
    }

    pub fn add_child(&mut self, parent: usize, child: usize) {
        self.groups[parent].children.push(child);
        self.groups[child].parents.push(parent);
    }

    pub fn add_hosts(
        &mut self,
        group: usize,
        pattern: &str,
        vars: Vars,
        place: &Place,
    ) -> Result<(), Findings> {
        let names = ranges::expand(pattern, MAX_MENTIONS - self.mentions).map_err(|why| {
            refuse(
                place,
                format!("{}: {}", unless_secret(pattern), why.message),
                why.hint,
            )
        })?;
        self.mentions += names.len();
        let vars = if vars.is_empty() {
            None
        } else {
            Some(Rc::new(vars))
        };
        for name in names {
            let number = *self.host_numbers.entry(name).or_insert_with_key(|name| {
                let vars = Layers::default();
                self.hosts.push(Host {
                    name: name.clone(),
                    place: place.clone(),
                    groups: Vec::new(),
                    vars,
                });
                self.hosts.len() - 1
            });
            self.hosts[number].vars.inline.extend(vars.clone());
            self.hosts[number].groups.push(group);
            self.groups[group].hosts.push(number);
        }
        Ok(())
    }

    /// As a playbook does with `group_by`: the hosts of `sources` also become those of `name`.
    pub fn gather(&mut self, name: &str, sources: &[&str]) {
        let sources: Vec<_> = sources
            .iter()
            .filter_map(|source| self.group_numbers.get(*source).copied())
            .collect();
        for host in self.members(&sources) {
            let group = self.group(name);
            self.hosts[host].groups.push(group);
            self.groups[group].hosts.push(host);
        }
    }

    /// Finds each group's depth, and which hosts are `ungrouped`.
    pub fn finish(&mut self) -> Result<(), Findings> {
        let ungrouped = self.group("ungrouped");
        self.groups[ungrouped].hosts.clear();
        for (number, host) in self.hosts.iter_mut().enumerate() {
            host.groups
                .retain(|&group| group != ALL && group != ungrouped);
            if host.groups.is_empty() {
                host.groups.push(ungrouped);
                self.groups[ungrouped].hosts.push(number);
            }
        }
        let mut level: HashSet<_> = (ALL + 1..self.groups.len()).collect();
        for depth in 1..=MAX_DEPTH {
            level
                .iter()
                .for_each(|&group| self.groups[group].depth = depth);
            level = level
                .iter()
                .flat_map(|&group| &self.groups[group].children)
                .copied()
                .collect();
        }
        match level.into_iter().min() {
            None => Ok(()),
            Some(group) => Err(Refusal::new(
                format!(
                    "the group {} is inside itself, or over {MAX_DEPTH} levels deep",
                    unless_secret(&self.groups[group].name)
                ),
                "look at the `children` of the groups that hold it",
            )
            .into()),
        }
    }

    /// These groups and all that `next` leads to, nearest first.
    fn walk(&self, from: &[usize], next: impl Fn(&Group) -> &[usize]) -> Vec<usize> {
        let mut seen = HashSet::new();
        let mut found: Vec<_> = from
            .iter()
            .copied()
            .filter(|group| seen.insert(*group))
            .collect();
        let mut done = 0;
        while let Some(&group) = found.get(done) {
            found.extend(
                next(&self.groups[group])
                    .iter()
                    .filter(|group| seen.insert(**group)),
            );
            done += 1;
        }
        found
    }

    /// In Ansible's order, which decides who the first server is.
    pub fn members(&self, groups: &[usize]) -> Vec<usize> {
        if groups.contains(&ALL) {
            return (0..self.hosts.len()).collect();
        }
        let mut seen = HashSet::new();
        let within = self.walk(groups, |group| &group.children).into_iter();
        within
            .flat_map(|group| &self.groups[group].hosts)
            .copied()
            .filter(|host| seen.insert(*host))
            .collect()
    }

    /// What a host of these groups inherits, weakest first.
    pub fn inherited(&self, groups: &[usize]) -> Vec<&Vars> {
        let above = self.walk(&[groups, &[ALL]].concat(), |group| &group.parents);
        let mut above: Vec<_> = above.into_iter().map(|group| &self.groups[group]).collect();
        above.sort_by_key(|group| (group.depth, group.priority(), &group.name));
        let inline = above.iter().flat_map(|group| &group.vars.inline);
        inline
            .chain(above.iter().flat_map(|group| &group.vars.files))
            .map(|vars| &**vars)
            .collect()
    }

    /// Each once, however many hosts share it.
    pub fn layers(&self) -> impl Iterator<Item = &Vars> {
        let layers = self
            .groups
            .iter()
            .map(|group| &group.vars)
            .chain(self.hosts.iter().map(|host| &host.vars));
        let mut seen = HashSet::new();
        layers
            .flat_map(Layers::iter)
            .filter(move |vars| seen.insert(std::ptr::from_ref(*vars)))
    }
}

impl Layers {
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Vars> {
        self.inline.iter().chain(&self.files).map(|vars| &**vars)
    }
}

impl Group {
    fn priority(&self) -> i64 {
        let given = self
            .vars
            .inline
            .iter()
            .rev()
            .find_map(|vars| vars.get("ansible_group_priority"));
        given.and_then(|var| var.value.as_i64()).unwrap_or(1)
    }
}
