//! Static networks: netplan in, one model, and out whatever each system honours.

mod build;
mod device;
mod ini;
mod keyfiles;
mod model;
mod netplan;
mod netplan_rules;
mod networkd;
mod rules;
mod unsupported;
mod version_1;

use anyhow::Result;

use crate::base::findings::bad_input;
use crate::base::yaml::{self, Report};
use crate::catalog::profile::{NetworkForm, Profile};
use crate::config::netplan::Netplan;

pub use model::{Interface, Kind, Model, Route};

/// A file that configures the network, where cloud-init does not.
pub struct NetworkFile {
    pub path: String,
    pub text: String,
    pub is_private: bool,
}

impl Model {
    /// Checked for this distro. `at` is the dotted path of `netplan`, with a dot at its end unless
    /// it is empty.
    pub fn new(
        netplan: &Netplan,
        at: &str,
        profile: &Profile,
        report: &mut Report,
    ) -> Option<Self> {
        let model = build::model(netplan, at, report)?;
        model.check(profile, report);
        Some(model)
    }

    pub fn check(&self, profile: &Profile, report: &mut Report) {
        rules::check(self, report);
        if profile.network == NetworkForm::Netplan {
            return netplan_rules::check(self, profile, report);
        }
        for (at, key, _) in self.interfaces.iter().flat_map(Interface::netplans_own) {
            report.error(
                at,
                format!(
                    "this `{key}` is not supported on {}, which has no netplan",
                    profile.title
                ),
                "remove it, or use Ubuntu or Debian",
            );
        }
        unsupported::warn(self, profile, report);
        for setting in unsupported::in_form(self, profile.network) {
            let message = format!(
                "{} on {} would drop {}",
                profile.format, profile.title, setting.what
            );
            report.error(setting.at, message, setting.hint);
        }
    }

    /// cloud-init's `network-config`, for the forms that are cloud-init's.
    pub fn network_config(&self, form: NetworkForm) -> Option<String> {
        match form {
            NetworkForm::Netplan => Some(yaml::to_string(&self.netplan())),
            NetworkForm::V1 | NetworkForm::Wicked => {
                Some(yaml::to_string(&version_1::document(self, form)))
            }
            NetworkForm::Networkd | NetworkForm::Keyfiles => None,
        }
    }

    /// For the other forms, which are files like any other.
    pub fn files(&self, form: NetworkForm) -> Vec<NetworkFile> {
        let public = |(path, text)| NetworkFile {
            path,
            text,
            is_private: false,
        };
        let mut files: Vec<_> = networkd::renames(self).into_iter().map(public).collect();
        match form {
            NetworkForm::Networkd => files.extend(networkd::units(self).into_iter().map(public)),
            NetworkForm::Keyfiles => {
                for (name, text) in self.keyfiles() {
                    files.push(NetworkFile {
                        path: format!("{}/{name}", keyfiles::FOLDER),
                        text,
                        is_private: true,
                    });
                }
            }
            NetworkForm::Netplan | NetworkForm::V1 | NetworkForm::Wicked => return Vec::new(),
        }
        files
    }

    /// OpenStack's network_data.json, which can say less than `network-config`.
    pub fn network_data(&self) -> Result<String> {
        if let Some((at, key, _)) = self
            .interfaces
            .iter()
            .flat_map(Interface::netplans_own)
            .next()
        {
            let message = format!("a config drive cannot carry `{key}` (at `{at}`)");
            return Err(bad_input(message, "use the NoCloud layout"));
        }
        match unsupported::on_config_drive(self).first() {
            Some(setting) => Err(bad_input(
                format!(
                    "a config drive cannot carry {} (at `{}`)",
                    setting.what, setting.at
                ),
                setting.hint,
            )),
            None => Ok(format!("{:#}\n", version_1::network_data(self))),
        }
    }
}
