//! A raw disk as compressed pieces, each of which is fetched, verified and written on its own. Long
//! runs of zeros get no piece.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;
use rayon::prelude::*;
use rustix::fs::{SeekFrom, seek};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use crate::base::gzip;
use crate::base::values::Sha256;

/// The first piece, with the partition table's first sectors. It is written last.
const HEAD: u64 = 8 << 10;
/// The shortest run of zeros that is left out.
const BLOCK: u64 = 1 << 20;
const LARGEST_PIECE: u64 = 16 * BLOCK;
/// Each holds a piece twice in memory.
const THREADS: usize = 4;
/// Of common servers' network cards and disk controllers. Kernels for clouds leave them out.
const DRIVERS: [&str; 6] = ["bnxt_en", "i40e", "igb", "megaraid_sas", "mpt3sas", "tg3"];

/// Together, an image's pieces cover all of it.
#[derive(Deserialize, Serialize)]
pub(super) struct Piece {
    pub start: u64,
    pub length: u64,
    /// Of the gzip file, and its name. Zeros have none.
    pub sha256: Option<String>,
}

/// Writes the pieces to `folder`. Also returns the [`DRIVERS`] that the image names nowhere.
pub(super) fn cut(raw: &File, size: u64, folder: &Path) -> Result<(Vec<Piece>, Vec<String>)> {
    let pack = |range: Range<u64>| {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        raw.read_exact_at(&mut bytes, range.start)?;
        let packed = gzip::gzip(&bytes);
        let sha256 = Sha256::of(&packed).to_string();
        fs::write(folder.join(&sha256), packed)?;
        Ok((range, sha256, drivers_named_in(&bytes)))
    };
    let ranges = ranges_with_data(raw, size)?;
    let threads = rayon::current_num_threads().min(THREADS);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?;
    let packed: Vec<_> =
        pool.install(|| ranges.into_par_iter().map(pack).collect::<Result<_>>())?;

    let piece = |range: Range<u64>, sha256| Piece {
        start: range.start,
        length: range.end - range.start,
        sha256,
    };
    let (mut pieces, mut missing, mut end) = (Vec::new(), BTreeSet::from(DRIVERS), 0);
    for (range, sha256, drivers) in packed {
        pieces.push(piece(end..range.start, None));
        end = range.end;
        pieces.push(piece(range, Some(sha256)));
        missing.retain(|name| !drivers.contains(name));
    }
    pieces.push(piece(end..size, None));
    pieces.retain(|piece| piece.length > 0);
    Ok((pieces, missing.into_iter().map(String::from).collect()))
}

fn ranges_with_data(raw: &File, size: u64) -> Result<Vec<Range<u64>>> {
    let (mut block, zeros) = (vec![0; BLOCK as usize], vec![0; BLOCK as usize]);
    let (mut ranges, mut start) = (Vec::<Range<u64>>::new(), HEAD);
    while start < size {
        // Holes need not be read. Not every file system knows of them.
        match seek(raw, SeekFrom::Data(start)) {
            Ok(data) => start = start.max(data - data % BLOCK),
            Err(Errno::NXIO) => break,
            Err(_) => {}
        }
        let end = (start + 1).next_multiple_of(BLOCK).min(size);
        let bytes = &mut block[..(end - start) as usize];
        raw.read_exact_at(bytes, start)?;
        if *bytes != zeros[..bytes.len()] {
            match ranges.last_mut() {
                Some(last) if last.end == start && end - last.start <= LARGEST_PIECE => {
                    last.end = end;
                }
                _ => ranges.push(start..end),
            }
        }
        start = end;
    }
    ranges.insert(0, 0..HEAD.min(size));
    Ok(ranges)
}

/// Every file system keeps a file's name as plain bytes, so this needs to know none of them.
fn drivers_named_in(bytes: &[u8]) -> Vec<&'static str> {
    let mut found = Vec::new();
    for end in memchr::memmem::find_iter(bytes, ".ko") {
        let is_here = |name: &&str| bytes[..end].ends_with(name.as_bytes());
        found.extend(DRIVERS.into_iter().find(is_here));
    }
    found
}
