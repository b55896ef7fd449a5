//! Every address against all the others. Each rule is one pass over one table, with a look-up of
//! logarithmic time for each entry.

mod holders;
mod ranges;
mod subnets;
mod table;

use std::net::IpAddr;
use std::ops::RangeInclusive;

use super::Cluster;
use crate::base::yaml::Report;

pub(super) use table::Need;

pub(super) fn check(cluster: &Cluster, report: &mut Report) {
    ranges::check_clusters_own(cluster, report);
    let mut entries = table::of(cluster);
    // An address that cannot be where it is needs no second finding.
    entries.retain(|entry| ranges::admit(cluster, entry, report));
    holders::check(cluster, &entries, report);
    subnets::check(cluster, &entries, report);
}

/// What something holds or uses, as against the networks around them.
pub(super) fn all_named(cluster: &Cluster) -> Vec<RangeInclusive<IpAddr>> {
    let mut entries = table::of(cluster);
    entries.retain(|entry| !matches!(entry.kind, table::Kind::Network | table::Kind::Route));
    let range = |entry: &table::Entry| IpAddr::V4(entry.ip())..=IpAddr::V4(*entry.span.last);
    entries.iter().map(range).collect()
}
