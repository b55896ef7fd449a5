//! A line of `authorized_keys`, by sshd's rules. sshd skips a line that breaks them, and says so
//! only in its debug log.

use ::ssh_key::PublicKey;
use ::ssh_key::public::KeyData;
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::base::findings::Refusal;

/// Each may also have `no-` in front.
const SWITCHES: [&str; 7] = [
    "agent-forwarding",
    "port-forwarding",
    "pty",
    "touch-required",
    "user-rc",
    "verify-required",
    "x11-forwarding",
];
const FLAGS: [&str; 2] = ["cert-authority", "restrict"];
const WITH_VALUE: [&str; 8] = [
    "command",
    "environment",
    "expiry-time",
    "from",
    "permitlisten",
    "permitopen",
    "principals",
    "tunnel",
];
const MIN_RSA_BITS: u32 = 1024;

checked!(
    /// One line of an OpenSSH public key file.
    SshKey(String) = parse
);

impl SshKey {
    /// Text that goes into `authorized_keys` as a whole, with each of its keys checked and mended.
    pub fn mended_lines(text: &str) -> Result<String, Refusal> {
        let mut lines = Vec::new();
        for line in text
            .lines()
            .map(str::trim)
            .filter(|line| Self::is_meant(line))
        {
            lines.push(parse(line)?);
        }
        Ok(lines.join("\n"))
    }

    /// Whether a line of a file of keys is neither blank nor a comment.
    pub fn is_meant(line: &str) -> bool {
        !line.trim().is_empty() && !line.trim_start().starts_with('#')
    }
}

fn parse(text: &str) -> Result<String, Refusal> {
    if text.contains("PRIVATE KEY") || text.starts_with("PuTTY-User-Key-File") {
        return Err(Refusal::new(
            "this is a private key",
            "give the `.pub` file beside it",
        ));
    }
    let line = with_plain_spaces(text);
    let words: Vec<_> = line.split_whitespace().collect();
    let found = words.windows(2).enumerate().find_map(|(at, pair)| {
        let key = PublicKey::from_openssh(&pair.join(" ")).ok()?;
        Some((at, key))
    });
    let is_one_line = !line.contains(char::is_control) && !line.starts_with('#');
    let Some((at, key)) = found.filter(|_| is_one_line) else {
        let hint = if text.contains("BEGIN SSH2 PUBLIC KEY") {
            "convert it with `ssh-keygen -i -f FILE`"
        } else {
            "give one whole line of a `.pub` file, such as `ssh-ed25519 AAAA...`"
        };
        return Err(Refusal::new("this is not an OpenSSH public key", hint));
    };
    if !are_options(&words[..at].join(" ")) {
        return Err(Refusal::new(
            "this is not a line of `authorized_keys`: what stands before the key is none of sshd's options",
            "give your own `.pub` file, not a line of `known_hosts`; write options like `no-pty,from=\"10.0.0.0/8\"`",
        ));
    }
    if words[at + 2..].iter().any(|word| is_key(word)) {
        return Err(Refusal::new(
            "there are two keys on this line, and sshd takes the second for a comment",
            "give each key a line of its own",
        ));
    }
    if !is_accepted(key.key_data()) {
        return Err(Refusal::new(
            "sshd does not accept a key of this type or size",
            "make one with `ssh-keygen -t ed25519`",
        ));
    }
    Ok(line)
}

/// Text that is copied from a web page or a chat has no-break spaces. What is in quotes stays.
fn with_plain_spaces(text: &str) -> String {
    let mend = |c: char| {
        let is_space = c == '\t' || (c.is_whitespace() && !c.is_control());
        if is_space { ' ' } else { c }
    };
    let mut is_quoted = false;
    let mut line = String::new();
    for c in text.chars() {
        if c == '"' && !line.ends_with('\\') {
            is_quoted = !is_quoted;
        }
        line.push(if is_quoted && c == '\u{a0}' {
            c
        } else {
            mend(c)
        });
    }
    line
}

fn are_options(text: &str) -> bool {
    let text = text.to_lowercase().replace("\\\"", "");
    let pieces: Vec<_> = text.split('"').collect();
    if pieces.len() % 2 == 0 {
        return false;
    }
    let outside_quotes: Vec<_> = pieces.into_iter().step_by(2).collect();
    let is_option = |option: &str| match option.strip_suffix("=\"") {
        Some(name) => WITH_VALUE.contains(&name),
        None => {
            option.is_empty()
                || FLAGS.contains(&option)
                || SWITCHES.contains(&option.strip_prefix("no-").unwrap_or(option))
        }
    };
    outside_quotes.join("\"").split(',').all(is_option)
}

fn is_key(word: &str) -> bool {
    let bytes = BASE64_STANDARD.decode(word).unwrap_or_default();
    PublicKey::from_bytes(&bytes).is_ok()
}

fn is_accepted(key: &KeyData) -> bool {
    match key.rsa() {
        Some(rsa) => rsa.key_size() >= MIN_RSA_BITS,
        None => key.is_ed25519() || key.is_ecdsa() || key.is_sk_ed25519() || key.is_sk_ecdsa_p256(),
    }
}
