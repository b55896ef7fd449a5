//! The installer's Helm release. Upgrading it is left to Helm, and this gives the commands.

use std::io::Read;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::client::{Client, items, text};
use super::field::{self, Field};
use crate::base::shell::quote;
use crate::base::yaml::Report;
use crate::catalog::cozystack::Graph;
use crate::cluster::Cluster;
use crate::config::releases::Version;
use crate::features::platform::cozystack::{chart_arguments, release_name};

const KEEP: &str = "helm.sh/resource-policy=keep";
const LARGEST_RELEASE: u64 = 64 << 20;

pub struct Release {
    /// Not the file's: the default moved with Cozystack 1.4, and a release stays where it is.
    namespace: String,
    version: Version,
    values: Value,
}

impl Release {
    pub fn read(client: &Client, cluster: &Cluster) -> Result<Option<Self>> {
        let name = release_name(cluster);
        let selector = format!("owner=helm,status=deployed,name={name}");
        let query = [("labelSelector", selector.as_str())];
        let found: Option<Value> = client.server.get("/api/v1/secrets", &query)?;
        let found = found.unwrap_or_default();
        // A tenant may have a release of the same name.
        let namespaces = [
            cluster.config.cozystack.namespace(),
            "cozy-system",
            "kube-system",
        ];
        for namespace in namespaces {
            let mut secrets = items(&found["items"]).iter();
            if let Some(secret) = secrets.find(|found| found["metadata"]["namespace"] == namespace)
            {
                let release = Self::decode(namespace, text(&secret["data"]["release"]));
                return release
                    .map(Some)
                    .context("reading the installer's Helm release");
            }
        }
        Ok(None)
    }

    fn decode(namespace: &str, data: &str) -> Result<Self> {
        let packed = BASE64_STANDARD.decode(BASE64_STANDARD.decode(data)?)?;
        let json = flate2::read::GzDecoder::new(&packed[..]).take(LARGEST_RELEASE);
        let mut release: Value = serde_json::from_reader(std::io::BufReader::new(json))?;
        Ok(Self {
            namespace: namespace.into(),
            version: text(&release["chart"]["metadata"]["version"]).parse()?,
            values: release["config"].take(),
        })
    }

    /// Cozystack tests an upgrade only from the minor version before.
    pub fn check(&self, cluster: &Cluster, report: &mut Report) {
        let (running, wanted) = (&self.version, cluster.config.cozystack.version());
        let skips = if wanted.major == running.major {
            wanted.minor > running.minor + 1
        } else {
            wanted.major > running.major && wanted.minor > 0
        };
        if skips {
            let next = semver::Version::new(running.major, running.minor + 1, u64::MAX);
            let known = Graph::nearest(&next).map(|graph| graph.last_version());
            let step = known.filter(|known| (known.major, known.minor) == (next.major, next.minor));
            let step = step.map_or(format!("{}.{}", next.major, next.minor), |step| {
                step.to_string()
            });
            report.error(
                "cozystack.version",
                format!("the cluster runs Cozystack {running}, and {wanted} skips a minor version"),
                format!("upgrade to {step} first"),
            );
        }
    }

    /// Empty, if the release is as the file says.
    pub fn advice(&self, cluster: &Cluster, values: &Value) -> String {
        let (running, wanted) = (&self.version, cluster.config.cozystack.version());
        let mut advice = match running.cmp_precedence(&wanted) {
            std::cmp::Ordering::Greater => {
                return format!(
                    "The cluster runs Cozystack {running}, which cannot go back to {wanted}. Raise `cozystack.version`.\n"
                );
            }
            std::cmp::Ordering::Less => format!("To upgrade Cozystack from {running} to {wanted}"),
            _ if differing(values, &self.values).is_empty() => return String::new(),
            _ => format!(
                "To set the installer's {}",
                differing(values, &self.values).join(", ")
            ),
        };
        advice += ", run these once `apply` has nothing more to do:\n";
        for command in self.commands(cluster, values) {
            advice += &format!("  {command}\n");
        }
        let mut dropped = differing(&self.values, values);
        dropped.retain(|path| Field::at(path).get(values).is_none());
        if !dropped.is_empty() {
            advice += &format!(
                "They drop the release's {}. To keep a value, add it to `cozystack.installer_values`.\n",
                dropped.join(", ")
            );
        }
        advice
    }

    /// Without its values the chart looks for the API where Talos has it, and with the old chart's
    /// it keeps the old images.
    fn commands(&self, cluster: &Cluster, values: &Value) -> [String; 3] {
        let chart = Vec::from_iter(chart_arguments(cluster).iter().map(|word| quote(word)));
        let values = values.to_string().replace('\'', r"'\''");
        [
            format!("kubectl annotate --overwrite namespace cozy-system {KEEP}"),
            format!(
                "kubectl annotate --overwrite -n cozy-system configmap cozystack-version {KEEP}"
            ),
            format!(
                "printf %s '{values}' | helm upgrade {} {} -n {} --reset-values -f -",
                release_name(cluster),
                chart.join(" "),
                self.namespace
            ),
        ]
    }
}

/// The values of `one` that `other` does not have. `apply` sets the API's address without Helm.
fn differing(one: &Value, other: &Value) -> Vec<String> {
    let mut fields = field::leaves(one);
    fields.retain(|field| field.get(one) != field.get(other));
    let mut paths = Vec::from_iter(fields.iter().map(ToString::to_string));
    paths.retain(|path| !path.starts_with("cozystack.apiServer"));
    paths
}
