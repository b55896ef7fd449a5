//! Static networks: netplan in, one model, and out whatever each system honours.

mod build;
mod ini;
mod keyfiles;
mod model;
mod netplan;
mod networkd;
mod rules;
mod unsupported;
mod version_1;

use anyhow::Result;

use crate::base::findings::{Findings, bad_input};
use crate::base::yaml::{self, Document, Report};
use crate::catalog::profile::NetworkForm;
use crate::cluster::{Cluster, Machine, static_network};
use crate::config::netplan::Source;
use crate::plan::{File, Plan};

pub use model::{Interface, Kind, Model, Route};

/// The network of each machine that has one, with the machine's index.
pub fn resolve(cluster: &Cluster, report: &mut Report) -> Vec<(usize, Model)> {
    // A value that was refused is now missing, and what follows from that would mislead.
    let may_have_gaps = report.findings.has_errors();
    static_network::check_short_form(cluster, report);
    let declared = cluster.machines.iter().filter_map(|machine| Some(((*machine.ip?).into(), machine)));
    let (mut models, mut owners) = (Vec::new(), declared.collect());
    for (index, machine) in cluster.machines.iter().enumerate() {
        let model = match &machine.network {
            Some(Source::File(path)) => {
                report.include(read(cluster, machine, path)).flatten().map(|(model, warnings)| {
                    report.findings.extend(warnings);
                    model
                })
            }
            _ if may_have_gaps => None,
            Some(Source::Inline(netplan)) => build::model(netplan, &format!("{}.network.", machine.at), report)
                .inspect(|it| check(it, machine, report)),
            None => static_network::short_form(cluster, machine, report).inspect(|model| check(model, machine, report)),
        };
        if let Some(model) = model {
            static_network::check(cluster, machine, &model, &mut owners, report);
            models.push((index, model));
        }
    }
    models
}

/// With the findings about that file.
fn read(cluster: &Cluster, machine: &Machine, path: &std::path::Path) -> Result<Option<(Model, Findings)>, Findings> {
    let document = Document::read(&cluster.path_of(path))?;
    let mut report = Report::new(&document);
    let model = build::model(&document.decode()?, "", &mut report).inspect(|model| check(model, machine, &mut report));
    let warnings = report.findings.into_result()?;
    Ok(model.map(|model| (model, warnings)))
}

fn check(model: &Model, machine: &Machine, report: &mut Report) {
    rules::check(model, report);
    let profile = &machine.profile;
    for setting in unsupported::in_form(model, profile.network) {
        report.error(
            setting.at,
            format!("{} on {} would drop {}", profile.format, profile.title, setting.what),
            setting.hint,
        );
    }
}

impl Model {
    /// cloud-init's `network-config`, for the forms that are cloud-init's.
    pub fn network_config(&self, form: NetworkForm) -> Option<String> {
        match form {
            NetworkForm::Netplan => Some(yaml::to_string(&self.netplan())),
            NetworkForm::V1 | NetworkForm::Wicked => Some(yaml::to_string(&version_1::document(self, form))),
            NetworkForm::Networkd | NetworkForm::Keyfiles => None,
        }
    }

    /// For the other forms, which are files like any other.
    pub fn add_files(&self, form: NetworkForm, plan: &mut Plan) -> Result<(), Findings> {
        let mut units = networkd::renames(self);
        match form {
            NetworkForm::Networkd => units.extend(networkd::units(self)),
            NetworkForm::Keyfiles => {
                for (name, text) in self.keyfiles() {
                    plan.add_file(format!("{}/{name}", keyfiles::FOLDER), File::private(text))?;
                }
            }
            _ => return Ok(()),
        }
        units.into_iter().try_for_each(|(path, text)| plan.add_file(path, File::public(text)))
    }

    /// OpenStack's network_data.json, which can say less than `network-config`.
    pub fn network_data(&self) -> Result<String> {
        match unsupported::on_config_drive(self).first() {
            Some(setting) => Err(bad_input(
                format!("a config drive cannot carry {} (at `{}`)", setting.what, setting.at),
                setting.hint,
            )),
            None => Ok(format!("{:#}\n", version_1::network_data(self))),
        }
    }
}
