//! One file a command, each with its `Args` and its `run`.

mod apply;
mod bundle;
mod check;
mod completions;
mod image;
mod import;
mod init;
mod inspect;
mod iso;
mod kubeconfig;
mod pin;
mod render;
mod schema;
mod secrets;
mod serve;
mod terraform;
mod trial;
mod wait;

use super::source;

#[derive(clap::Subcommand)]
pub enum Command {
    Try(trial::Args),
    Init(init::Args),
    Import(import::Args),
    Secrets(secrets::Args),
    Check(check::Args),
    Render(render::Args),
    Inspect(inspect::Args),
    Iso(iso::Args),
    Serve(serve::Args),
    Image(image::Args),
    Bundle(bundle::Args),
    Pin(pin::Args),
    Terraform(terraform::Args),
    Kubeconfig(kubeconfig::Args),
    Wait(wait::Args),
    Apply(apply::Args),
    Schema(schema::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(&self, source: &source::Source) -> anyhow::Result<()> {
        match self {
            Self::Try(args) => trial::run(args, source),
            Self::Init(args) => init::run(args, source),
            Self::Import(args) => import::run(args, source),
            Self::Secrets(args) => secrets::run(args, source),
            Self::Check(args) => check::run(args, source),
            Self::Render(args) => render::run(args, source),
            Self::Inspect(args) => inspect::run(args, source),
            Self::Iso(args) => iso::run(args, source),
            Self::Serve(args) => serve::run(args, source),
            Self::Image(args) => image::run(args, source),
            Self::Bundle(args) => bundle::run(args, source),
            Self::Pin(args) => pin::run(args, source),
            Self::Terraform(args) => terraform::run(args, source),
            Self::Kubeconfig(args) => kubeconfig::run(args, source),
            Self::Wait(args) => wait::run(args, source),
            Self::Apply(args) => apply::run(args, source),
            Self::Schema(args) => schema::run(args, source),
            Self::Completions(args) => completions::run(args, source),
        }
    }
}
