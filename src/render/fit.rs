//! The forms that a file can take, and the choice of the plainest that fits.

use anyhow::Result;

use super::{cloud_init, ignition};
use crate::plan::{Plan, gzip};
use crate::profile::Format;
use crate::provider::Limit;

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

pub(super) struct Written {
    pub form: Form,
    pub bytes: Vec<u8>,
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
pub(super) fn fit(plan: &Plan, limit: Limit) -> Result<Written> {
    let fits = |bytes: &[u8]| bytes.len() <= limit.bytes;
    let plain = plain(plan)?;
    if fits(&plain) {
        return Ok(Written { form: Form::Plain, bytes: plain });
    }
    let readable = text(plan, Form::ProgramCompressed)?;
    if fits(&readable) {
        return Ok(Written { form: Form::ProgramCompressed, bytes: readable });
    }
    let gzipped = gzip(&plain);
    let wrapped = match plan.format {
        Format::CloudInit => cloud_init::wrap(&gzipped),
        Format::Ignition => ignition::wrap(&gzipped),
    };
    // Ignition does not read raw gzip.
    if !fits(&wrapped) && limit.takes_gzip && plan.format == Format::CloudInit {
        return Ok(Written { form: Form::Gzip, bytes: gzipped });
    }
    Ok(Written { form: Form::Wrapped, bytes: wrapped })
}
