//! The section `proxy`.

use anyhow::Result;
use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::base::findings::Refusal;
use crate::base::values::{is_word, not_a};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Proxy {
    /// The proxy for all traffic that leaves the cluster.
    pub url: ProxyUrl,
    /// Another one for HTTPS.
    pub https_url: Option<ProxyUrl>,
    /// Hosts, `.domains` and networks to reach directly, beside the cluster's own.
    #[serde(default)]
    pub no_proxy: Vec<Exception>,
    /// For a proxy that asks for a login.
    pub username: Option<String>,
    /// Better kept as `proxy_password` in the secrets file.
    pub password: Option<String>,
}

impl Proxy {
    pub fn names_a_user(&self) -> bool {
        let mut urls = self.https_url.iter().chain([&self.url]);
        self.username.is_some() || urls.any(|url| !url.username().is_empty())
    }
}

checked!(
    /// Such as `http://proxy.example.com:3128`.
    ProxyUrl(url::Url) = parse_proxy_url
);

fn parse_proxy_url(text: &str) -> Result<url::Url, Refusal> {
    let is_proxy = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.host_str().is_some_and(|host| is_word(host, 253, ".-_"))
            && url.path() == "/"
            && url.query().or(url.fragment()).is_none()
    };
    match url::Url::parse(text) {
        Ok(url) if is_proxy(&url) => Ok(url),
        _ => Err(Refusal::new(
            "this is not the URL of a proxy",
            "write it like http://proxy.example.com:3128",
        )),
    }
}

checked!(
    /// A host, a `.domain` or a network.
    Exception(String) = parse_exception
);

fn parse_exception(text: &str) -> Result<String, Refusal> {
    let exception = text.trim_start_matches('*');
    if is_word(exception, 253, ".-_:/") {
        Ok(exception.into())
    } else {
        Err(not_a(
            "a host, a domain or a network",
            text,
            "give one an item, such as .example.com or 10.0.0.0/8",
        ))
    }
}

/// A name or a password from a URL.
pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
