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

/// The finding never quotes `text`, which may be a real password after all.
pub fn check_expanded(text: &str, at: &str, what: &str, report: &mut Report) {
    let between = |start, end| text.trim().strip_prefix(start)?.strip_suffix(end);
    // The shell's `${NAME}` and `${NAME:-default}`, and the double braces of Jinja and of CI systems.
    let is_variable = between("${", "}")
        .is_some_and(|inner| is_word(inner.split(':').next().unwrap_or(inner), 100, "_"))
        || between("{{", "}}").or(between("${{", "}}")).is_some();
    let is_shouted =
        |name: &str| is_word(name, 100, "_") && name.len() > 3 && name == name.to_uppercase();
    let may_be_one = between("$", "").is_some_and(is_shouted)
        || text.split("${").skip(1).any(|rest| {
            rest.split_once('}')
                .is_some_and(|(name, _)| is_shouted(name))
        });
    let hint =
        "write the value itself: cozybake expands nothing. SOPS can encrypt the secrets file";
    if is_variable {
        report.error(
            at,
            format!("{what} is a variable that was never expanded"),
            hint,
        );
    } else if may_be_one {
        report.warn(
            at,
            format!("{what} looks like a variable that was never expanded"),
            hint,
        );
    }
}
