//! Compression, as tight as user-data needs it.

use libdeflater::{CompressionLvl, Compressor};

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    gzip_at(6, bytes)
}

/// libdeflate's searching levels save some 250 bytes of AWS's 16 KiB. They take longer than all the
/// rest of a render, and far too long for large input.
pub fn gzip_tightly(bytes: &[u8]) -> Vec<u8> {
    if bytes.len() < 128 << 10 {
        gzip_at(10, bytes)
    } else {
        gzip(bytes)
    }
}

fn gzip_at(level: i32, bytes: &[u8]) -> Vec<u8> {
    let level = CompressionLvl::new(level).expect("levels go up to 12");
    let mut compressor = Compressor::new(level);
    let mut gzipped = vec![0; compressor.gzip_compress_bound(bytes.len())];
    let length = compressor
        .gzip_compress(bytes, &mut gzipped)
        .expect("the buffer is as large as the bound");
    gzipped.truncate(length);
    gzipped
}
