//! Reads cloud-config in each form that we write.

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{BYTES_OF_A_VALUE, Contents, Entry, Reader};
use crate::base::yaml::{self, Document, Map, Node};

pub(super) fn read(bytes: &[u8], reader: &mut Reader) -> Result<Contents> {
    let (kind, bytes) = if bytes.starts_with(&[0x1f, 0x8b]) {
        ("cloud-config, gzipped", reader.gunzip(bytes)?)
    } else if bytes.starts_with(b"Content-Type: multipart/") {
        let part = str::from_utf8(bytes)?
            .lines()
            .max_by_key(|line| line.len())
            .unwrap_or_default();
        (
            "cloud-config, gzipped in MIME",
            reader.gunzip(&BASE64_STANDARD.decode(part)?)?,
        )
    } else {
        ("cloud-config", bytes.to_vec())
    };
    ensure!(
        bytes.starts_with(b"#cloud-config"),
        "it does not start with #cloud-config"
    );
    let document = Document::parse(None, str::from_utf8(&bytes)?)?;
    reader.count(size_in_memory(&document.root))?;
    let mut document: Map = document.decode()?;
    let files = document.shift_remove("write_files").unwrap_or_default();
    let files = files
        .as_array()
        .into_iter()
        .flatten()
        .map(|file| entry(file, reader))
        .collect::<Result<_>>()?;
    Ok(Contents {
        kind: kind.into(),
        settings: yaml::to_string(&document),
        files,
        ..Contents::default()
    })
}

/// With its aliases expanded.
fn size_in_memory(node: &Node) -> usize {
    let entries = node.entries().iter().flat_map(|(key, value)| [key, value]);
    let inside: usize = entries.chain(node.items()).map(size_in_memory).sum();
    BYTES_OF_A_VALUE + node.text().map_or(0, str::len) + inside
}

fn entry(file: &Value, reader: &mut Reader) -> Result<Entry> {
    let text = |key| file[key].as_str().unwrap_or_default();
    let path = file["path"].as_str().context("a file has no path")?;
    let mut bytes = text("content").as_bytes().to_vec();
    if text("encoding").ends_with("64") {
        bytes.retain(|byte| !byte.is_ascii_whitespace());
        bytes = BASE64_STANDARD
            .decode(bytes)
            .with_context(|| format!("decoding {path}"))?;
    }
    if text("encoding").starts_with("gz") {
        bytes = reader.gunzip(&bytes)?;
    }
    let number = file["permissions"]
        .as_u64()
        .and_then(|mode| mode.try_into().ok());
    let mode = number
        .or(u32::from_str_radix(text("permissions").trim().trim_start_matches("0o"), 8).ok())
        .unwrap_or(0o644);
    Ok(Entry {
        path: path.into(),
        mode,
        bytes,
    })
}
