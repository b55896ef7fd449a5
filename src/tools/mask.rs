//! Hides secrets, so that what `inspect` prints can go into a bug report.

use std::borrow::Cow;
use std::cell::LazyCell;

use crate::base::yaml;
use crate::deliver::read_back::Entry;
use crate::engine;

const MASK: &str = "<masked>";
const SECRET_WORDS: [&str; 10] = [
    "token",
    "passw",
    "passphrase",
    "secret",
    "auth",
    "credential",
    "private",
    "preshared",
    "-key",
    "_key",
];
/// Too short to look for inside a word.
const SECRET_ENDINGS: [&str; 6] = ["key", "keyid", "pass", "psk", "pwd", "shared"];
const HARMLESS: [&str; 4] = [
    "ssh_authorized_keys",
    "secrets-encryption",
    "authentication",
    "ssh_pwauth",
];
/// Commands that take a password after a flag whose name does not say so.
const PASSWORD_FLAGS: [(&str, &str); 7] = [
    ("curl", "-u"),
    ("curl", "--user"),
    ("login", "-p"),
    ("mysql", "-p"),
    ("sshpass", "-p"),
    ("useradd", "-p"),
    ("usermod", "-p"),
];
/// What reads a password from the command before it, or from the lines after it.
const PASSWORD_READERS: [&str; 4] = ["chpasswd", "passwd --stdin", "| passwd", "-password-stdin"];
const OWN_FILES: [&str; 5] = [
    "ca/",
    "platform/",
    "helm-login.json",
    "installer-values.yaml",
    "node.env",
];
const PROGRAMS: [&str; 3] = [
    "/cozybake-node",
    "/cozybake-node-report",
    "/cozybake-loader",
];

pub fn masked_file(file: &Entry) -> String {
    // Of the files that only root may read, we know the insides of our own.
    let is_ours = engine::is_settings_file(&file.path)
        || OWN_FILES
            .iter()
            .any(|name| file.path.starts_with(&format!("/etc/cozybake/{name}")));
    match str::from_utf8(&file.bytes) {
        Ok(text) if PROGRAMS.iter().any(|name| file.path.ends_with(name)) => text.into(),
        Ok(text) if is_ours || file.mode & 0o004 != 0 => masked(text),
        Ok(_) => format!("{MASK}\n"),
        Err(_) => "<binary>\n".into(),
    }
}

/// The lines that go on with a secret.
enum Continued<'a> {
    No,
    /// YAML that is nested under a key at this column.
    Below(usize),
    /// A flag's value, on the next line.
    Once,
    /// Up to the line that holds this.
    Until(&'a str),
}

impl Continued<'_> {
    fn hides(&mut self, line: &str) -> bool {
        let (is_hidden, goes_on) = match *self {
            Self::No => (false, false),
            Self::Below(column) => {
                let indent = line.len() - line.trim_start().len();
                let is_nested = indent > column
                    || line.trim().is_empty()
                    || (indent == column && line[indent..].starts_with("- "));
                (is_nested, is_nested)
            }
            Self::Once => (true, false),
            Self::Until(end) => (true, !line.contains(end)),
        };
        if !goes_on {
            *self = Self::No;
        }
        is_hidden
    }
}

/// Masks private keys, what is secret in URLs, and the value of any key or flag that sounds secret.
pub fn masked(text: &str) -> String {
    let (mut shown, mut continued) = (String::new(), Continued::No);
    let holds_secret_object = text.lines().any(|line| {
        line.contains("Secret") && line.replace(['"', '\'', ' '], "").contains("kind:Secret")
    });
    for (line, line_before) in text.lines().zip(std::iter::once("").chain(text.lines())) {
        if continued.hides(line) {
            continue;
        }
        let visible = match secret_in(line, line_before, holds_secret_object) {
            Some((start, next)) => {
                continued = next;
                format!("{}{MASK}", without_url_secrets(&start))
            }
            None => without_url_secrets(line),
        };
        shown += &visible.replace(|c: char| c.is_control() && c != '\t', "\u{fffd}");
        shown.push('\n');
    }
    shown
}

/// What may be shown of a line that holds a secret.
fn secret_in<'a>(
    line: &'a str,
    line_before: &str,
    holds_secret_object: bool,
) -> Option<(Cow<'a, str>, Continued<'a>)> {
    let margin = &line[..line.len() - line.trim_start().len()];
    if line.contains("PRIVATE KEY-----") {
        let next = if line.contains("-----END") {
            Continued::No
        } else {
            Continued::Until("-----END")
        };
        return Some((margin.into(), next));
    }
    let column = line.len() - line.trim_start_matches([' ', '-']).len();
    let reader = PASSWORD_READERS
        .iter()
        .find(|reader| line.contains(*reader));
    if let Some(reader) = reader
        && !line.trim_start().starts_with("chpasswd:")
    {
        let next = match line.split_once("<<") {
            Some((_, rest)) if !rest.starts_with('<') => {
                let mut words = rest.split(|c: char| !c.is_alphanumeric() && c != '_');
                Continued::Until(words.find(|word| !word.is_empty()).unwrap_or_default())
            }
            _ => Continued::No,
        };
        return Some((format!("{margin}# a line with `{reader}`: ").into(), next));
    }
    let key = end_of_secret_key(line, line_before, holds_secret_object);
    let flag = end_of_secret_flag(&line[..key.unwrap_or(line.len())], line);
    let end = flag.or(key)?;
    let rest = line[end..].trim_matches([' ', ',', '"', '\'']);
    let next = if rest.ends_with('\\') || (flag.is_some() && rest.is_empty()) {
        Continued::Once
    } else {
        Continued::Below(column)
    };
    Some((format!("{} ", &line[..end]).into(), next))
}

