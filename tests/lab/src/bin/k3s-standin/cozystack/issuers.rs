//! The release with the issuers for Let's Encrypt. It appears only while `acme` is held, which
//! stands for having no way there, and then it fails unless its Package turns it off.

use anyhow::Result;
use serde_json::json;

use super::kinds::{self, Object};
use crate::api::Api;
use crate::system::held;

pub fn reconcile(api: &Api) -> Result<()> {
    if !held("acme") {
        return Ok(());
    }
    let Some(package) = Object::new("Package", None, "cozystack.cert-manager").get(api)? else {
        return Ok(());
    };
    kinds::define(api, "ClusterIssuer")?;
    let name = "cert-manager-issuers";
    let release = Object::new("HelmRelease", Some("cozy-cert-manager"), name);
    if package["spec"]["components"][name]["enabled"] == false {
        return release.delete(api);
    }
    release.apply(api, json!({"interval": "5m"}))?;
    let message = "timeout waiting for: [ClusterIssuer/letsencrypt-prod status: 'InProgress']";
    release.report(api, false, "InstallFailed", message)
}
