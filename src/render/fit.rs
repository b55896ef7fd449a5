//! The forms that a file can take, and the choice of the plainest that fits.

use anyhow::Result;

use super::{cloud_init, ignition};
use crate::base::gzip::gzip;
use crate::catalog::profile::Format;
use crate::catalog::provider::Limit;
use crate::plan::Plan;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Form {
    #[strum(to_string = "plain")]
    Plain,
    #[strum(to_string = "program compressed")]
    ProgramCompressed,
    #[strum(to_string = "compressed in text")]
    Wrapped,
    #[strum(to_string = "gzip")]
    Gzip,
}

pub struct Written {
    pub form: Form,
    pub bytes: Vec<u8>,
    /// What the provider will count.
    pub size: usize,
}

impl Written {
    pub fn new(form: Form, bytes: Vec<u8>) -> Self {
        Self { form, size: bytes.len(), bytes }
    }
}

pub fn plain(plan: &Plan) -> Result<Vec<u8>> {
    text(plan, Form::Plain)
}

fn text(plan: &Plan, form: Form) -> Result<Vec<u8>> {
    match plan.format {
        Format::CloudInit => cloud_init::write(plan, form),
        Format::Ignition => ignition::write(plan, form),
    }
}

/// The first form that fits, or else the smallest.
pub fn fit(plan: &Plan, limit: Limit) -> Result<Written> {
    let fits = |bytes: &[u8]| bytes.len() <= limit.bytes;
    let plain = plain(plan)?;
    if fits(&plain) {
        return Ok(Written::new(Form::Plain, plain));
    }
    let readable = text(plan, Form::ProgramCompressed)?;
    if fits(&readable) {
        return Ok(Written::new(Form::ProgramCompressed, readable));
    }
    let gzipped = gzip(&plain);
    let wrapped = match plan.format {
        Format::CloudInit => cloud_init::wrap(&gzipped),
        Format::Ignition => ignition::wrap(&gzipped),
    };
    // Ignition does not read raw gzip.
    if !fits(&wrapped) && limit.takes_gzip && plan.format == Format::CloudInit {
        return Ok(Written::new(Form::Gzip, gzipped));
    }
    Ok(Written::new(Form::Wrapped, wrapped))
}

/// As `fit`, for a file in which Terraform still has to replace a word. In the form `Gzip` the bytes are plain, and
/// Terraform compresses them.
pub fn fit_template(plan: &Plan, limit: Limit) -> Result<Written> {
    let written = fit(plan, limit)?;
    if matches!(written.form, Form::Plain | Form::ProgramCompressed) {
        return Ok(written);
    }
    let bytes = plain(plan)?;
    Ok(match plan.format {
        Format::CloudInit => Written { form: Form::Gzip, size: gzip(&bytes).len(), bytes },
        Format::Ignition => Written::new(Form::Plain, bytes),
    })
}