fn sounds_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // Alone, `key` is Kubernetes's word for the name of a label or a taint.
    let is_harmless = HARMLESS.contains(&name.as_str()) || name == "key" || name == "topologykey";
    !is_harmless
        && (first_secret_word(&name).is_some()
            || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

fn first_secret_word(text: &str) -> Option<usize> {
    let text = text.to_ascii_lowercase();
    SECRET_WORDS.iter().filter_map(|word| text.find(word)).min()
}

/// After the `:` or `=`.
fn end_of_secret_key(line: &str, line_before: &str, holds_secret_object: bool) -> Option<usize> {
    // Searched for once, as one line may be a whole JSON document.
    let secret_from = LazyCell::new(|| match first_secret_word(line_before) {
        Some(_) => Some(0),
        None => first_secret_word(line),
    });
    for (at, _) in line.match_indices([':', '=']) {
        let mut words = line[..at].trim_end().rsplit([' ', '/', ':', '=']);
        let key = words.next().unwrap_or_default();
        let key = key.trim_matches(['"', '\'', '{', ',']);
        // Kubernetes gives a variable's name a key of its own.
        let is_named_secret = key == "value" && secret_from.is_some_and(|start| start < at);
        let is_secret_data = holds_secret_object && ["data", "stringData"].contains(&key);
        if (sounds_secret(key) || is_named_secret || is_secret_data) && !is_switch(&line[at + 1..])
        {
            return Some(at + 1);
        }
    }
    None
}

/// Whether the value that starts this text is only `true`, `no` or their like.
fn is_switch(rest: &str) -> bool {
    let rest = rest.trim_start();
    let length = rest
        .find(|c: char| !c.is_ascii_alphabetic())
        .unwrap_or(rest.len());
    let (word, after) = rest.split_at(length);
    let ends_here = after.trim_start().is_empty()
        || after.starts_with('}')
        || after == ","
        || after.starts_with(", ")
        || after.starts_with(",\"");
    ends_here && yaml::as_bool(word).is_some()
}

/// After the first flag in `start`, the first part of `line`, whose value is a secret.
fn end_of_secret_flag(start: &str, line: &str) -> Option<usize> {
    if !start.contains('-') {
        return None;
    }
    let (mut at, mut flags) = (0, Vec::new());
    for piece in start.split_inclusive([' ', '\t', ',', '[']) {
        let word = piece.trim_end_matches([' ', '\t', ',', '[']);
        let end = at + word.len();
        let word = word.trim_matches(['"', '\'']);
        if let Some(flag) = flags.iter().find(|flag: &&&str| word.starts_with(**flag)) {
            // The value may follow with no space.
            return line[at..]
                .find(*flag)
                .map(|offset| at + offset + flag.len());
        }
        if word.starts_with('-') && !word.contains(['=', ':']) && sounds_secret(word) {
            return Some(end);
        }
        for (command, flag) in PASSWORD_FLAGS {
            if word.rsplit('/').next() == Some(command) && !flags.contains(&flag) {
                flags.push(flag);
            }
        }
        at += piece.len();
    }
    None
}

fn without_url_secrets(line: &str) -> String {
    let mut parts = line.split("://");
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let length = part.find([' ', '"', '\'']).unwrap_or(part.len());
        let (url, rest) = part.split_at(length);
        shown += &format!("://{}{rest}", masked_url(url));
    }
    shown
}

/// For all after `://`. A signed URL has its signature in the query, or else in a long random part
/// of the path.
fn masked_url(url: &str) -> String {
    let mut parts = Vec::new();
    let (host, path) = url.split_at(url.find('/').unwrap_or(url.len()));
    match host.rfind('@') {
        Some(at) if !host.starts_with("@NODE_IP@") => parts.push(format!("{MASK}{}", &host[at..])),
        _ => parts.push(host.into()),
    }
    for part in path.split('/').skip(1) {
        let is_random = part.len() >= 32
            && part.contains(|c: char| c.is_ascii_digit())
            && part
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        parts.push(if is_random { MASK } else { part }.into());
    }
    let shown = parts.join("/");
    match shown.split_once('?') {
        Some((before, _)) => format!("{before}?{MASK}"),
        None => shown,
    }
}
