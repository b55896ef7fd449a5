//! Names and passwords that still stand for a variable, as a template left them.

use super::Cluster;
use crate::base::values::is_word;
use crate::base::yaml::Report;
use crate::config::proxy::decoded;

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    let config = &cluster.config;
    if let Some(proxy) = &config.proxy {
        for (key, text) in [("username", &proxy.username), ("password", &proxy.password)] {
            if let Some(text) = text {
                check_expanded(
                    text,
                    &format!("proxy.{key}"),
                    &format!("this {key}"),
                    report,
                );
            }
        }
        for (key, url) in [
            ("url", Some(&proxy.url)),
            ("https_url", proxy.https_url.as_ref()),
        ] {
            for part in url
                .iter()
                .flat_map(|url| [url.username(), url.password().unwrap_or_default()])
            {
                check_expanded(
                    &decoded(part),
                    &format!("proxy.{key}"),
                    "the login in this URL",
                    report,
                );
            }
        }
    }
    for (host, login) in &config.registries.auth {
        if login.password.as_ref().is_some_and(String::is_empty) {
            let at = format!("registries.auth.{host}.password");
            report.warn(at, "this password is empty", "give it, or remove the login");
        }
        for (key, text) in [
            ("username", Some(&login.username)),
            ("password", login.password.as_ref()),
        ] {
            if let Some(text) = text {
                let at = format!("registries.auth.{host}.{key}");
                check_expanded(text, &at, &format!("this {key}"), report);
            }
        }
    }
    let Some(secrets) = &cluster.secrets else {
        return;
    };
    if let (Some(text), Some(_)) = (&secrets.proxy_password, &config.proxy) {
        check_expanded(
            text,
            "proxy",
            "`proxy_password` in the secrets file",
            report,
        );
    }
    for (host, text) in &secrets.registry_passwords {
        if config.registries.auth.contains_key(host) {
            let what = format!("`{host}` under `registry_passwords` in the secrets file");
            check_expanded(text, &format!("registries.auth.{host}"), &what, report);
        }
    }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    text.trim().strip_prefix(start)?.strip_suffix(end)
}

/// The shell's `${NAME}` and `${NAME:-default}`, or the double braces of Jinja and of CI systems.
fn is_variable(text: &str) -> bool {
    let name = between(text, "${", "}").and_then(|inner| inner.split(':').next());
    name.is_some_and(|name| is_word(name, 100, "_"))
        || between(text, "{{", "}}").is_some()
        || between(text, "${{", "}}").is_some()
}

/// `$NAME`, or `${NAME}` among other text. A real password can look like these.
fn may_hold_variable(text: &str) -> bool {
    let is_in_capitals =
        |name: &str| is_word(name, 100, "_") && name.len() > 3 && name == name.to_uppercase();
    let in_braces = text
        .split("${")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0));
    in_braces.chain(text.strip_prefix('$')).any(is_in_capitals)
}

/// The finding never quotes `text`, which may be a real password after all.
pub fn check_expanded(text: &str, at: &str, what: &str, report: &mut Report) {
    let hint = "write the value itself: cozybake expands nothing";
    if is_variable(text) {
        let message = format!("{what} is a variable that was never expanded");
        report.error(at, message, hint);
    } else if may_hold_variable(text) {
        let message = format!("{what} looks like a variable that was never expanded");
        report.warn(at, message, hint);
    }
}
