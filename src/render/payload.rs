//! A plan as the file that a machine fetches. The loader's format is text that bash reads by
//! itself, as some images have no tar before their packages are installed.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::base::values::Sha256;
use crate::catalog::profile::Format;
use crate::plan::Plan;

pub const FIRST_LINE: &str = "#cozybake-payload\n";

pub struct Payload {
    pub bytes: Vec<u8>,
    /// Also its name, which nobody can guess because every payload holds a token.
    pub sha256: Sha256,
}

pub fn write(plan: &Plan, has_secret_name: bool) -> Result<Payload> {
    let mut bytes = match plan.format {
        Format::CloudInit => for_loader(plan).into_bytes(),
        Format::Ignition => super::plain(plan)?,
    };
    // A folder's committed lists hold the digests of the same bytes, from a bucket or a plain
    // Ignition config.
    if has_secret_name {
        bytes.push(b'\n');
    }
    Ok(Payload {
        sha256: Sha256::of(&bytes),
        bytes,
    })
}

fn for_loader(plan: &Plan) -> String {
    let mut files: Vec<_> = plan.files.iter().collect();
    // The program comes last, as the loader answers `status` until it is replaced.
    files.sort_by_key(|(path, _)| path.ends_with("/cozybake-node"));
    let mut text = FIRST_LINE.to_owned();
    for (path, file) in files {
        text += &format!("file {:04o} {path}\n", file.mode);
        BASE64_STANDARD.encode_string(&file.content.bytes, &mut text);
        text.push('\n');
    }
    for unit in &plan.enabled_units {
        text += &format!("unit {unit}\n");
    }
    text
}
