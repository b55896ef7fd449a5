//! The cluster file's JSON Schema, from the types that read it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::json;

use super::Config;
use crate::catalog::profile;

pub const FILE_NAME: &str = "cozybake.schema.json";

pub fn text() -> String {
    // Draft 7 is the newest that every YAML editor plug-in reads.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(as_the_reader_does));
    let mut schema = settings.into_generator().into_root_schema_for::<Config>();
    schema.insert("title".into(), crate::config::FILE_NAME.into());
    format!("{:#}\n", schema.as_value())
}

fn as_the_reader_does(schema: &mut Schema) {
    if schema.get("additionalProperties") == Some(&json!(false))
        && schema.get("properties").is_some()
    {
        let patterns = schema.ensure_object().entry("patternProperties");
        patterns.or_insert(json!({}))["^x-"] = json!({"description": "A place for YAML anchors."});
    }
    // Examples, not an enum: spelling is free, and users bring profiles of their own.
    if let Some(distro) = schema.pointer_mut("/properties/distro") {
        distro["examples"] = profile::built_in_names().into();
    }
}
