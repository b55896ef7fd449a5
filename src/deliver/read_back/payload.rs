//! Reads the payload that a cloud-init machine fetches.

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Contents, Entry};

pub(super) fn read(bytes: &[u8]) -> Result<Contents> {
    let mut contents = Contents {
        kind: "payload".into(),
        ..Contents::default()
    };
    let mut lines = str::from_utf8(bytes)?.lines().skip(1);
    while let Some(line) = lines.next() {
        match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            ["file", mode, path] => {
                let content = lines.next().context("a file has no content")?;
                let bytes = BASE64_STANDARD
                    .decode(content)
                    .with_context(|| format!("decoding {path}"))?;
                contents.files.push(Entry {
                    path: path.into(),
                    mode: u32::from_str_radix(mode, 8)?,
                    bytes,
                });
            }
            ["unit", name] => contents.settings += &format!("starts: {name}\n"),
            [""] => {}
            _ => bail!("a line is neither a file nor a unit"),
        }
    }
    Ok(contents)
}
