//! The section `backup`.

use std::num::NonZeroU16;

use schemars::JsonSchema;
use serde::Deserialize;

use super::schedule::Schedule;
use crate::base::findings::Refusal;
use crate::base::values::{is_name, is_word, not_a};

const DEFAULT_KEEP: u16 = 28;
const DEFAULT_REGION: &str = "us-east-1";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Backup {
    /// A bucket for the snapshots. Its keys are `backup_access_key` and `backup_secret_key` in the
    /// secrets file.
    pub s3: Option<Bucket>,
    /// When each server takes a snapshot, beside the one at each boot. Default: `0 */6 * * *`.
    pub schedule: Option<Schedule>,
    /// How many snapshots stay in the bucket. Default: 28.
    pub keep: Option<NonZeroU16>,
    /// Whether a server with `data_disks` keeps its last four snapshots there. Default: true.
    pub data_disks: Option<bool>,
}

impl Backup {
    pub fn keep(&self) -> u16 {
        self.keep.map_or(DEFAULT_KEEP, NonZeroU16::get)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bucket {
    /// The S3 server. Default: that of AWS in `region`.
    pub endpoint: Option<S3Endpoint>,
    /// It must exist.
    pub bucket: BucketName,
    /// Each cluster has a folder of its own in this one. Default: the top of the bucket.
    pub folder: Option<BucketFolder>,
    /// Default: `us-east-1`.
    pub region: Option<Region>,
}

impl Bucket {
    pub fn region(&self) -> &str {
        self.region.as_ref().map_or(DEFAULT_REGION, |region| region)
    }

    /// With the bucket in the path, which needs no DNS name or certificate of its own.
    pub fn url(&self) -> String {
        match &self.endpoint {
            Some(endpoint) => format!("{}{}", endpoint.0, self.bucket),
            None => format!("https://s3.{}.amazonaws.com/{}", self.region(), self.bucket),
        }
    }
}

checked!(
    /// `HOST` or `HOST:PORT`, reached by HTTPS unless it starts with `http://`.
    S3Endpoint(url::Url) = parse_endpoint
);

fn parse_endpoint(text: &str) -> Result<url::Url, Refusal> {
    let scheme = if text.contains("://") { "" } else { "https://" };
    let is_server = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.host_str().is_some_and(|host| is_word(host, 253, ".-_"))
            && url.path() == "/"
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    };
    match url::Url::parse(&format!("{scheme}{text}")) {
        Ok(url) if is_server(&url) => Ok(url),
        _ => Err(Refusal::new(
            "this is not the address of an S3 server",
            "write it like s3.example.com or https://10.0.0.2:9000, without the bucket or a login",
        )),
    }
}

checked!(
    /// Letters, digits, `-`, `_` and `.`.
    BucketName(String) = parse_bucket_name
);

fn parse_bucket_name(text: &str) -> Result<String, Refusal> {
    if is_name(text, 255, "-_.") {
        Ok(text.into())
    } else {
        let hint = "give the name alone, without `s3://`; a folder goes in `folder`";
        Err(not_a("a bucket's name", text, hint))
    }
}

checked!(
    /// Names of letters, digits, `-`, `_` and `.`, with `/` between them.
    BucketFolder(String) = parse_folder
);

fn parse_folder(text: &str) -> Result<String, Refusal> {
    let folder = text.trim_matches('/');
    let is_part = |part| is_word(part, 200, "-_.") && !matches!(part, "." | "..");
    if folder.len() <= 800 && folder.split('/').all(is_part) {
        Ok(folder.into())
    } else {
        let hint = "use letters, digits and `-_.`, as in backups/prod; or leave it out";
        Err(not_a("a folder that nodes can write to", text, hint))
    }
}

checked!(
    /// Such as `eu-central-1`.
    Region(String) = parse_region
);

fn parse_region(text: &str) -> Result<String, Refusal> {
    if is_name(text, 63, "-_") {
        Ok(text.into())
    } else {
        Err(not_a("a region", text, "write it like eu-central-1"))
    }
}

checked!(
    /// The name of a snapshot, or `latest`.
    Snapshot(String) = parse_snapshot
);

/// As scripts/node/backup.sh names them, and restore.sh renames them. A path's last part counts.
fn parse_snapshot(text: &str) -> Result<String, Refusal> {
    let name = text.rsplit('/').next().unwrap_or_default().to_lowercase();
    let shape = name
        .trim_end_matches("-again")
        .replace(|c: char| c.is_ascii_digit(), "0");
    match shape.as_str() {
        "latest" => Ok(name),
        "etcd-00000000t0000z" => Ok(format!(
            "etcd{}",
            name[4..].replace('t', "T").replace('z', "Z")
        )),
        _ => {
            let hint = "give `latest`, or a name such as etcd-20270131T1800Z";
            Err(not_a("the name of a snapshot", text, hint))
        }
    }
}
