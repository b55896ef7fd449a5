//! Accounts and their keys.
//!
//! A list of users replaces the image's, and the keys would then have no account, so `default` joins
//! it. But until 26.2, cloud-init lets the image's settings for that user, passwordless sudo among
//! them, win over an entry of the same name. It lets `user` win over the image, so that is where
//! such an entry goes.

use serde_json::{Value as Json, json};

use crate::base::values::{SshKey, check_user_name};
use crate::base::yaml::{Map, Report, typed};
use crate::catalog::profile::Profile;
use crate::catalog::provider::Provider;

const KEYS: &str = "ssh_authorized_keys";
/// Default users that are named after a cloud, or after no distro.
const CLOUD_USERS: [&str; 5] = ["azureuser", "cloud-user", "ec2-user", "opc", "suse"];

/// Of one file. It mends the keys that can be mended.
pub(super) fn check(settings: &mut Map, report: &mut Report) {
    if let Some(keys) = settings.get_mut(KEYS) {
        check_keys(keys, KEYS, report);
    }
    if let Some(Json::Object(user)) = settings.get_mut("user") {
        check_user(user, "user", report);
    }
    if let Some(Json::Array(users)) = settings.get_mut("users") {
        for (index, user) in users.iter_mut().enumerate() {
            if let Json::Object(user) = user {
                check_user(user, &format!("users.{index}"), report);
            }
        }
    }
}

fn check_user(user: &mut Map, at: &str, report: &mut Report) {
    for (key, value) in user {
        let at = format!("{at}.{key}");
        match key.replace('-', "_").as_str() {
            KEYS => check_keys(value, &at, report),
            "name" => {
                let checked = value.as_str().map_or(Ok(()), check_user_name);
                report.accept(at, checked);
            }
            "expiredate" if value.is_string() && !typed::is_text(value) => report.warn(
                at,
                "cloud-init ignores a date that is not text, so this account would never expire",
                "put it in quotes",
            ),
            _ => {}
        }
    }
}

fn check_keys(keys: &mut Json, at: &str, report: &mut Report) {
    match keys {
        Json::Null => {}
        Json::Array(keys) => {
            for (index, key) in keys.iter_mut().enumerate() {
                check_keys(key, &format!("{at}.{index}"), report);
            }
        }
        Json::Object(keys) => {
            for (name, key) in keys {
                check_keys(key, &format!("{at}.{name}"), report);
            }
        }
        key => {
            let text = key.as_str().map_or(key.to_string(), String::from);
            if let Some(mended) = report.accept(at, SshKey::mended_lines(&text)) {
                *key = mended.into();
            }
        }
    }
}

/// Whether the user asks for no account at all, not even the image's.
pub(super) fn are_none(settings: &Map) -> bool {
    settings.get("users") == Some(&json!([])) && !is_set(settings.get("user"))
}

/// Whether the keys of the cluster file, of the top level and of the provider open an account.
pub(super) fn take_shared_keys(settings: &Map) -> bool {
    !are_none(settings) || settings.get("disable_root") == Some(&json!(false))
}

pub(super) fn has_shared_keys(settings: &Map) -> bool {
    is_set(settings.get(KEYS))
}

pub(super) fn give_a_way_in(settings: &Map) -> bool {
    let has = |key: &str| is_set(settings.get(key));
    let chpasswd = settings.get("chpasswd").unwrap_or(&Json::Null);
    let listed = settings.get("users").and_then(Json::as_array);
    let mut entries = listed.into_iter().flatten().chain(settings.get("user"));
    (has(KEYS) && take_shared_keys(settings))
        || ((has("password") || has("ssh_import_id")) && !are_none(settings))
        || is_set(chpasswd.get("users"))
        || is_set(chpasswd.get("list"))
        || entries.any(|user| can_log_in(&as_entry(user)))
}

fn can_log_in(user: &Map) -> bool {
    let has = |key: &str| is_set(user.get(key));
    let has_password = has("passwd") || has("hashed_passwd") || has("plain_text_passwd");
    let is_unlocked = user.get("lock_passwd") == Some(&json!(false));
    has(KEYS) || has("ssh_import_id") || has("snapuser") || (has_password && is_unlocked)
}

fn is_set(value: Option<&Json>) -> bool {
    match value {
        None | Some(Json::Null) => false,
        Some(Json::String(text)) => !text.is_empty(),
        Some(Json::Array(items)) => items.iter().any(|item| is_set(Some(item))),
        Some(Json::Object(entries)) => !entries.is_empty(),
        Some(_) => true,
    }
}

/// In `users`, cloud-init also reads `lock-passwd` and the like.
fn as_entry(user: &Json) -> Map {
    let entries = user.as_object().into_iter().flatten();
    entries
        .map(|(key, value)| (key.replace('-', "_"), value.clone()))
        .collect()
}

/// An item of `users` is a map, names with commas between them, or a list of those.
fn names(user: &Json) -> Vec<&str> {
    match user {
        Json::String(text) => text.split(',').map(str::trim).collect(),
        Json::Array(items) => items.iter().flat_map(names).collect(),
        Json::Object(entry) => vec![
            entry
                .get("name")
                .and_then(Json::as_str)
                .unwrap_or("default"),
        ],
        _ => Vec::new(),
    }
}

/// Only the image knows, so these are the names that the makers of images use.
fn may_be_default(name: &str, profile: &Profile, provider: Provider) -> bool {
    match name {
        "admin" => {
            profile.os_id == "debian" && matches!(provider, Provider::Aws | Provider::Generic)
        }
        "root" => matches!(provider, Provider::Hetzner | Provider::Digitalocean),
        _ => CLOUD_USERS.contains(&name) || profile.os_id.split('-').next() == Some(name),
    }
}

pub(super) fn keep_default(settings: &mut Map, profile: &Profile, provider: Provider) {
    // With `user`, cloud-init adds `default` itself.
    if are_none(settings) || is_set(settings.get("user")) {
        return;
    }
    let Some(Json::Array(users)) = settings.get_mut("users") else {
        return;
    };
    let listed: Vec<_> = users.iter().flat_map(names).collect();
    if listed.contains(&"default") {
        return;
    }
    let own = listed
        .into_iter()
        .find(|name| may_be_default(name, profile, provider))
        .map(String::from);
    users.insert(0, "default".into());
    let Some(name) = own else {
        return;
    };

    let entries: Vec<_> = users
        .extract_if(.., |user| names(user) == [name.as_str()])
        .collect();
    // The first to set a key wins, and the image's rights come only with the word `default`.
    let last = json!({"name": name, "sudo": null, "groups": ""});
    let mut user = Map::new();
    for (key, value) in entries.iter().chain([&last]).flat_map(as_entry) {
        user.entry(key).or_insert(value);
    }
    // For the default user, cloud-init looks for these at the top level only.
    if let Some(ids) = user.shift_remove("ssh_import_id") {
        let all = settings.entry("ssh_import_id").or_insert(Json::Null);
        let as_list = |ids| match ids {
            Json::Array(ids) => ids,
            Json::Null => Vec::new(),
            one => vec![one],
        };
        *all = [as_list(all.take()), as_list(ids)].concat().into();
    }
    settings.insert("user".into(), user.into());
}
