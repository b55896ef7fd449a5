//! What the guest boots from: the install stage, the script that drives it, and the artifacts.

use std::io::{Seek, SeekFrom};
use std::path::Path;
use std::{env, fs};

use anyhow::Result;
use serde_json::json;
use url::{Host, Url};

use super::containers::Containers;
use crate::base::assets::{self, NodeScripts};
use crate::base::yaml;
use crate::deliver::bundle::Files;
use crate::deliver::media::{Filesystem, Volume};
use crate::plan::{File, Plan};
use crate::render;

const SCRIPT: &str = "/etc/cozybake/bake";
const UNIT: &str = "cozybake-bake.service";
/// Where a guest of QEMU's user-mode network finds this machine's loopback.
const HOST_FROM_GUEST: &str = "10.0.2.2";
/// Container images follow the volume, after a hole: a file in it could not pass 4 GiB.
const CONTAINERS_AT_MIB: u64 = 4096;

pub(super) fn write(
    plan: Plan,
    files: &Files,
    containers: Option<&Containers>,
    path: &Path,
) -> Result<()> {
    let mut volume = Volume::new("cidata");
    volume.add("user-data", user_data(plan)?)?;
    volume.add("meta-data", "instance-id: cozybake-bake\n")?;
    volume.add("environment", environment(|name| env::var(name).ok()))?;
    files.add_to(&mut volume)?;
    if containers.is_some() {
        volume.add("containers-at", CONTAINERS_AT_MIB.to_string())?;
    }
    let mut file = fs::File::options()
        .create_new(true)
        .read(true)
        .write(true)
        .open(path)?;
    volume.write(&file, Filesystem::Iso)?;
    if let Some(containers) = containers {
        file.seek(SeekFrom::Start(CONTAINERS_AT_MIB << 20))?;
        containers.write(&file)?;
    }
    Ok(())
}

fn user_data(mut plan: Plan) -> Result<Vec<u8>> {
    plan.add_file(
        SCRIPT,
        File::private(assets::text::<NodeScripts>("bake.sh").expect("it is built in")),
    )?;
    plan.add_unit(
        UNIT,
        assets::template(&format!("bake/{UNIT}"), json!({"script": SCRIPT}))?,
    )?;
    plan.enabled_units.push(UNIT.into());
    plan.cloud_config = yaml::map(json!({"bootcmd": ["echo booted >/dev/virtio-ports/cozybake"]}));
    // The default user is made at the real first boot, with the real keys.
    plan.cloud_config.insert("users".into(), json!([]));
    render::plain(&plan)
}

/// This machine's proxy variables, as a systemd environment file for the guest's package manager.
fn environment(variable: impl Fn(&str) -> Option<String>) -> String {
    let either_case = |name: &str| {
        variable(&name.to_uppercase())
            .or(variable(name))
            .filter(|value| !value.is_empty())
    };
    let proxy = |name| {
        either_case(name)
            .or(either_case("all_proxy"))
            .map(|url| as_the_guest_sees(&url))
    };
    let values = [
        ("http_proxy", proxy("http_proxy")),
        ("https_proxy", proxy("https_proxy")),
        ("no_proxy", either_case("no_proxy")),
    ];
    let line = |(name, value): (&str, Option<String>)| {
        Some(format!("{name}='{}'\n", value?.replace('\'', "%27")))
    };
    values.into_iter().filter_map(line).collect()
}

fn as_the_guest_sees(proxy: &str) -> String {
    let Ok(mut url) = Url::parse(&if proxy.contains("://") {
        proxy.into()
    } else {
        format!("http://{proxy}")
    }) else {
        return proxy.into();
    };
    if matches!(url.host(), Some(Host::Domain("localhost")))
        || matches!(url.host(), Some(Host::Ipv4(ip)) if ip.is_loopback())
    {
        url.set_host(Some(HOST_FROM_GUEST))
            .expect("it is an address");
    }
    url.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guest_gets_this_machines_proxy_at_an_address_that_it_can_reach() {
        let set = [
            ("HTTPS_PROXY", "me:it's@localhost:3128"),
            ("all_proxy", "http://proxy.example:8080"),
            ("no_proxy", "a,b"),
        ];
        assert_eq!(
            environment(|name| set
                .iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| (*value).into())),
            "http_proxy='http://proxy.example:8080/'\nhttps_proxy='http://me:it%27s@10.0.2.2:3128/'\nno_proxy='a,b'\n"
        );
        assert_eq!(environment(|_| None), "");
    }
}
