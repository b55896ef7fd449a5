//! What one machine gets: the second initrd, and the seed that its job then fetches.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde_json::json;

use super::initrd::{self, Entry};
use super::{FOLDER, Image, network};
use crate::base::assets;
use crate::cluster::Machine;
use crate::deliver::installer::{self, Answers, Delivery, InstallationId};
use crate::network::Model;
use crate::pipeline::{self, Project, Route};

/// The second initrd's name.
pub const OVERLAY: &str = "job.initrd";

const SCRIPTS: [(&str, &str); 6] = [
    ("init", "init"),
    ("cozybake/lib.sh", "lib.sh"),
    ("cozybake/network.sh", "network.sh"),
    ("cozybake/lease", "lease.sh"),
    ("cozybake/write.sh", "write.sh"),
    ("cozybake/settle.sh", "settle.sh"),
];

/// The second initrd, with a script to run and the network that `connect` tries first.
pub fn overlay(job: String, declared: Option<&Model>) -> Result<Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut add = |path: &str, text: String| files.insert(path.into(), Entry::File(text.into()));
    for (path, name) in SCRIPTS {
        let text = assets::text::<assets::Templates>(&format!("deploy/{name}"));
        add(path, text.context("a deploy script is not built in")?);
    }
    add("cozybake/job", job);
    if let Some(model) = declared {
        add("cozybake/declared-network", network::script(model));
    }
    initrd::pack(files)
}

pub struct Job<'a> {
    pub image: &'a Image,
    pub delivery: Delivery<'a>,
    /// The URLs of the boot tree and of the machine's folder in it, unless there is a medium.
    pub urls: Option<(&'a str, &'a str)>,
    /// The one installation that it may erase.
    pub replaces: Option<&'a InstallationId>,
}

impl Job<'_> {
    /// The second initrd, then the seed's files.
    pub fn files(&self, project: &Project, machine: &Machine) -> Result<Answers> {
        let rendered = pipeline::node_files(project, machine, Route::Medium)?;
        let seed = installer::seed(project, machine, &rendered);
        let mut context = installer::disk_context(project, machine, self.delivery, self.replaces)?;
        let profile = &machine.profile;
        context["kind"] = json!("deploy");
        context["job"] = json!({
            "urls": self.urls.map(|(tree, own)| json!({"tree": tree, "own": own})),
            "medium": super::medium::title(machine),
            "label": super::medium::LABEL,
            "folder": FOLDER,
            "image": self.image.layout,
            "seed": seed.iter().map(|(path, _)| path).collect::<Vec<_>>(),
            "distro": profile.title,
            "os_id": profile.os_id,
            "os_version": profile.os_version.as_deref().unwrap_or_default(),
        });
        let script = assets::template("deploy/install.sh.j2", context)?;
        let overlay = overlay(script, machine.static_network.as_ref())?;
        let mut files = vec![(OVERLAY, overlay)];
        files.extend(seed.into_iter().map(|((_, name), bytes)| (name, bytes)));
        Ok(Answers(files))
    }
}
