//! The search that follows every scenario: no token or key in a journal, console, process list or
//! world-readable file.

use crate::guest::Guest;
use crate::sandbox::processes;
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

/// Prints secrets that only the machine knows, as in the one-line form.
const OWN_SECRETS: &str = "cat /etc/rancher/node/password /var/lib/rancher/k3s/server/{token,agent-token} 2>/dev/null || true";

/// Reads secrets on standard input and names the places that hold one.
const SEARCH: &str = r#"set +e +o pipefail; secrets=$(cat)
holds() { grep -aF -f <(printf '%s\n' "$secrets") "$@"; }
journalctl --all --output export | holds -q && echo 'the journal'
cat /proc/[0-9]*/cmdline 2>/dev/null | holds -q && echo 'the process list'
systemctl show '*' | holds -q && echo 'the properties of a unit'
mapfile -d '' files < <(find /etc /home /opt /root /run /tmp /usr/local /var \( -path /opt/lab -o -path /var/lib/dpkg \
    -o -type d ! -perm -o+x \) -prune -o -type f -perm -o+r -size -4M -print0 2>/dev/null)
holds -ls -- "${files[@]}"
true"#;

/// Collects the command lines of a scenario's processes, containers included, while it runs.
pub(crate) struct ProcessWatch(Arc<Mutex<BTreeSet<String>>>);

impl ProcessWatch {
    pub fn start(cgroup: PathBuf) -> Self {
        let seen = Arc::<Mutex<BTreeSet<String>>>::default();
        let watched = Arc::downgrade(&seen);
        thread::spawn(move || {
            while let Some(seen) = watched.upgrade() {
                let lines = processes(&cgroup)
                    .into_iter()
                    .filter_map(|pid| fs::read_to_string(format!("/proc/{pid}/cmdline")).ok());
                seen.lock().unwrap().extend(lines);
                drop(seen);
                thread::sleep(Duration::from_millis(500));
            }
        });
        Self(seen)
    }

    pub fn seen(&self) -> Vec<String> {
        self.0.lock().unwrap().iter().cloned().collect()
    }
}

/// Those of the secrets file, and those that only these guests know.
pub(crate) fn secrets(secrets_file: &Path, guests: &[&Guest]) -> BTreeSet<String> {
    let mut secrets = BTreeSet::new();
    if let Ok(text) = fs::read_to_string(secrets_file) {
        collect(&serde_saphyr::from_str(&text).unwrap(), &mut secrets);
        assert!(
            !secrets.is_empty(),
            "the lab recognises no secret in {}",
            secrets_file.display()
        );
    }
    for guest in guests {
        for line in guest.exec(OWN_SECRETS, &[]).stdout.lines() {
            collect(&line.into(), &mut secrets);
        }
    }
    secrets
}

/// Names each place that holds a secret. Of a guest that is off, only the console can be searched.
pub(crate) fn search(
    secrets_file: &Path,
    guests: &[Guest],
    command_lines: &[String],
) -> Vec<String> {
    let reachable: Vec<_> = guests
        .iter()
        .filter(|guest| guest.exec("true", &[]).ok())
        .collect();
    let secrets = secrets(secrets_file, &reachable);
    if secrets.is_empty() {
        return Vec::new();
    }

    let holds = |text: &str| secrets.iter().any(|secret| text.contains(secret));
    let programs = command_lines
        .iter()
        .filter(|line| holds(line))
        .filter_map(|line| line.split('\0').next());
    let mut places: Vec<_> = programs
        .map(|program| format!("the arguments of {program}"))
        .collect();
    places.extend(
        guests
            .iter()
            .filter(|guest| holds(&guest.console()))
            .map(|guest| format!("{}: the console", guest.name())),
    );
    let list = secrets.iter().cloned().collect::<Vec<_>>().join("\n");
    for guest in reachable {
        let found = guest
            .exec(SEARCH, list.as_bytes())
            .result()
            .unwrap_or_else(|error| format!("not searched: {error}"));
        places.extend(
            found
                .lines()
                .map(|place| format!("{}: {place}", guest.name())),
        );
    }
    places
}

/// The telling part of each secret: a token's password, or the first line of a private key.
fn collect(value: &Value, secrets: &mut BTreeSet<String>) {
    match value {
        Value::Object(map) => map.values().for_each(|value| collect(value, secrets)),
        Value::Array(list) => list.iter().for_each(|value| collect(value, secrets)),
        Value::String(text) if text.contains("PRIVATE KEY") => {
            secrets.extend(text.lines().nth(1).map(String::from))
        }
        Value::String(text) if text.len() >= 16 && !text.contains("CERTIFICATE") => {
            secrets.extend(text.rsplit(':').next().map(String::from))
        }
        _ => {}
    }
}
