//! Reading the user's files.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::findings::Refusal;

pub const MAX_BYTES: u64 = 16 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            Refusal::new(
                format!("cannot read {}: {error}", path.display()),
                "check the path",
            )
        })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Refusal::new(
            format!("{} is over 16 MiB", path.display()),
            "check that this is the right file",
        ));
    }
    Ok(bytes)
}

/// UTF-8, or what a byte-order mark says, with Unix line ends.
pub fn read_text(path: &Path) -> Result<String, Refusal> {
    let bytes = read_bytes(path)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(Refusal::new(
            format!("{} is not UTF-8 text", path.display()),
            "save it as UTF-8",
        )),
    }
}
