//! The forms that a file can take, and the choice of the plainest that fits.

use anyhow::Result;

use super::{cloud_init, ignition};
use crate::base::gzip::{gzip, gzip_quickly};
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
    let uncommented = plan.shortened();
    let shortest = uncommented.shortened();
    let mut commented = Spelling::new(plan, gzip_quickly);
    let mut uncommented = Spelling::new(&uncommented, gzip_quickly);
    let mut shortest = Spelling::new(&shortest, gzip);

    // Short names are worse to read than a compressed program, so the plain form never has them.
    for spelling in [&mut commented, &mut uncommented] {
        if spelling.plan.content_size() <= limit.bytes {
            let written = spelling.write(Form::Plain)?;
            if fits(&written) {
                return Ok(written);
            }
        }
    }
    // Ignition does not read raw gzip.
    let last = if limit.takes_gzip && plan.format == Format::CloudInit {
        Form::Gzip
    } else {
        Form::Wrapped
    };
    for form in [Form::ProgramCompressed, Form::Wrapped, last] {
        // The middle one first, as its size rules out one of the others.
        let written = uncommented.write(form)?;
        if fits(&written) {
            let better = commented.write(form)?;
            return Ok(if fits(&better) { better } else { written });
        }
        let written = shortest.write(form)?;
        if fits(&written) {
            return Ok(written);
        }
    }
    shortest.write(last)
}

/// As `fit`, for a file in which Terraform still has to replace a word. In the form `Gzip` the
/// bytes are plain, and Terraform compresses them.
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
