//! The disk that an installation erases: its name, or a description that only it fits.

use std::fmt::{self, Display};

use schemars::JsonSchema;
use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, de};

use super::disk::Disk;
use crate::base::findings::Refusal;
use crate::base::values::not_a;

#[derive(Clone, JsonSchema)]
#[schemars(untagged)]
pub enum InstallDisk {
    Named(Disk),
    Described(Description),
}

/// Exactly one disk must fit all of these.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "DiskDescription")]
pub struct Description {
    /// At least this large, give or take 1%.
    pub min_size: Option<DiskSize>,
    /// At most this large, give or take 1%.
    pub max_size: Option<DiskSize>,
    /// Its whole model, in which `*` stands for any text.
    pub model: Option<DiskModel>,
    /// The namespaces of one NVMe drive share theirs.
    pub serial: Option<Serial>,
    /// Its world wide name, or an NVMe namespace's id.
    pub wwn: Option<Wwn>,
}

impl InstallDisk {
    pub fn name(&self) -> Option<&Disk> {
        match self {
            Self::Named(disk) => Some(disk),
            Self::Described(_) => None,
        }
    }

    pub fn description(&self) -> Option<&Description> {
        match self {
            Self::Named(_) => None,
            Self::Described(description) => Some(description),
        }
    }
}

impl Description {
    /// Whether it means one disk in the world, and not any of a kind.
    pub fn is_unique(&self) -> bool {
        self.serial.is_some() || self.wwn.is_some()
    }

    /// What `disks_that_fit` of templates/installer/disks.sh takes. The bounds have some room, as
    /// a disk that is sold as 500 GB has 500.1, or 499.6 behind a RAID controller.
    pub fn arguments(&self) -> [String; 5] {
        let megabytes = |size: &DiskSize, percent| size.bytes() * percent / 100 / 1_000_000;
        let (min, max) = (self.min_size.as_ref(), self.max_size.as_ref());
        [
            min.map(|size| megabytes(size, 99).to_string()),
            max.map(|size| megabytes(size, 101).to_string()),
            self.model.as_deref().cloned(),
            self.serial.as_deref().cloned(),
            self.wwn.as_deref().cloned(),
        ]
        .map(Option::unwrap_or_default)
    }

    /// Each key that is given, with its value.
    pub fn terms(&self) -> Vec<(&'static str, &str)> {
        let all = [
            ("min_size", self.min_size.as_deref()),
            ("max_size", self.max_size.as_deref()),
            ("model", self.model.as_deref()),
            ("serial", self.serial.as_deref()),
            ("wwn", self.wwn.as_deref()),
        ];
        all.into_iter()
            .filter_map(|(key, value)| Some((key, value?.as_str())))
            .collect()
    }
}

/// Has no character that a boot script gives a meaning.
impl Display for InstallDisk {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(disk) => disk.fmt(f),
            Self::Described(description) => write!(f, "the disk with {description}"),
        }
    }
}

impl Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let terms = self.terms().into_iter();
        let terms: Vec<_> = terms.map(|(key, value)| format!("{key} {value}")).collect();
        f.write_str(&terms.join(" and "))
    }
}

impl serde::Serialize for InstallDisk {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// By hand, as serde's untagged enums lose the position of what is wrong.
impl<'de> Deserialize<'de> for InstallDisk {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = InstallDisk;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a disk's name, or a description such as `{max_size: 500G}`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<InstallDisk, E> {
                text.parse().map(InstallDisk::Named).map_err(E::custom)
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<InstallDisk, M::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map))
                    .map(InstallDisk::Described)
            }
        }

        from.deserialize_any(Either)
    }
}

checked!(
    /// Such as 480G or 1.92TB, which count in thousands as a disk's label does, or 447Gi.
    DiskSize(String) = parse_size
);

fn bytes_of(size: &str) -> Option<u64> {
    let (number, unit) = size.split_at(size.find(|c: char| c.is_ascii_alphabetic())?);
    let unit = unit.to_ascii_lowercase();
    let unit: u64 = match unit.strip_suffix('b').unwrap_or(&unit) {
        "m" => 1_000_000,
        "g" => 1_000_000_000,
        "t" => 1_000_000_000_000,
        "mi" => 1 << 20,
        "gi" => 1 << 30,
        "ti" => 1 << 40,
        _ => return None,
    };
    let bytes = number.trim_end().parse::<f64>().ok()? * unit as f64;
    (1e6..=1e15).contains(&bytes).then_some(bytes as u64)
}

fn parse_size(text: &str) -> Result<String, Refusal> {
    if bytes_of(text).is_none() {
        let hint = "write it with a unit, like 480G, 1.92T or 447Gi";
        return Err(not_a("a disk's size", text, hint));
    }
    Ok(text.split_whitespace().collect())
}

impl DiskSize {
    pub fn bytes(&self) -> u64 {
        bytes_of(self).expect("it was checked")
    }
}

checked!(
    /// A disk's model. Case does not count, and a space is the same as `_`.
    DiskModel(String) = parse_model
);

/// As `as_word` of templates/installer/disks.sh spells what a disk says of itself.
fn as_word(text: &str) -> Option<String> {
    let is_gap = |c: char| !c.is_ascii_alphanumeric() && !".-*".contains(c);
    let parts: Vec<_> = text.split(is_gap).filter(|part| !part.is_empty()).collect();
    let is_plain = text.len() <= 128 && text.chars().all(|c| c == ' ' || c.is_ascii_graphic());
    // A lone `-` is how a disk without the value is listed.
    Some(parts.join("_")).filter(|word| is_plain && !word.is_empty() && word != "-")
}

fn parse_model(text: &str) -> Result<String, Refusal> {
    let hint = "copy it from `lsblk -o MODEL`; `*` is the only wildcard";
    as_word(text)
        .filter(|_| !text.contains(['?', '[', '|']))
        .ok_or_else(|| not_a("a disk's model", text, hint))
}

checked!(
    /// A disk's whole serial number. Case and padding do not count.
    Serial(String) = parse_serial
);

fn parse_serial(text: &str) -> Result<String, Refusal> {
    let hint = "copy all of it from `lsblk -o SERIAL`; only `model` takes `*`";
    as_word(text)
        .filter(|word| !word.contains('*'))
        .ok_or_else(|| not_a("a serial number", text, hint))
}

checked!(
    /// Such as 0x5000c500a1b2c3d4, naa.5000C500A1B2C3D4 or eui.0025385b71b07e2f.
    Wwn(String) = parse_wwn
);

fn parse_wwn(text: &str) -> Result<String, Refusal> {
    let lower = text.to_ascii_lowercase();
    let mut rest = lower.as_str();
    for prefix in ["wwn-", "nvme-", "scsi-", "0x", "naa.", "eui.", "uuid."] {
        rest = rest.strip_prefix(prefix).unwrap_or(rest);
    }
    let mut digits = rest.replace([':', '-', ' '], "");
    // multipath and scsi_id start with the kind of the name: 2 for an EUI, 3 for an NAA.
    if digits.len() % 2 == 1 && digits.starts_with(['2', '3']) {
        digits.remove(0);
    }
    if [16, 24, 32].contains(&digits.len()) && hex::decode(&digits).is_ok() {
        return Ok(digits);
    }
    let hint = "copy its 16 or 32 hex digits from `lsblk -o WWN`, or use `serial`";
    Err(not_a("a WWN", text, hint))
}
