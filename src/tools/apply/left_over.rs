//! What cozybake once made or turned on, and the cluster file no longer has.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use serde_json::json;

use super::client::{self, Client, managers};
use super::compare::{Difference, compare};
use super::history::History;
use super::wanted::{Share, Wanted};
use crate::features::platform::services::TENANT_SERVICES;

/// Where the first server's own objects are. It keeps no list of them.
const COLLECTIONS: [(&str, &str); 8] = [
    ("StorageClass", "storage.k8s.io/v1/storageclasses"),
    (
        "LinstorSatelliteConfiguration",
        "piraeus.io/v1/linstorsatelliteconfigurations",
    ),
    ("IPAddressPool", "metallb.io/v1beta1/ipaddresspools"),
    ("L2Advertisement", "metallb.io/v1beta1/l2advertisements"),
    ("BGPAdvertisement", "metallb.io/v1beta1/bgpadvertisements"),
    ("BGPPeer", "metallb.io/v1beta2/bgppeers"),
    ("DaemonSet", "apps/v1/namespaces/kube-system/daemonsets"),
    ("Package", "cozystack.io/v1alpha1/packages"),
];
const ROOT_TENANT: &str = "/apis/apps.cozystack.io/v1alpha1/namespaces/tenant-root/tenants/root";

/// Also forgets the objects that are gone, so that one which returns to the file counts as new.
pub fn find(client: &Client, history: &mut History, wanted: &[Wanted]) -> Result<Vec<String>> {
    let titles: HashSet<_> = wanted.iter().map(|wanted| &wanted.title).collect();
    let mut found = BTreeSet::new();
    for (title, asked) in history.asked.clone() {
        if titles.contains(&title) {
            continue;
        }
        if asked.is_whole && client.get(&asked.path)?.is_some() {
            found.insert(title);
        } else {
            history.asked.remove(&title);
        }
    }
    for (kind, collection) in COLLECTIONS {
        for mut object in client.list(&format!("/apis/{collection}"))? {
            object["kind"] = kind.into();
            let title = client::title(&object);
            let is_ours = managers(&object).any(|entry| history.is_ours(&object, entry));
            if titles.contains(&title) || !is_ours {
                continue;
            }
            if kind == "Package" {
                found.extend(patches_of(client, history, client::name(&object))?);
            } else {
                found.insert(title);
            }
        }
    }
    found.extend(services(client, wanted)?);
    Ok(Vec::from_iter(found))
}

fn patches_of(client: &Client, history: &History, package: &str) -> Result<Vec<String>> {
    let metadata = json!({"name": package});
    let bare =
        json!({"apiVersion": "cozystack.io/v1alpha1", "kind": "Package", "metadata": metadata});
    let bare = Wanted::new(bare, Share::Keys, "");
    let Difference::Present(present) = compare(client, history, &bare)? else {
        return Ok(Vec::new());
    };
    let fields = present.left_over.iter();
    Ok(fields
        .map(|field| format!("{}:{field}", bare.title))
        .collect())
}

fn services(client: &Client, wanted: &[Wanted]) -> Result<Vec<String>> {
    let Some(tenant) = client.get(ROOT_TENANT)? else {
        return Ok(Vec::new());
    };
    let title = client::title(&tenant);
    let wanted = wanted.iter().find(|wanted| wanted.title == title);
    let mut found = Vec::new();
    for service in TENANT_SERVICES {
        let is_named = wanted.is_some_and(|wanted| !wanted.object["spec"][service].is_null());
        if tenant["spec"][service] == true && !is_named {
            found.push(format!("{title}:spec.{service}"));
        }
    }
    Ok(found)
}
