//! The packages that are enabled and disabled, against those that Cozystack has. It ignores a name
//! that it does not know, and lets a package wait for ever for one that is missing.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::values::final_package_values;
use crate::base::findings::Refusal;
use crate::base::yaml::Report;
use crate::catalog::cozystack::{Graph, Package, Switch};
use crate::cluster::Cluster;
use crate::config::cozystack::PackageName;

const ENABLED: &str = "enabledPackages";
const DISABLED: &str = "disabledPackages";
/// Without these there is no network or no root tenant.
const ESSENTIAL: [&str; 3] = ["networking", "cozystack-engine", "cozystack-basics"];
const MAX_NAMED: usize = 8;

fn full(name: &str) -> String {
    format!("cozystack.{name}")
}

fn is_listed(values: &Value, list: &str, name: &str) -> bool {
    let names = values["bundles"][list].as_array();
    names.is_some_and(|names| names.contains(&full(name).into()))
}

pub(super) fn is_disabled(cluster: &Cluster, name: &str) -> bool {
    is_listed(&final_package_values(cluster), DISABLED, name)
}

/// The full names that the user has listed, each with its place in the cluster file.
fn written(
    cluster: &Cluster,
    (setting, own): (&str, &[PackageName]),
    list: &str,
) -> BTreeMap<String, String> {
    let mut places = BTreeMap::new();
    for (index, name) in own.iter().enumerate() {
        places.insert(name.to_string(), format!("cozystack.{setting}.{index}"));
    }
    let bundles = cluster.config.cozystack.values.get("bundles");
    let passed = bundles.and_then(|bundles| bundles[list].as_array());
    for (index, name) in passed.into_iter().flatten().enumerate() {
        places.insert(
            name.as_str().unwrap_or_default().into(),
            format!("cozystack.values.bundles.{list}.{index}"),
        );
    }
    places
}

struct Selection {
    graph: Graph,
    /// Of the Platform Package.
    values: Value,
    enabled: BTreeMap<String, String>,
    disabled: BTreeMap<String, String>,
    /// What the cluster file cannot do without.
    needed: Vec<&'static str>,
}

/// By their short names.
pub(super) fn installed(cluster: &Cluster) -> BTreeSet<String> {
    let Some(selection) = Selection::of(cluster) else {
        return BTreeSet::new();
    };
    let names = selection.graph.packages.keys();
    let installed = names.filter(|name| selection.remedy_for_absence(name).is_none());
    installed.cloned().collect()
}

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let version = cluster.config.cozystack.version();
    if final_package_values(cluster).get("bundles").is_none() {
        return;
    }
    let Some(selection) = Selection::of(cluster) else {
        return;
    };
    selection.check_wishes(report);
    let last_known = selection.graph.last_version();
    let faults = [selection.idle_names(), selection.missing_dependencies()].concat();
    for (at, Refusal { message, hint }) in faults {
        if version.0 <= last_known {
            report.error(at, message, hint);
        } else {
            let message = format!("{message}, if Cozystack {version} is like {last_known}");
            report.warn(at, message, hint);
        }
    }
}

fn needed_by_settings(cluster: &Cluster) -> Vec<&'static str> {
    let mut needed = ESSENTIAL.to_vec();
    if cluster.config.load_balancer.is_some() {
        needed.push("metallb");
    }
    if cluster
        .machines
        .iter()
        .any(|machine| machine.pool.is_some())
    {
        needed.push("linstor");
    }
    if cluster.config.proxy.is_some() {
        needed.push("cert-manager");
    }
    needed
}

/// Where it is in the Package's values, whether it is on by default, and how to turn it on.
fn switch_facts(switch: Switch) -> (&'static str, bool, &'static str) {
    match switch {
        Switch::Iaas => ("/bundles/iaas/enabled", true, "bundles.iaas"),
        Switch::Paas => ("/bundles/paas/enabled", true, "bundles.paas"),
        Switch::Naas => ("/bundles/naas/enabled", true, "bundles.naas"),
        Switch::Oidc => ("/authentication/oidc/enabled", false, "oidc"),
        Switch::ProxyProtocol => (
            "/publishing/proxyProtocol",
            false,
            "values.publishing.proxyProtocol",
        ),
    }
}

impl Selection {
    fn of(cluster: &Cluster) -> Option<Self> {
        let settings = &cluster.config.cozystack;
        Some(Self {
            graph: Graph::nearest(&settings.version())?,
            values: final_package_values(cluster),
            enabled: written(
                cluster,
                ("enable_packages", &settings.enable_packages),
                ENABLED,
            ),
            disabled: written(
                cluster,
                ("disable_packages", &settings.disable_packages),
                DISABLED,
            ),
            needed: needed_by_settings(cluster),
        })
    }

