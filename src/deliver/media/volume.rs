//! A labelled tree of files as ISO 9660 or FAT. Neither writer reads the clock, so equal trees give
//! equal bytes.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use hadris_fat::{FatOptions, VolumeLabel};
use hadris_fs::{Content, Node, Permissions, SetAttr, Tree};
use hadris_io::StdIo;
use hadris_iso::{AppendedPartition, BootEntry, BootInfo, ElTorito, Hybrid, IsoId, IsoOptions};
use hadris_storage::sync::{BlockDevice, StreamDevice};
use hadris_storage::{BlockIndex, BlockSize};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Filesystem {
    #[strum(to_string = "ISO 9660")]
    Iso,
    #[strum(to_string = "FAT")]
    Fat,
}

pub struct Volume {
    label: &'static str,
    tree: Tree,
    /// What the files take where each is rounded up to the largest cluster.
    room: u64,
    pub boot: Option<Boot>,
}

/// What makes an ISO boot, from a drive and from a stick.
pub struct Boot {
    /// The path of ISOLINUX in the volume.
    pub bios_loader: &'static str,
    pub mbr_code: Vec<u8>,
    /// The EFI system partition.
    pub esp: Vec<u8>,
}

impl Boot {
    fn add_to(&self, options: IsoOptions) -> IsoOptions {
        let bios = BootEntry::bios(self.bios_loader)
            .with_load_size(4)
            .with_boot_info(BootInfo::Table);
        let catalog = ElTorito::new()
            .with_entry(bios)
            .with_entry(BootEntry::uefi_appended(0));
        let table = Hybrid::gpt_hybrid_mbr()
            .with_bootstrap(&self.mbr_code)
            .with_appended(AppendedPartition::esp(Content::bytes(self.esp.clone())));
        options.with_el_torito(catalog).with_hybrid(table)
    }
}

const MIB: u64 = 1 << 20;
const SECTOR: BlockSize = BlockSize::new(512).unwrap();

impl Volume {
    pub fn new(label: &'static str) -> Self {
        Self {
            label,
            tree: Tree::new(),
            room: 0,
            boot: None,
        }
    }

    /// Folders on the way are made.
    pub fn add(&mut self, path: &str, bytes: impl Into<Vec<u8>>) -> Result<()> {
        self.insert(path, Content::bytes(bytes))
    }

    /// The file is read only when the volume is written.
    pub fn add_file(&mut self, path: &str, source: &Path) -> Result<()> {
        self.insert(
            path,
            hadris_fs::host::file(source)
                .with_context(|| format!("reading {}", source.display()))?,
        )
    }

    fn insert(&mut self, path: &str, content: Content) -> Result<()> {
        self.room += content.len().next_multiple_of(64 << 10);
        let only_root = SetAttr::new().with_permissions(Permissions::new(0o600));
        self.tree
            .insert(path, Node::file(content).with_attrs(only_root))
            .with_context(|| format!("adding {path}"))
    }

    /// Into an empty file, such as `output::write_with` gives.
    pub fn write(&self, file: &File, filesystem: Filesystem) -> Result<()> {
        // The library's device for files waits for the disk, which no other output that can be made
        // again does.
        let mut device = StreamDevice::new_growable(StdIo::new(file), SECTOR)?;
        let written = match filesystem {
            Filesystem::Iso => {
                let mut options = IsoOptions::new()
                    .with_id(IsoId::Volume, self.label)
                    .with_joliet()
                    .with_rock_ridge();
                if let Some(boot) = &self.boot {
                    options = boot.add_to(options);
                }
                hadris_iso::sync::write(device, &self.tree, &options).map_err(anyhow::Error::from)
            }
            Filesystem::Fat => {
                let label = VolumeLabel::new(self.label)
                    .map_err(|_| anyhow!("{} is not a FAT label", self.label))?;
                let size = (self.room + self.room / 50 + MIB).next_multiple_of(MIB);
                let report = hadris_fat::sync::write(
                    &mut device,
                    &self.tree,
                    &FatOptions::new().with_label(label).with_size(size),
                );
                report
                    .map_err(Into::into)
                    .and_then(|report| restore_case(device, self.label).map(|()| report))
            }
        };
        let size = written
            .with_context(|| format!("writing the {filesystem} volume {}", self.label))?
            .size();
        Ok(file.set_len(size)?)
    }
}

/// The FAT writer puts the label in upper case, but MicroOS waits for /dev/disk/by-label/ignition.
fn restore_case(mut device: impl BlockDevice, label: &str) -> Result<()> {
    let mut patch = |index: u64| {
        let mut sector = [0; 512];
        device
            .read_blocks(BlockIndex::new(index), &mut sector)
            .ok()?;
        let padded = format!("{:11}", label.to_uppercase());
        if let Some(at) = sector[..96]
            .windows(11)
            .position(|bytes| bytes == padded.as_bytes())
        {
            sector[at..at + label.len()].copy_from_slice(label.as_bytes());
        }
        device
            .write_blocks(BlockIndex::new(index), &sector)
            .ok()
            .map(|()| sector)
    };
    let boot = patch(0).context("labelling the boot sector")?;
    let field = |at: usize, width| {
        boot[at..at + width]
            .iter()
            .rfold(0, |sum, byte| sum << 8 | u64::from(*byte))
    };
    // FAT32 has a wider field for the size of a table, and a copy of the boot sector.
    let (table, boot_copy) = if field(22, 2) == 0 {
        (field(36, 4), field(50, 2))
    } else {
        (field(22, 2), 0)
    };
    let root_folder = field(14, 2) + field(16, 1) * table;
    patch(boot_copy)
        .and(patch(root_folder))
        .map(drop)
        .context("labelling the root folder")
}
