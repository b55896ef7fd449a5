//! Reading the user's files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::findings::Refusal;

pub const MAX_BYTES: u64 = 16 << 20;
/// Its name in messages.
pub const STDIN: &str = "stdin";

pub fn read_bytes(path: &Path) -> Result<Vec<u8>, Refusal> {
    read_from(File::open(path), path)
}

fn read_from(source: io::Result<impl Read>, name: &Path) -> Result<Vec<u8>, Refusal> {
    let mut bytes = Vec::new();
    source
        .and_then(|source| source.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| {
            Refusal::new(
                format!("cannot read {}: {error}", name.display()),
                "check the path",
            )
        })?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Refusal::new(
            format!("{} is over 16 MiB", name.display()),
            "check that this is the right file",
        ));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String, Refusal> {
    decode(&read_bytes(path)?, path)
}

pub fn read_stdin() -> Result<String, Refusal> {
    let name = Path::new(STDIN);
    decode(&read_from(Ok(io::stdin()), name)?, name)
}

/// UTF-8, or what a byte-order mark says, with Unix line ends.
fn decode(bytes: &[u8], name: &Path) -> Result<String, Refusal> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.replace("\r\n", "\n")),
        _ => Err(Refusal::new(
            format!("{} is not UTF-8 text", name.display()),
            "save it as UTF-8",
        )),
    }
}
