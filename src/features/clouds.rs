//! What a public cloud's network and stock images will not do.

use crate::base::yaml::Report;
use crate::catalog::profile::{Format, Profile};
use crate::catalog::provider::Provider;
use crate::cluster::Cluster;

pub fn check(cluster: &Cluster, report: &mut Report) {
    check_arp(cluster, report);
    for machine in &cluster.machines {
        if let Some((message, hint)) = doubt_about_image(cluster.config.provider, &machine.profile)
        {
            report.warn(cluster.origin_of(machine, "distro"), message, hint);
        }
    }
}

/// A warning, as the user can have the cloud route such an address.
fn check_arp(cluster: &Cluster, report: &mut Report) {
    let (config, cloud) = (&cluster.config, cluster.config.provider);
    if !cloud.is_public_cloud() {
        return;
    }
    let mut warn = |key: &str, instead: &str, variable: &str| {
        let balancer = if cloud.has_module() {
            format!("the Terraform module's `{variable}`")
        } else {
            "the cloud's load balancer".into()
        };
        report.warn(
            key,
            format!("`{cloud}` does not follow an address that a node announces by ARP"),
            format!("use `{instead}` with {balancer}, or route the address to a node yourself"),
        );
    };
    if config.api.vip.is_some() {
        warn("api.vip", "api.endpoint", "api_balancer");
    }
    if let Some(balancer) = &config.load_balancer
        && balancer.bgp.is_none()
    {
        warn(
            "load_balancer",
            "cozystack.ingress_on_servers",
            "ingress_balancer",
        );
    }
}

/// A warning, as the user may have an image of their own.
fn doubt_about_image(cloud: Provider, profile: &Profile) -> Option<(String, &'static str)> {
    let title = &profile.title;
    let (fault, hint) = match (cloud, profile.os_id.as_str()) {
        (Provider::Gcp, id) if id != "ubuntu" && profile.format == Format::CloudInit => (
            format!("GCP's images of {title} have no cloud-init"),
            "use an image of your own that has it, or Ubuntu",
        ),
        (Provider::Openstack, "opensuse-microos") => (
            format!("the OpenStack image of {title} has cloud-init in place of Ignition"),
            "use an image that runs Ignition with `ignition.platform.id=openstack`, or another distro",
        ),
        (_, "opensuse-microos") if cloud.is_public_cloud() => (
            format!("no image of {title} is known whose Ignition asks `{cloud}` for its config"),
            "use an image with this cloud's `ignition.platform.id`, or another distro",
        ),
        (Provider::Oci, "flatcar") => (
            format!(
                "before June 2026, {title} had no image whose Ignition asks OCI for its config"
            ),
            "use an image that is made for `oraclecloud`; not every channel may have one",
        ),
        _ => return None,
    };
    Some((
        format!("{fault}, so a machine may boot and ignore its file"),
        hint,
    ))
}
