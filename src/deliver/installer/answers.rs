//! The files that each installer reads. All run the same two scripts: `disk` before they write, and
//! `finish` at the end.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{InstallationId, Installer, Outcome, device_of};
use crate::base::{assets, yaml};
use crate::catalog::installers::Kind;
use crate::catalog::profile::Format;
use crate::cluster::{Cluster, Machine};
use crate::pipeline::{self, NodeFiles, Project, Route, seed_files};
use crate::plan::{File, Plan};
use crate::render;

/// In the installer's own system, which is in memory. Ignition cannot write to /run or /tmp.
const SCRIPTS: &str = "/etc/cozybake-install";
/// Stands for the disk until the script has found it, so that an installer which goes on regardless
/// has none.
const NO_DISK: &str = "/dev/cozybake-no-disk";

#[derive(Clone, Copy)]
pub enum Delivery<'a> {
    /// From `serve`, which takes reports under this URL.
    Served(&'a str),
    Exported,
    /// Which would start the installer again at the next boot, so the machine powers off.
    Medium,
}

/// By file name.
pub struct Answers(pub Vec<(&'static str, Vec<u8>)>);

impl Answers {
    /// `replaces` is the one installation that they may erase.
    pub fn new(
        project: &Project,
        machine: &Machine,
        installer: &Installer,
        delivery: Delivery,
        replaces: Option<&InstallationId>,
    ) -> Result<Self> {
        let rendered = pipeline::node_files(project, machine, Route::Medium)?;
        let context = context(project, machine, installer, delivery, replaces, &rendered)?;
        let fill = |name: &str| assets::template(&format!("installer/{name}.j2"), &context);
        let scripts =
            || Ok::<_, anyhow::Error>([("disk", fill("disk.sh")?), ("finish", fill("finish.sh")?)]);
        let live = |units: &[&str], files: Vec<(String, Vec<u8>)>| {
            let mut plan = Plan::new(Format::Ignition);
            let scripts =
                scripts()?.map(|(name, text)| (format!("{SCRIPTS}/{name}"), text.into_bytes()));
            scripts
                .into_iter()
                .chain(files)
                .try_for_each(|(path, bytes)| plan.add_file(path, File::private(bytes)))?;
            for unit in units {
                plan.add_unit(&format!("cozybake-{unit}"), fill(unit)?)?;
                plan.enabled_units.push(format!("cozybake-{unit}"));
            }
            Ok::<_, anyhow::Error>(("live.ign", render::plain(&plan)?))
        };
        let (config, coreos_units) = (
            format!("{SCRIPTS}/config.ign"),
            ["coreos-disk.service", "coreos-finish.service"],
        );
        Ok(Self(match (installer.entry.kind, delivery) {
            (Kind::Kickstart, _) => vec![("ks.cfg", fill("ks.cfg")?.into())],
            (Kind::Preseed, _) => {
                vec![
                    ("preseed.cfg", fill("preseed.cfg")?.into()),
                    ("setup", fill("preseed-setup.sh")?.into()),
                ]
            }
            (Kind::Autoyast, _) => vec![("autoinst.xml", fill("autoinst.xml")?.into())],
            (Kind::Autoinstall, _) => vec![
                ("user-data", autoinstall(&context, scripts()?).into()),
                (
                    "meta-data",
                    format!("instance-id: install-{}\n", machine.name).into(),
                ),
                // cloud-init would ask for it ten times.
                ("vendor-data", Vec::new()),
            ],
            (Kind::Flatcar, _) => {
                vec![live(&["flatcar.service"], vec![(config, rendered.main.1)])?]
            }
            // There are no kernel arguments to carry `coreos.inst`.
            (Kind::Coreos, Delivery::Medium) => {
                let options = yaml::to_string(
                    &json!({"dest-device": context["disk"], "ignition-file": config}),
                );
                let options = (
                    "/etc/coreos/installer.d/cozybake.yaml".into(),
                    options.into(),
                );
                vec![live(
                    &coreos_units,
                    vec![options, (config, rendered.main.1)],
                )?]
            }
            (Kind::Coreos, _) => vec![live(&coreos_units, Vec::new())?, rendered.main],
        }))
    }
}

/// What `disk.sh.j2` needs, but for `kind`.
pub fn disk_context(
    cluster: &Cluster,
    machine: &Machine,
    delivery: Delivery,
    replaces: Option<&InstallationId>,
) -> Result<Value> {
    let disk = machine.install_disk.as_ref().ok_or_else(|| {
        let message = format!(
            "`{}` has no `install_disk`, and there is no default",
            machine.name
        );
        cluster.document.refuse(
            &machine.at,
            message,
            "name the disk to erase there as in /dev/disk/by-id, or describe it",
        )
    })?;
    let guard = assets::text::<assets::Templates>("installer/guard.sh");
    let how_to_order = match delivery {
        Delivery::Served(_) => "run: cozybake serve",
        Delivery::Exported => "export again with",
        Delivery::Medium => "make the medium again with",
    };
    Ok(json!({
        "name": machine.name,
        "guard": guard.context("the guard is not built in")?,
        "replaces": replaces.map_or("", |id| id),
        "how_to_order": how_to_order,
        "disk": device_of(disk),
        "description": disk.description().map(|description| {
            json!({
                "text": description.to_string(),
                "arguments": description.arguments(),
                "is_unique": description.is_unique(),
            })
        }),
        "data_disks": machine.data_disks,
        "report": if let Delivery::Served(url) = delivery { Some(url) } else { None },
        "outcomes": {
            "installed": Outcome::Installed.to_string(),
            "unchecked": Outcome::DiskUnchecked.to_string(),
            "missing": Outcome::DiskMissing.to_string(),
            "ambiguous": Outcome::DiskAmbiguous.to_string(),
            "data_missing": Outcome::DataDiskMissing.to_string(),
            "partition": Outcome::DiskIsPartition.to_string(),
            "mounted": Outcome::DiskInUse.to_string(),
            "data": Outcome::DiskHoldsData.to_string(),
        },
    }))
}

fn context(
    cluster: &Cluster,
    machine: &Machine,
    installer: &Installer,
    delivery: Delivery,
    replaces: Option<&InstallationId>,
    rendered: &NodeFiles,
) -> Result<Value> {
    let (kind, is_medium) = (installer.entry.kind, matches!(delivery, Delivery::Medium));
    let is_on_dvd = is_medium
        && matches!(kind, Kind::Kickstart | Kind::Autoyast)
        && installer.settings.source.is_none();
    let source = if is_on_dvd { None } else { installer.source() };
    if kind == Kind::Autoyast && source.is_some() && installer.proxy(cluster).is_some() {
        let message = "SUSE's installer would send the node's secrets through the proxy too";
        let hint = format!(
            "name a mirror that needs none: `installers: {{{}: {{source: URL}}}}`",
            machine.profile.name
        );
        return Err(cluster.document.refuse("proxy", message, hint).into());
    }
    let mirror = source.map(url::Url::parse).transpose()?.map(|url| {
        json!({
            "protocol": url.scheme(),
            "host": url[url::Position::BeforeHost..url::Position::AfterPort],
            "folder": url.path(),
        })
    });
    let seed = match machine.profile.format {
        Format::CloudInit => Some(as_base64(seed(cluster, machine, rendered))),
        Format::Ignition => None,
    };
    let own = json!({
        "kind": kind,
        "version": machine.profile.os_version,
        "codename": installer.entry.codename,
        "product": installer.entry.product,
        "source": source,
        "mirror": mirror,
        "proxy": installer.proxy(cluster),
        "no_disk": NO_DISK,
        "scripts": SCRIPTS,
        "mac": machine.mac,
        "seed": seed,
        "powers_off": is_medium,
    });
    let mut context = disk_context(cluster, machine, delivery, replaces)?;
    for (key, value) in own.as_object().into_iter().flatten() {
        context[key] = value.clone();
    }
    Ok(context)
}

/// Each file as lines to which no answer file gives a meaning.
fn as_base64(seed: Seed) -> Vec<(String, Vec<String>)> {
    let lines = |bytes: &[u8]| {
        let chunks = bytes.chunks(57);
        chunks.map(|line| BASE64_STANDARD.encode(line)).collect()
    };
    seed.iter()
        .map(|((folder, name), bytes)| (format!("{folder}/{name}"), lines(bytes)))
        .collect()
}

/// By folder and name in the new system. The guard looks for the last.
type Seed = Vec<((&'static str, &'static str), Vec<u8>)>;

pub fn seed(cluster: &Cluster, machine: &Machine, rendered: &NodeFiles) -> Seed {
    let mut settings = json!({
        // A `cidata` volume that is still attached would count for more than the seed.
        "datasource": {"NoCloud": {"fs_label": null}},
        "ssh_pwauth": false,
    });
    if machine.profile.os_id == "debian" {
        // As in its cloud images. The installer brings ifupdown, which cloud-init would prefer.
        settings["system_info"] = json!({
            "network": {"renderers": ["netplan"], "activators": ["netplan"]},
        });
    }
    // ds-identify reads the list only from a line of its own.
    let settings = format!(
        "datasource_list: [NoCloud, None]\n{}",
        yaml::to_string(&settings)
    )
    .into_bytes();
    let mut companions = rendered.seed_files.clone();
    if companions.is_empty() {
        // Left to itself, cloud-init takes the first interface that has a link.
        let dhcp = machine.mac.as_ref().map(|mac| {
            json!({
                "match": {"macaddress": mac},
                "dhcp4": true,
                "dhcp-identifier": "mac",
            })
        });
        companions.extend(dhcp.map(|dhcp| {
            (
                "network-config",
                yaml::to_string(&json!({"version": 2, "ethernets": {"boot": dhcp}})).into(),
            )
        }));
        companions.push(("meta-data", seed_files::meta_data(cluster, machine)));
    }
    companions.push(rendered.main.clone());
    let in_seed = |(name, bytes)| (("var/lib/cloud/seed/nocloud", name), bytes);
    let files = companions.into_iter().map(in_seed);
    files
        .chain([(("etc/cloud/cloud.cfg.d", "99-cozybake.cfg"), settings)])
        .collect()
}

/// The scripts are files of the live system, since subiquity logs each command's text.
fn autoinstall(context: &Value, scripts: [(&str, String); 2]) -> String {
    let files = scripts.map(|(name, text)| {
        json!({
            "path": format!("{SCRIPTS}/{name}"),
            "permissions": "0600",
            "content": text,
        })
    });
    let mut answers = json!({
        "version": 1,
        "early-commands": [["sh", format!("{SCRIPTS}/disk")]],
        "storage": {"layout": {"name": "direct", "match": {"path": NO_DISK}}, "swap": {"size": 0}},
        "ssh": {"install-server": true, "allow-pw": false},
        // In place of `identity`, which needs a password.
        "user-data": {},
        "late-commands": [["sh", format!("{SCRIPTS}/finish")]],
        "shutdown": if context["powers_off"] == true { "poweroff" } else { "reboot" },
    });
    if context["proxy"].is_string() {
        answers["proxy"] = context["proxy"].clone();
    }
    format!(
        "#cloud-config\n{}",
        yaml::to_string(&json!({"autoinstall": answers, "write_files": files}))
    )
}
