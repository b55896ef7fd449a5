//! An image's partition table: GPT, or the four primary partitions of an MBR.

use std::fs::File;
use std::os::unix::fs::FileExt;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::little_endian;

/// The type of an EFI system partition, as GPT stores it.
const ESP: [u8; 16] = *b"\x28\x73\x2a\xc1\x1f\xf8\xd2\x11\xba\x4b\x00\xa0\xc9\x3e\xc9\x3b";

#[derive(Deserialize, Serialize)]
pub(super) struct Table {
    /// An MBR does not say, and is taken to have 512.
    pub sector_size: u64,
    pub is_gpt: bool,
    pub has_bios_loader: bool,
    /// The number of the EFI system partition.
    pub esp: Option<usize>,
    pub partitions: Vec<Partition>,
}

/// In bytes.
#[derive(Deserialize, Serialize)]
pub(super) struct Partition {
    pub start: u64,
    pub length: u64,
}

impl Table {
    /// The error says what is wrong with the image.
    pub fn read(image: &File, size: u64) -> Result<Self> {
        let mbr = read(image, 0, 512)?;
        ensure!(mbr[510..] == [0x55, 0xaa], "it has no partition table");
        let mut table = Self {
            sector_size: 512,
            is_gpt: mbr[446..510].chunks(16).any(|entry| entry[4] == 0xee),
            has_bios_loader: mbr[..440].iter().any(|byte| *byte != 0),
            esp: None,
            partitions: Vec::new(),
        };
        if table.is_gpt {
            table.add_gpt_entries(image)?;
        } else {
            for (entry, number) in mbr[446..510].chunks(16).zip(1..) {
                if entry[4] != 0 {
                    let (first, count) =
                        (little_endian(&entry[8..12]), little_endian(&entry[12..]));
                    table.add(number, first, count, entry[4] == 0xef);
                }
            }
        }
        let ends = table.partitions.iter();
        let end = ends.map(|it| it.start.saturating_add(it.length)).max();
        let end = end.context("it has no partitions")?;
        ensure!(
            end <= size && size.is_multiple_of(table.sector_size),
            "it is cut off: it has {size} bytes, and its partitions end at {end}"
        );
        ensure!(
            table.has_bios_loader || table.esp.is_some(),
            "it has neither a BIOS boot loader nor an EFI system partition"
        );
        Ok(table)
    }

    fn add_gpt_entries(&mut self, image: &File) -> Result<()> {
        let has_header = |at: &u64| read(image, *at, 8).is_ok_and(|bytes| bytes == b"EFI PART");
        let sector_size = [512, 4096].into_iter().find(has_header);
        self.sector_size = sector_size.context("its GPT has no header")?;
        let header = read(image, self.sector_size, 92)?;
        let [first, count, width] = [72..80, 80..84, 84..88].map(|at| little_endian(&header[at]));
        ensure!(width == 128 && count <= 4096, "its GPT is damaged");
        let at = first.saturating_mul(self.sector_size);
        for (entry, number) in read(image, at, count * width)?.chunks(128).zip(1..) {
            if entry[..16] != [0; 16] {
                let (first, last) = (little_endian(&entry[32..40]), little_endian(&entry[40..48]));
                let count = last.saturating_add(1).saturating_sub(first);
                self.add(number, first, count, entry[..16] == ESP);
            }
        }
        Ok(())
    }

    fn add(&mut self, number: usize, first: u64, count: u64, is_esp: bool) {
        if is_esp {
            self.esp.get_or_insert(number);
        }
        self.partitions.push(Partition {
            start: first.saturating_mul(self.sector_size),
            length: count.saturating_mul(self.sector_size),
        });
    }
}

fn read(image: &File, at: u64, length: u64) -> Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    let read = image.read_exact_at(&mut bytes, at).ok();
    read.context("it is cut off within its partition table")?;
    Ok(bytes)
}
