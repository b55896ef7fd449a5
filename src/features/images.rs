//! The container images that a cluster needs, as far as they are known without a network.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::Inputs;
use super::platform::{images as platform, vip};
use crate::base::architecture::Architecture;
use crate::base::findings::{Findings, Place};
use crate::base::input;
use crate::base::values::Image;
use crate::base::yaml::{Document, Report};
use crate::catalog::cozystack_images::CozystackImages;
use crate::cluster::Cluster;
use crate::config::Config;
use crate::engine;

pub use platform::of_cozystack;

/// The contents of `bundle.image_lists`.
pub(super) fn read(cluster: &Cluster, report: &mut Report) -> Vec<Image> {
    let mut images = Vec::new();
    let files = cluster.config.bundle.iter().flat_map(|it| &it.image_lists);
    for (index, named) in files.enumerate() {
        let path = cluster.path_of(named);
        let at = format!("bundle.image_lists.{index}");
        let Some(text) = report.accept(&at, input::read_text(&path)) else {
            continue;
        };
        // Not an error: the shell empties the file before `--running` reads the cluster file.
        if text.trim().is_empty() {
            let message = format!("{} is empty", path.display());
            report.warn(at, message, "check that whatever wrote it has succeeded");
        }
        images.extend(parse_list(&path, &text, &mut report.findings));
    }
    images
}

fn parse_list(path: &Path, text: &str, findings: &mut Findings) -> Vec<Image> {
    let mut images = Vec::new();
    for (content, line) in text.split(['\n', '\r']).zip(1..) {
        let content = content.split('#').next().unwrap_or_default();
        // `kubectl get -o jsonpath` puts them all on one line.
        for word in content.split_whitespace() {
            match word.trim_matches(['"', '\'']).parse() {
                Ok(image) => images.push(image),
                Err(refusal) => {
                    let file = path.display().to_string().into();
                    findings.error(
                        Some(Place {
                            file,
                            line,
                            column: 1,
                        }),
                        refusal,
                    );
                }
            }
        }
    }
    images
}

/// Everything, but for an engine's images that only its release can name. For a version of
/// Cozystack that is not known, it has those of the nearest one.
pub fn known(cluster: &Cluster, inputs: &Inputs) -> BTreeSet<Image> {
    let mut images = of_settings(cluster, inputs);
    if let Some(data) = CozystackImages::nearest(&cluster.config.cozystack.version()) {
        images.extend(of_cozystack(cluster, &data));
    }
    remove_excluded(&cluster.config, &mut images);
    images.extend(own(cluster, inputs));
    images
}

/// Those that the user has listed.
pub fn own(cluster: &Cluster, inputs: &Inputs) -> BTreeSet<Image> {
    let named = cluster.config.bundle.iter().flat_map(|it| &it.images);
    named.chain(&inputs.images).cloned().collect()
}

/// Those of the engine, of the floating address and of the user's manifests.
pub fn of_settings(cluster: &Cluster, inputs: &Inputs) -> BTreeSet<Image> {
    let of_engine = engine::of(&cluster.config).images(cluster, Architecture::Amd64);
    let mut images = BTreeSet::from_iter(of_engine.certain);
    images.extend(in_object(&json!(vip::objects(cluster))));
    for file in &inputs.manifests {
        let text = String::from_utf8_lossy(&file.content.bytes);
        for document in Document::parse_all(None, &text).unwrap_or_default() {
            images.extend(in_object(&document.decode().unwrap_or_default()));
        }
    }
    images
}

/// Of every container in a Kubernetes object, however deep its pod's template lies.
pub fn in_object(object: &Value) -> Vec<Image> {
    let (mut images, mut unvisited) = (Vec::new(), vec![object]);
    while let Some(value) = unvisited.pop() {
        for key in ["containers", "initContainers", "ephemeralContainers"] {
            for container in value[key].as_array().into_iter().flatten() {
                let image = container["image"].as_str();
                images.extend(image.and_then(|image| image.parse::<Image>().ok()));
            }
        }
        match value {
            Value::Array(items) => unvisited.extend(items),
            Value::Object(entries) => unvisited.extend(entries.values()),
            _ => {}
        }
    }
    images
}

fn patterns(config: &Config) -> impl Iterator<Item = &String> {
    config.bundle.iter().flat_map(|it| &it.exclude_images)
}

pub fn excludes_all(config: &Config) -> bool {
    patterns(config).any(|pattern| pattern == "*")
}

/// Gives the patterns that match nothing.
pub fn remove_excluded<'c>(config: &'c Config, images: &mut BTreeSet<Image>) -> Vec<&'c String> {
    let excludes = |pattern: &str, image: &Image| {
        let tagged = image
            .tag
            .as_ref()
            .map(|tag| format!("{}:{tag}", image.name()));
        let mut spellings = [image.name(), image.to_string()].into_iter().chain(tagged);
        spellings.any(|text| matches(pattern, &text))
    };
    let is_idle = |pattern: &&String| !images.iter().any(|image| excludes(pattern, image));
    let idle = patterns(config).filter(is_idle).collect();
    images.retain(|image| !patterns(config).any(|pattern| excludes(pattern, image)));
    idle
}

/// A `*` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let mut parts = pattern.split('*');
    let Some(mut rest) = text.strip_prefix(parts.next().unwrap_or_default()) else {
        return false;
    };
    let Some(last) = parts.next_back() else {
        return rest.is_empty();
    };
    for part in parts {
        match rest.split_once(part) {
            Some((_, after)) => rest = after,
            None => return false,
        }
    }
    rest.ends_with(last)
}

#[test]
fn a_star_stands_for_any_text() {
    for pattern in ["*", "a.b/cd", "a.b/*", "*/cd", "a*b*d", "a.b/cd*"] {
        assert!(matches(pattern, "a.b/cd"), "{pattern}");
    }
    for pattern in ["", "a.b", "b/*", "*c", "a*x*d", "a.b/cd*d"] {
        assert!(!matches(pattern, "a.b/cd"), "{pattern}");
    }
}
