//! Reads an installer's answers, and the node's own files out of them.

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Contents, Entry, Reader};

/// How the script that finishes an installation starts and ends each file.
const START: &str = "base64 -d >";
const END: &str = "END-OF-FILE";
/// Where a live system keeps its scripts, and the node's Ignition config.
const LIVE_FOLDER: &str = "/etc/cozybake-install/";

/// Whether this is one of the files that are neither cloud-config nor Ignition.
pub(super) fn is_script(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    !text.starts_with("#cloud-config")
        && ["\n%pre", "<profile", "\nd-i ", "END-OF-SCRIPT"]
            .iter()
            .any(|mark| text.contains(mark))
}

impl Reader {
    /// Lists the answers as a file, with what they install after it.
    pub(super) fn answers(&mut self, name: &str, bytes: &[u8], into: &mut Contents) -> Result<()> {
        let (mut text, mut installed) = (String::new(), Vec::new());
        let mut lines = str::from_utf8(bytes)?.lines();
        while let Some(line) = lines.next() {
            text += &format!("{line}\n");
            let Some((path, _)) = line
                .strip_prefix(START)
                .and_then(|rest| rest.split_once(' '))
            else {
                continue;
            };
            let encoded: String = lines.by_ref().take_while(|line| *line != END).collect();
            let decoded = BASE64_STANDARD.decode(encoded);
            installed.push((path, decoded.with_context(|| format!("decoding {path}"))?));
            text += &format!("<shown below>\n{END}\n");
        }
        into.answers.push(Entry::public(name, text.into()));
        for (path, bytes) in installed {
            if path.ends_with("/user-data") {
                self.node_config(&bytes, into)?;
            } else {
                into.files.push(Entry::public(&format!("/{path}"), bytes));
            }
        }
        Ok(())
    }

    /// The config of an installer's live system carries the same things as files.
    pub(super) fn unpack_live_files(&mut self, contents: &mut Contents) -> Result<()> {
        let is_live = |file: &mut Entry| file.path.starts_with(LIVE_FOLDER);
        let live: Vec<_> = contents.files.extract_if(.., is_live).collect();
        for file in live {
            if file.path.ends_with("/config.ign") {
                self.node_config(&file.bytes, contents)?;
            } else {
                self.answers(&file.path, &file.bytes, contents)?;
            }
        }
        Ok(())
    }

    fn node_config(&mut self, bytes: &[u8], into: &mut Contents) -> Result<()> {
        let node = self.config(bytes)?;
        into.settings += &format!("# at the installed system's first boot:\n{}", node.settings);
        into.files.extend(node.files);
        Ok(())
    }
}
