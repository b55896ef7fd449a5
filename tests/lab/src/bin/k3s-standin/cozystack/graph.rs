//! Which packages the Platform Package's values install, by the graph that was read from
//! Cozystack's source.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;

use crate::api::items;

const DATA: &str = include_str!("../../../../../../cozystack/1.6.1.yaml");

#[derive(Deserialize)]
pub struct Graph {
    packages: BTreeMap<String, Package>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    when: Vec<String>,
    enabled_by: Option<String>,
    needs: Vec<String>,
    needs_with_oidc: Vec<String>,
}

impl Graph {
    /// Names that no package has are ignored, as the chart ignores them.
    pub fn installed_by(values: &Value) -> Self {
        let is_on = |switch: &str| match switch {
            "oidc" => values["authentication"]["oidc"]["enabled"] == true,
            "proxy-protocol" => values["publishing"]["proxyProtocol"] == true,
            bundle => values["bundles"][bundle]["enabled"] != false,
        };
        let is_in = |list: &str, name: &str| {
            items(&values["bundles"][list]).contains(&format!("cozystack.{name}").into())
        };
        let mut graph: Self = serde_saphyr::from_str(DATA).expect("the graph");
        graph.packages.retain(|name, package| {
            if is_on("oidc") {
                package.needs.append(&mut package.needs_with_oidc);
            }
            let enabled_by = package.enabled_by.as_ref();
            package.when.iter().all(|switch| is_on(switch))
                && enabled_by.is_none_or(|key| is_in("enabledPackages", key))
                && !is_in("disabledPackages", name)
        });
        graph
    }

    /// Those that wait, however indirectly, for one that is not installed.
    pub fn stuck(&self) -> BTreeSet<&str> {
        let mut stuck = BTreeSet::from_iter(self.packages.keys().map(String::as_str));
        let can_start = |name: &str, stuck: &BTreeSet<&str>| {
            let mut needs = self.packages[name].needs.iter();
            needs.all(|need| self.packages.contains_key(need) && !stuck.contains(need.as_str()))
        };
        while let Some(name) = stuck.iter().copied().find(|name| can_start(name, &stuck)) {
            stuck.remove(name);
        }
        stuck
    }

    pub fn has(&self, name: &str) -> bool {
        self.packages.contains_key(name)
    }
}
