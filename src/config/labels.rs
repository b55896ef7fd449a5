//! Node labels and taints, by the kubelet's rules: it exits on one that it does not accept.

use crate::base::findings::{Refusal, unless_secret};
use crate::base::values::{is_dns_name, is_name, not_a};

/// Labels under `kubernetes.io` and `k8s.io` that a kubelet may set on itself.
const KUBELET_PREFIXES: [&str; 2] = ["kubelet.kubernetes.io", "node.kubernetes.io"];
const KUBELET_LABELS: [&str; 10] = [
    "kubernetes.io/hostname",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/os",
    "beta.kubernetes.io/instance-type",
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
];
const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

fn qualified_name(text: &str) -> Result<String, Refusal> {
    let (prefix, name) = text.split_once('/').unwrap_or(("none", text));
    if is_dns_name(prefix) && prefix == prefix.to_lowercase() && is_name(name, 63, "-_.") {
        Ok(text.into())
    } else {
        Err(not_a(
            "a Kubernetes key",
            text,
            "write `name` or `example.com/name`, with at most 63 letters, digits, `-`, `_` and `.`",
        ))
    }
}

checked!(
    /// A label's key.
    LabelKey(String) = parse_label_key
);

fn parse_label_key(text: &str) -> Result<String, Refusal> {
    let prefix = text.split_once('/').map_or("", |(prefix, _)| prefix);
    let is_under = |domain: &&str| {
        prefix
            .strip_suffix(domain)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    if ["kubernetes.io", "k8s.io"].iter().any(is_under)
        && !KUBELET_PREFIXES.iter().any(is_under)
        && !KUBELET_LABELS.contains(&text)
    {
        let hint =
            "use a prefix of your own, or set it with `kubectl label` once the node has joined";
        return Err(Refusal::new(
            format!("the kubelet refuses the label {}", unless_secret(text)),
            hint,
        ));
    }
    qualified_name(text)
}

checked!(
    /// A label's value.
    #[schemars(transform = crate::base::values::any_scalar)]
    LabelValue(String) = parse_label_value
);

fn parse_label_value(text: &str) -> Result<String, Refusal> {
    if text.is_empty() || is_name(text, 63, "-_.") {
        Ok(text.into())
    } else {
        Err(not_a(
            "a label value",
            text,
            "use at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
        ))
    }
}

checked!(
    /// `key=value:Effect` or `key:Effect`.
    Taint(String) = parse_taint
);

fn parse_taint(text: &str) -> Result<String, Refusal> {
    let (pair, effect) = text
        .rsplit_once(':')
        .ok_or_else(|| not_a("a taint", text, "write it like dedicated=db:NoSchedule"))?;
    let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
    qualified_name(key)?;
    if value.parse::<LabelValue>()?.0 != value {
        return Err(not_a("a taint", text, "remove the spaces"));
    }
    let known = EFFECTS
        .iter()
        .find(|known| known.eq_ignore_ascii_case(effect));
    Ok(format!(
        "{pair}:{}",
        known.ok_or_else(|| Refusal::unknown("taint effect", effect, &EFFECTS))?
    ))
}

impl Taint {
    pub fn keeps_pods_away(&self) -> bool {
        !self.ends_with(":PreferNoSchedule")
    }
}
