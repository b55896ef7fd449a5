//! Keeps credentials from `git add`, by lines in the `.gitignore` of their own folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

const FILE_NAME: &str = ".gitignore";
const COMMENT: &str = "# Credentials, written by cozybake.\n";

pub fn is_in_work_tree(folder: &Path) -> bool {
    folder
        .canonicalize()
        .is_ok_and(|real| real.ancestors().any(|above| above.join(".git").exists()))
}

/// Ignores these entries of the folder, unless the user has said `!/NAME` of them.
pub fn add(folder: &Path, names: impl IntoIterator<Item = impl AsRef<OsStr>>) {
    let path = folder.join(FILE_NAME);
    let old = fs::read(&path).unwrap_or_default();
    let old = String::from_utf8_lossy(&old);
    let known: HashSet<_> = old
        .lines()
        .map(|line| line.trim_start_matches('!'))
        .collect();
    let mut new = String::new();
    for name in names {
        let pattern = pattern(name.as_ref());
        if !known.contains(pattern.as_str()) {
            new += &format!("{pattern}\n");
        }
    }
    if new.is_empty() {
        return;
    }
    if !old.contains(COMMENT.trim_end()) {
        new.insert_str(0, COMMENT);
    }
    if !old.is_empty() && !old.ends_with('\n') {
        new.insert(0, '\n');
    }
    // The folder may be read-only, and still hold secrets that must be read.
    if let Err(error) = append(&path, &new) {
        say_line!(
            "warning: cannot keep credentials out of git with {}: {error}",
            path.display()
        );
    }
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    if path.is_symlink() {
        return Err(io::Error::other("it is a link, which git does not follow"));
    }
    let mut file = File::options().append(true).create(true).open(path)?;
    file.write_all(text.as_bytes())
}

/// Takes back what `add` wrote for this name. Lines above our comment are the user's.
pub fn remove(folder: &Path, name: &OsStr) {
    let path = folder.join(FILE_NAME);
    let old = fs::read_to_string(&path).unwrap_or_default();
    let (mut kept, mut is_ours) = (String::new(), false);
    for line in old.split_inclusive('\n') {
        is_ours |= line.trim_end() == COMMENT.trim_end();
        if !is_ours || line.trim_end() != pattern(name) {
            kept += line;
        }
    }
    if kept != old && fs::write(&path, kept).is_ok() {
        say_line!("{} no longer ignores {}", path.display(), name.display());
    }
}

/// Matches the one name. What cannot be spelt in a line of text becomes a wildcard.
fn pattern(name: &OsStr) -> String {
    let mut pattern = String::from("/");
    for letter in name.to_string_lossy().chars() {
        match letter {
            '\\' | '*' | '?' | '[' | ' ' => pattern.extend(['\\', letter]),
            '\n' | '\r' | char::REPLACEMENT_CHARACTER => pattern.push('*'),
            _ => pattern.push(letter),
        }
    }
    pattern
}