    fn is_on(&self, switch: Switch) -> bool {
        let (path, default, _) = switch_facts(switch);
        let value = self.values.pointer(path).and_then(Value::as_bool);
        value.unwrap_or(default)
    }

    /// What it would take to install the package, unless it is installed.
    fn remedy_for_absence(&self, name: &str) -> Option<String> {
        let package = self.graph.packages.get(name)?;
        if let Some(off) = package.when.iter().find(|switch| !self.is_on(**switch)) {
            return Some(format!("turn on `cozystack.{}`", switch_facts(*off).2));
        }
        if is_listed(&self.values, DISABLED, name) {
            return Some(format!("keep `{name}`"));
        }
        match &package.enabled_by {
            Some(key) if !is_listed(&self.values, ENABLED, key) => {
                Some(format!("add `{key}` to `cozystack.enable_packages`"))
            }
            _ => None,
        }
    }

    fn depends_on(&self, package: &Package, name: &str) -> bool {
        let is_in = |names: &[String]| names.iter().any(|other| other == name);
        is_in(&package.needs) || self.is_on(Switch::Oidc) && is_in(&package.needs_with_oidc)
    }

    /// The installed packages that depend on this one, however indirectly.
    fn dependants<'a>(&'a self, name: &'a str) -> BTreeSet<&'a str> {
        let (mut found, mut unvisited) = (BTreeSet::new(), vec![name]);
        while let Some(next) = unvisited.pop() {
            for (other, package) in &self.graph.packages {
                if self.depends_on(package, next)
                    && self.remedy_for_absence(other).is_none()
                    && found.insert(other.as_str())
                {
                    unvisited.push(other);
                }
            }
        }
        found
    }

    /// These clash in any version.
    fn check_wishes(&self, report: &mut Report) {
        let nfs = ["nfs-driver"]
            .into_iter()
            .filter(|name| is_listed(&self.values, ENABLED, name));
        let asked_for = self.needed.iter().copied().chain(nfs).map(full);
        for name in asked_for.chain(self.enabled.keys().cloned()) {
            let Some(at) = self.disabled.get(&name) else {
                continue;
            };
            if ESSENTIAL.map(full).contains(&name) {
                report.error(at, format!("the platform needs `{name}`"), "keep it");
            } else {
                let message = format!("another setting asks for `{name}`");
                report.error(at, message, "remove one of the two");
            }
        }
    }

    /// Those that Cozystack would ignore.
    fn idle_names(&self) -> Vec<(String, Refusal)> {
        let known: Vec<_> = self.graph.packages.keys().map(|name| full(name)).collect();
        let known: Vec<_> = known.iter().map(String::as_str).collect();
        let mut faults = Vec::new();
        for (name, at) in self.enabled.iter().chain(&self.disabled) {
            if !known.contains(&name.as_str()) {
                faults.push((at.clone(), Refusal::unknown("package", name, &known)));
            }
        }
        for name in self.graph.packages.keys() {
            if let Some(at) = self.enabled.get(&full(name))
                && !self.disabled.contains_key(&full(name))
                && let Some(remedy) = self.remedy_for_absence(name)
            {
                let message = format!("`{name}` would not be installed");
                // Then cozybake has disabled it, for lack of buckets.
                let hint = if is_listed(&self.values, DISABLED, name) {
                    "turn on `cozystack.bundles.iaas`, as it needs this bundle".into()
                } else {
                    remedy
                };
                faults.push((at.clone(), Refusal::new(message, hint)));
            }
        }
        faults
    }

    fn missing_dependencies(&self) -> Vec<(String, Refusal)> {
        let mut faults = Vec::new();
        for name in self.graph.packages.keys() {
            let Some(mut hint) = self.remedy_for_absence(name) else {
                continue;
            };
            let stuck = Vec::from_iter(self.dependants(name));
            if stuck.is_empty() {
                continue;
            }
            if !stuck.iter().any(|name| self.needed.contains(name)) {
                hint += ", or leave those out too";
            }
            let mut names = stuck[..stuck.len().min(MAX_NAMED)].join(", ");
            if stuck.len() > MAX_NAMED {
                names += &format!(" and {} more", stuck.len() - MAX_NAMED);
            }
            let enabling = || stuck.iter().find_map(|name| self.enabled.get(&full(name)));
            let at = self.disabled.get(&full(name)).or_else(enabling);
            faults.push((
                at.map_or("cozystack".into(), String::clone),
                Refusal::new(
                    format!("without `{name}`, {names} would wait for ever"),
                    hint,
                ),
            ));
        }
        faults
    }
}
