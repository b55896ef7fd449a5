//! A plan as cloud-config. It only writes files and starts units, with keys that cloud-init 22.4
//! knows.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Form;
use crate::base::findings::bad_input;
use crate::base::yaml::{self, Map, typed};
use crate::plan::{File, Plan};

/// cloud-init takes a text for a MIME message if it finds `mime-version:` in this many bytes at its
/// start.
const SNIFFED: usize = 4096;

pub(super) fn write(plan: &Plan, form: Form) -> Result<Vec<u8>> {
    let document = typed::to_string(&document(plan, form)?);
    let start = &document.as_bytes()[..document.len().min(SNIFFED)];
    let mut padding = String::new();
    if start
        .to_ascii_lowercase()
        .windows(13)
        .any(|word| word == b"mime-version:")
    {
        padding = format!(
            "{:-<SNIFFED$}\n",
            "# This line keeps cloud-init from taking the file for MIME "
        );
    }
    Ok(format!("#cloud-config\n{padding}{document}").into_bytes())
}

pub(super) fn wrap(gzipped: &[u8]) -> Vec<u8> {
    format!(
        "Content-Type: multipart/mixed; boundary=\"=\"\nMIME-Version: 1.0\n\n--=\n\
         Content-Type: application/x-gzip\nContent-Transfer-Encoding: base64\n\n{}\n--=--\n",
        BASE64_STANDARD.encode(gzipped)
    )
    .into_bytes()
}

fn document(plan: &Plan, form: Form) -> Result<Map> {
    let ours = yaml::map(json!({
        "hostname": plan.hostname,
        // Otherwise the RHEL family takes the cloud's name.
        "fqdn": plan.hostname,
        "preserve_hostname": yaml::only_if_true(plan.hostname.is_none()),
        "ssh_authorized_keys": plan.ssh_keys,
        "write_files": plan.files.iter().map(|(path, file)| entry(path, file, form)).collect::<Vec<_>>(),
    }));
    let mut document = plan.cloud_config.clone();
    let commands = commands(&mut document, &plan.enabled_units.join(" "));
    if let Some(clash) = yaml::merge(&mut document, &ours).first() {
        return Err(bad_input(
            format!("your cloud-config sets `{clash}`, and so does cozybake"),
            "remove it there",
        ));
    }
    // Ours come first, as cloud-init writes no more files after one that fails.
    if let Some(Value::Array(files)) = document.get_mut("write_files") {
        files.rotate_right(plan.files.len());
    }
    document.insert("runcmd".into(), commands.into());
    Ok(document)
}

/// `runcmd`, with the user's own taken out of `document`. `sync` is for a power cut, as cloud-init
/// runs these only once.
fn commands(document: &mut Map, units: &str) -> Vec<Value> {
    let enable = format!("systemctl enable {units}");
    // Waiting for a unit would hang cloud-init.
    let start = format!("systemctl enable --now --no-block {units}");
    let waits = waits_for_next_boot(document, &start);
    let Some(Value::Array(theirs)) = document.shift_remove("runcmd") else {
        return vec![if waits { enable } else { start }.into(), "sync".into()];
    };
    // One of theirs may reboot the machine.
    let mut commands = vec![format!("{enable}; sync").into()];
    if !waits {
        // cloud-init makes one script of them all. Ours follow theirs however those end, even in a
        // syntax error.
        commands.push(format!("trap '{start}' EXIT").into());
    }
    commands.push("( :".into());
    commands.extend(theirs);
    commands.push(")".into());
    commands
}

/// `power_state` acts just after `runcmd`, and would cut the first installation of packages short.
/// Where a command decides on it, that command also starts the units if it says no.
fn waits_for_next_boot(document: &mut Map, start: &str) -> bool {
    let Some(Value::Object(state)) = document.get_mut("power_state") else {
        return false;
    };
    let theirs = match state.get("condition") {
        Some(Value::String(script)) => vec!["sh".into(), "-c".into(), script.as_str().into()],
        Some(Value::Array(words)) => words.clone(),
        fixed => return fixed != Some(&Value::Bool(false)),
    };
    let script = format!("\"$@\" || {{ {start}; exit 1; }}");
    let ours = ["sh", "-c", &script, "sh"].map(Value::from);
    state.insert("condition".into(), [&ours[..], &theirs].concat().into());
    true
}

fn entry(path: &str, file: &File, form: Form) -> Value {
    let bytes = &file.content.bytes;
    let (encoding, content) = match str::from_utf8(bytes) {
        _ if file.compresses_alone && form == Form::ProgramCompressed => (
            Some("gz+b64"),
            BASE64_STANDARD.encode(file.content.gzipped()),
        ),
        Ok(text) if !text.contains('\0') => (None, text.to_owned()),
        _ => (Some("b64"), BASE64_STANDARD.encode(bytes)),
    };
    let permissions = if file.mode == 0o644 {
        None
    } else {
        Some(format!("{:04o}", file.mode))
    };
    yaml::map(
        json!({"path": path, "permissions": permissions, "encoding": encoding, "content": content}),
    )
    .into()
}
