//! Hides secrets, so that what `inspect` prints can go into a bug report.

use std::cell::LazyCell;

use super::Entry;
use crate::engine;

const MASK: &str = "<masked>";
const SECRET_WORDS: [&str; 10] = [
    "token",
    "passw",
    "secret",
    "auth",
    "credential",
    "private",
    "preshared",
    "apikey",
    "-key",
    "_key",
];
const OWN_FILES: [&str; 5] = [
    "ca/",
    "platform/",
    "helm-login.json",
    "installer-values.yaml",
    "node.env",
];
const PROGRAMS: [&str; 2] = ["/cozybake-node", "/cozybake-loader"];
const HARMLESS: [&str; 4] = [
    "ssh_authorized_keys",
    "secrets-encryption",
    "authentication",
    "ssh_pwauth",
];

impl Entry {
    pub fn masked(&self) -> String {
        // Of the files that only root may read, we know the insides of our own.
        let is_ours = engine::is_settings_file(&self.path)
            || OWN_FILES
                .iter()
                .any(|name| self.path.starts_with(&format!("/etc/cozybake/{name}")));
        match str::from_utf8(&self.bytes) {
            Ok(text) if PROGRAMS.iter().any(|name| self.path.ends_with(name)) => text.into(),
            Ok(text) if is_ours || self.mode & 0o004 != 0 => masked(text),
            Ok(_) => format!("{MASK}\n"),
            Err(_) => "<binary>\n".into(),
        }
    }
}

/// Masks private keys, passwords in URLs, and the value and nested lines of any key that sounds
/// secret.
pub fn masked(text: &str) -> String {
    let mut shown = String::new();
    let (mut hidden_below, mut in_private_key) = (None, false);
    let holds_secret_object = text.replace(['"', '\'', ' '], "").contains("kind:Secret");
    for (line, line_before) in text.lines().zip(std::iter::once("").chain(text.lines())) {
        let indent = line.len() - line.trim_start().len();
        let is_nested = hidden_below.is_some_and(|level| {
            indent > level
                || line.trim().is_empty()
                || (indent == level && line[indent..].starts_with("- "))
        });
        if in_private_key || is_nested {
            in_private_key &= !line.contains("-----END");
            continue;
        }
        hidden_below = None;
        if line.contains("PRIVATE KEY-----") {
            in_private_key = !line.contains("-----END");
            shown += &format!("{}{MASK}", &line[..indent]);
        } else if let Some(end) = end_of_secret_key(line, line_before, holds_secret_object) {
            hidden_below = Some(line.len() - line.trim_start_matches([' ', '-']).len());
            shown += &format!("{} {MASK}", without_url_passwords(&line[..=end]));
        } else {
            shown += &without_url_passwords(line);
        }
        shown.push('\n');
    }
    shown.replace(
        |c: char| c.is_control() && c != '\n' && c != '\t',
        "\u{fffd}",
    )
}

fn first_secret_word(text: &str) -> Option<usize> {
    let text = text.to_ascii_lowercase();
    SECRET_WORDS.iter().filter_map(|word| text.find(word)).min()
}

fn end_of_secret_key(line: &str, line_before: &str, holds_secret_object: bool) -> Option<usize> {
    // Searched for once, as one line may be a whole JSON document.
    let secret_from = LazyCell::new(|| {
        first_secret_word(line_before)
            .map(|_| 0)
            .or_else(|| first_secret_word(line))
    });
    line.match_indices([':', '='])
        .map(|(end, _)| end)
        .find(|&end| {
            let key = line[..end]
                .trim_end()
                .rsplit([' ', '/', ':', '='])
                .next()
                .unwrap_or_default()
                .to_lowercase();
            let key = key.trim_matches(['"', '\'', '{', ',']);
            // Kubernetes gives a variable's name a key of its own.
            let is_named_secret = key == "value" && secret_from.is_some_and(|start| start < end);
            (first_secret_word(key).is_some() && !HARMLESS.contains(&key))
                || is_named_secret
                || (holds_secret_object && key.ends_with("data") && !key.ends_with("metadata"))
        })
}

fn without_url_passwords(line: &str) -> String {
    let mask = |part: &str| match part
        .split(['/', ' '])
        .next()
        .and_then(|authority| authority.rfind('@'))
    {
        Some(at) if !part.starts_with("@NODE_IP@") => format!("{MASK}{}", &part[at..]),
        _ => part.to_owned(),
    };
    let mut parts = line.split("://");
    parts
        .next()
        .map(str::to_owned)
        .into_iter()
        .chain(parts.map(mask))
        .collect::<Vec<_>>()
        .join("://")
}
