//! What an unknown machine says of itself. Anyone on the network can send one, so only short words
//! of plain ASCII get past this file.

use crate::base::values::Mac;

pub const MAX_BYTES: usize = 32 << 10;
const MAX_TEXT: usize = 64;
const MAX_INTERFACES: usize = 64;
const MAX_DISKS: usize = 256;

#[derive(Default)]
pub struct Report {
    pub model: String,
    pub serial: String,
    pub processors: u32,
    pub processor_model: String,
    pub memory_kib: u64,
    pub interfaces: Vec<Interface>,
    pub disks: Vec<Disk>,
}

pub struct Interface {
    pub name: String,
    pub mac: Mac,
    pub has_link: bool,
    pub driver: String,
}

/// A line of `list_disks` in templates/installer/disks.sh, and what is on the disk.
pub struct Disk {
    pub device: String,
    pub megabytes: u32,
    /// Not on USB, and not a boot medium.
    pub is_fixed: bool,
    pub model: String,
    pub serial: String,
    pub wwn: String,
    pub contents: String,
}

fn plain(text: &str) -> String {
    let shown = |c: char| {
        if c == ' ' || c.is_ascii_graphic() {
            c
        } else {
            '?'
        }
    };
    text.trim().chars().take(MAX_TEXT).map(shown).collect()
}

impl Report {
    /// Leaves out each line that it does not understand, such as an InfiniBand card's.
    pub fn parse(bytes: &[u8]) -> Self {
        let mut report = Self::default();
        for line in String::from_utf8_lossy(bytes).lines() {
            let (key, rest) = line.split_once(' ').unwrap_or((line, ""));
            match key {
                "model" => report.model = plain(rest),
                "serial" => report.serial = plain(rest),
                "processors" => {
                    let (count, model) = rest.split_once(' ').unwrap_or((rest, ""));
                    report.processors = count.parse().unwrap_or_default();
                    report.processor_model = plain(model);
                }
                "memory" => report.memory_kib = rest.parse().unwrap_or_default(),
                "interface" => report.interfaces.extend(Interface::parse(rest)),
                "disk" => report.disks.extend(Disk::parse(rest)),
                _ => {}
            }
        }
        report.interfaces.truncate(MAX_INTERFACES);
        report.disks.truncate(MAX_DISKS);
        report
    }

    /// Indented, with a line break after each row.
    pub fn tables(&self) -> String {
        let machine = [
            self.model.clone(),
            self.serial.clone(),
            format!("{} x {}", self.processors, self.processor_model),
            format!("{:.1} GiB", self.memory_kib as f64 / f64::from(1 << 20)),
        ];
        let interfaces = self.interfaces.iter().map(Interface::row);
        let disks = self.disks.iter().map(Disk::row);
        [
            table(["MACHINE", "SERIAL", "PROCESSORS", "MEMORY"], [machine]),
            table(["INTERFACE", "MAC", "LINK", "DRIVER"], interfaces),
            table(["DISK", "SIZE", "MODEL", "SERIAL", "WWN", "HOLDS"], disks),
        ]
        .concat()
    }
}

fn words<const N: usize>(line: &str) -> Option<[String; N]> {
    let words: Vec<_> = line.split(' ').take(N + 1).map(plain).collect();
    words.try_into().ok()
}

impl Interface {
    fn parse(line: &str) -> Option<Self> {
        let [name, mac, state, driver] = words(line)?;
        Some(Self {
            name,
            mac: mac.parse().ok()?,
            has_link: state == "up",
            driver,
        })
    }

    fn row(&self) -> [String; 4] {
        let link = if self.has_link { "up" } else { "down" };
        [&self.name, self.mac.as_str(), link, &self.driver].map(String::from)
    }
}

impl Disk {
    fn parse(line: &str) -> Option<Self> {
        let [device, megabytes, kind, model, serial, wwn, contents] = words(line)?;
        Some(Self {
            device,
            megabytes: megabytes.parse().ok()?,
            is_fixed: kind == "disk",
            model,
            serial,
            wwn,
            contents,
        })
    }

    pub fn size(&self) -> String {
        format!("{:.1} GB", f64::from(self.megabytes) / 1000.0)
    }

    pub fn is_blank(&self) -> bool {
        self.contents == "blank"
    }

    fn row(&self) -> [String; 6] {
        let note = if self.is_fixed { "" } else { " (removable)" };
        [
            format!("{}{note}", self.device),
            self.size(),
            self.model.clone(),
            self.serial.clone(),
            self.wwn.clone(),
            self.contents.clone(),
        ]
    }
}

fn table<const N: usize>(titles: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [titles.map(String::from)].into_iter().chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max();
    let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or_default());
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().zip(widths);
        let line: String = cells
            .map(|(cell, width)| format!("  {cell:width$}"))
            .collect();
        text += line.trim_end();
        text += "\n";
    }
    text
}
