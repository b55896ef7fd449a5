//! A disk that the user names.

use crate::base::findings::Refusal;
use crate::base::values::{is_plain_path, is_word, not_a};

checked!(
    /// A path under /dev, or a name in /dev/disk/by-id.
    Disk(String) = parse_disk
);

fn parse_disk(text: &str) -> Result<String, Refusal> {
    let path = if text.starts_with('/') {
        text.to_owned()
    } else {
        format!("/dev/disk/by-id/{text}")
    };
    let is_named = text.starts_with("/dev/") || text.contains('-');
    if is_named
        && path.starts_with("/dev/")
        && is_plain_path(&path)
        && is_word(&path, 255, "/-_.:+")
    {
        return Ok(path);
    }
    Err(not_a(
        "a disk",
        text,
        "give a path such as /dev/sdb, or better a name from /dev/disk/by-id",
    ))
}
