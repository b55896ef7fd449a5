//! The places where netplan takes more than one shape of YAML.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::more::{AddressOptions, Renderer};
use super::values::InterfaceAddress;
use super::{Devices, InterfaceId, Source};
use crate::base::findings::Refusal;

/// By hand, as serde's untagged enums lose the position of what is wrong.
impl<'de> Deserialize<'de> for Source {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Source;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("netplan settings, or the path of a file of them")
            }

            fn visit_str<E>(self, path: &str) -> Result<Source, E> {
                Ok(Source::File(path.into()))
            }

            fn visit_map<M: de::MapAccess<'de>>(self, map: M) -> Result<Source, M::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Source::Inline)
            }
        }

        from.deserialize_any(Either)
    }
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "u8")]
pub struct Version2;

impl TryFrom<u8> for Version2 {
    type Error = Refusal;

    fn try_from(version: u8) -> Result<Self, Refusal> {
        if version == 2 {
            Ok(Self)
        } else {
            Err(Refusal::new(
                "this is not netplan version 2",
                "write `version: 2`; other forms are made from it",
            ))
        }
    }
}

/// A section's devices, among which `renderer` may stand.
pub fn devices<'de, D, P>(from: D) -> Result<Devices<P>, D::Error>
where
    D: Deserializer<'de>,
    P: Deserialize<'de> + Default,
{
    struct Section<P>(PhantomData<P>);

    impl<'de, P: Deserialize<'de> + Default> de::Visitor<'de> for Section<P> {
        type Value = Devices<P>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a map of interfaces")
        }

        fn visit_map<M: de::MapAccess<'de>>(self, mut map: M) -> Result<Devices<P>, M::Error> {
            let mut devices = Devices::new();
            while let Some(key) = map.next_key::<InterfaceId>()? {
                if key.as_str() == "renderer" {
                    map.next_value::<Renderer>()?;
                } else {
                    devices.insert(key, map.next_value()?);
                }
            }
            Ok(devices)
        }
    }

    from.deserialize_map(Section(PhantomData))
}

/// An address, or a map from one to its options.
#[derive(Clone)]
pub struct AddressItem {
    pub address: InterfaceAddress,
    pub options: Option<AddressOptions>,
}

impl<'de> Deserialize<'de> for AddressItem {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = AddressItem;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("one address with its prefix length")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<AddressItem, E> {
                let address = text.parse().map_err(E::custom)?;
                Ok(AddressItem {
                    address,
                    options: None,
                })
            }

            fn visit_map<M: de::MapAccess<'de>>(self, mut map: M) -> Result<AddressItem, M::Error> {
                match (map.next_entry()?, map.next_key::<de::IgnoredAny>()?) {
                    (Some((address, options)), None) => Ok(AddressItem { address, options }),
                    _ => Err(de::Error::invalid_type(de::Unexpected::Map, &self)),
                }
            }
        }

        from.deserialize_any(Either)
    }
}

impl Serialize for AddressItem {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.options {
            Some(options) => BTreeMap::from([(self.address, options)]).serialize(to),
            None => self.address.serialize(to),
        }
    }
}
