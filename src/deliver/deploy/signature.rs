//! The signature of an `InRelease` file. Of all OpenPGP, this reads only what Debian's release key
//! makes: a version 4 Ed25519 signature on clear text (RFC 4880, sections 5.2 and 7).

use aws_lc_rs::signature::{ED25519, UnparsedPublicKey};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256, Sha512};

/// The text that `key` has signed, and nothing that stands around it.
pub(super) fn signed_text(file: &str, key: &[u8]) -> Option<String> {
    let (message, armour) = file.split_once("\n-----BEGIN PGP SIGNATURE-----")?;
    let lines = after_headers(message).map(|line| line.strip_prefix("- ").unwrap_or(line));
    let lines: Vec<_> = lines.map(|it| it.trim_end_matches([' ', '\t'])).collect();
    let text = lines.join("\r\n");
    let encoded = after_headers(armour).skip_while(|line| line.is_empty());
    let encoded: String = encoded
        .take_while(|it| !it.starts_with(['=', '-']))
        .collect();
    let packets = BASE64_STANDARD.decode(encoded).ok()?;
    let mut rest = &packets[..];
    loop {
        if verify(next_packet(&mut rest)?, &text, key).is_some() {
            return Some(text);
        }
    }
}

/// The first line is the rest of a `BEGIN` line.
fn after_headers(block: &str) -> impl Iterator<Item = &str> {
    let lines = block.lines().skip(1);
    lines.skip_while(|line| !line.is_empty()).skip(1)
}

fn number(rest: &mut &[u8], width: usize) -> Option<usize> {
    let bytes = rest.split_off(..width)?.iter();
    Some(bytes.fold(0, |sum, byte| sum << 8 | usize::from(*byte)))
}

fn next_packet<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let tag = number(rest, 1)?;
    let is_old_format = tag & 0x40 == 0;
    let length = if is_old_format {
        number(rest, 1 << (tag & 3))?
    } else {
        match number(rest, 1)? {
            first @ ..192 => first,
            first @ 192..224 => ((first - 192) << 8) + number(rest, 1)? + 192,
            _ => number(rest, 4)?,
        }
    };
    rest.split_off(..length)
}

fn verify(packet: &[u8], text: &str, key: &[u8]) -> Option<()> {
    const ON_TEXT: u8 = 1;
    const EDDSA: u8 = 22;
    let mut rest = packet;
    let &[4, ON_TEXT, EDDSA, hash] = rest.split_off(..4)? else {
        return None;
    };
    let hashed_length = number(&mut rest, 2)?;
    rest.split_off(..hashed_length)?;
    let hashed = &packet[..6 + hashed_length];
    let unhashed_length = number(&mut rest, 2)?;
    // With the digest's first two bytes.
    rest.split_off(..unhashed_length + 2)?;
    let mut signature = [0; 64];
    for half in signature.chunks_mut(32) {
        let length = number(&mut rest, 2)?.div_ceil(8);
        half[32_usize.checked_sub(length)?..].copy_from_slice(rest.split_off(..length)?);
    }
    let length = (hashed.len() as u32).to_be_bytes();
    let signed = [text.as_bytes(), hashed, &[4, 0xff], &length].concat();
    let digest = match hash {
        8 => Sha256::digest(signed).to_vec(),
        10 => Sha512::digest(signed).to_vec(),
        _ => return None,
    };
    let key = UnparsedPublicKey::new(&ED25519, key);
    key.verify(&digest, &signature).ok()
}
