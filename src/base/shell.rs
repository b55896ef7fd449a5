//! Keeping text as text in a shell.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// Input files and arguments cannot hold a NUL, the one character that no quoting protects.
pub fn quote(text: &str) -> String {
    // In an array, bash garbles these two between the double quotes that shlex may choose.
    if text.contains(['\x01', '\x7f']) {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(text)
        .expect("only a NUL is refused")
        .into_owned()
}

/// Variables for bash to source. An empty value is left out, as the node program reads unset and
/// empty alike.
#[derive(Default)]
pub struct Variables(BTreeMap<&'static str, Vec<String>>);

impl Variables {
    pub fn add(&mut self, name: &'static str, word: impl Display) {
        self.extend(name, [word]);
    }

    pub fn extend(&mut self, name: &'static str, words: impl IntoIterator<Item = impl Display>) {
        self.0
            .entry(name)
            .or_default()
            .extend(words.into_iter().map(|word| quote(&word.to_string())));
    }

    pub fn flag(&mut self, name: &'static str, on: bool) {
        if on {
            self.add(name, 1);
        }
    }
}

impl Display for Variables {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0
            .iter()
            .try_for_each(|(name, words)| match &words[..] {
                [] => Ok(()),
                [word] => writeln!(f, "{name}={word}"),
                words => writeln!(f, "{name}=({})", words.join(" ")),
            })
    }
}
