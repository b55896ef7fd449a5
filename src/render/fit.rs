//! The forms that a file can take, and the choice of the plainest that fits.

use anyhow::Result;

use super::{cloud_init, ignition};
use crate::base::gzip::{gzip, gzip_tightly};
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
        Self {
            form,
            size: bytes.len(),
            bytes,
        }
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

/// The first form that fits, or else the smallest. Within a form, the program is as readable as
/// there is room for.
pub fn fit(plan: &Plan, limit: Limit) -> Result<Written> {
    let fits = |written: &Written| written.bytes.len() <= limit.bytes;
    if let Some(written) = Spelling::new(plan, gzip).plain_within(limit)? {
        return Ok(written);
    }
    let plan = &plan.without_extras();
    let mut as_written = Spelling::new(plan, gzip);
    if let Some(written) = as_written.plain_within(limit)? {
        return Ok(written);
    }
    let (shorter_plan, shortest_plan) = (plan.shortened(), plan.shortest());
    let mut without_layout = Spelling::new(&shorter_plan, gzip);
    let mut short_names = Spelling::new(&shortest_plan, gzip);
    let mut last_resort = Spelling::new(&shortest_plan, gzip_tightly);

    // Short names are worse to read than a compressed program, so the plain form never has them.
    if let Some(written) = without_layout.plain_within(limit)? {
        return Ok(written);
    }
    let mut forms = vec![Form::ProgramCompressed, Form::Wrapped];
    // Ignition does not read raw gzip.
    if limit.takes_gzip && plan.format == Format::CloudInit {
        forms.push(Form::Gzip);
    }
    for &form in &forms {
        // The middle spelling comes first: if it fits, only the longer one can be better, and if
        // not, only the shorter ones can fit.
        let written = without_layout.write(form)?;
        if fits(&written) {
            let better = as_written.write(form)?;
            return Ok(if fits(&better) { better } else { written });
        }
        let written = short_names.write(form)?;
        if fits(&written) {
            return Ok(written);
        }
        // Tight compression is slow, and saves less than this.
        if written.size - limit.bytes < limit.bytes / 25 {
            let written = match form {
                Form::ProgramCompressed => {
                    Written::new(form, text(&shortest_plan.packed_tightly(), form)?)
                }
                _ => last_resort.write(form)?,
            };
            if fits(&written) {
                return Ok(written);
            }
        }
    }
    last_resort.write(forms[forms.len() - 1])
}

/// As `fit`, but Terraform must still find and replace the payload's placeholder URL, so the
/// document is never compressed as a whole. The form `Gzip` then means that `bytes` are plain, that
/// Terraform compresses them, and that `size` estimates the result.
pub fn fit_template(plan: &Plan, limit: Limit) -> Result<Written> {
    let written = fit(plan, limit)?;
    if matches!(written.form, Form::Plain | Form::ProgramCompressed) {
        return Ok(written);
    }
    let bytes = plain(&plan.shortest())?;
    Ok(match plan.format {
        Format::CloudInit => Written {
            form: Form::Gzip,
            size: gzip(&bytes).len(),
            bytes,
        },
        Format::Ignition => Written::new(Form::Plain, bytes),
    })
}

/// A plan with its programs in one of their spellings.
struct Spelling<'a> {
    plan: &'a Plan,
    /// For the whole document.
    compress: fn(&[u8]) -> Vec<u8>,
    /// The whole document, which two forms share.
    gzipped: Option<Vec<u8>>,
}

impl<'a> Spelling<'a> {
    fn new(plan: &'a Plan, compress: fn(&[u8]) -> Vec<u8>) -> Self {
        Self {
            plan,
            compress,
            gzipped: None,
        }
    }

    fn plain_within(&mut self, limit: Limit) -> Result<Option<Written>> {
        if self.plan.content_size() > limit.bytes {
            return Ok(None);
        }
        let written = self.write(Form::Plain)?;
        Ok(Some(written).filter(|written| written.size <= limit.bytes))
    }

    fn write(&mut self, form: Form) -> Result<Written> {
        let bytes = match (form, self.plan.format) {
            (Form::Plain | Form::ProgramCompressed, _) => text(self.plan, form)?,
            (Form::Wrapped, Format::CloudInit) => cloud_init::wrap(self.gzipped()?),
            (Form::Wrapped, Format::Ignition) => ignition::wrap(self.gzipped()?),
            (Form::Gzip, _) => self.gzipped()?.to_vec(),
        };
        Ok(Written::new(form, bytes))
    }

    fn gzipped(&mut self) -> Result<&[u8]> {
        let gzipped = match self.gzipped.take() {
            Some(gzipped) => gzipped,
            None => (self.compress)(&plain(self.plan)?),
        };
        Ok(self.gzipped.insert(gzipped))
    }
}
