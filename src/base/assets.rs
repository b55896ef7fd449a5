//! The data that is built into the binary.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use rust_embed::RustEmbed;

#[derive(RustEmbed)]
#[folder = "profiles"]
pub struct ProfileFiles;

#[derive(RustEmbed)]
#[folder = "scripts/node"]
pub struct NodeScripts;

#[derive(RustEmbed)]
#[folder = "templates"]
pub struct Templates;

pub fn text<Folder: RustEmbed>(name: &str) -> Option<String> {
    Folder::get(name).map(|file| String::from_utf8_lossy(&file.data).into_owned())
}

/// Fills in a file of `templates/`. Nothing is escaped by itself: a value that goes to a shell
/// takes the filter `shell`.
pub fn template(name: &str, context: impl serde::Serialize) -> Result<String> {
    static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
        let mut environment = Environment::new();
        let syntax = SyntaxConfig::builder()
            .keep_trailing_newline(true)
            .trim_blocks(true)
            .lstrip_blocks(true)
            .build();
        environment.set_syntax(syntax.expect("the delimiters are the default ones"));
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment.add_filter("shell", |text: &str| crate::base::shell::quote(text));
        environment.set_loader(|name| Ok(text::<Templates>(name)));
        environment
    });
    let rendered = ENVIRONMENT
        .get_template(name)
        .and_then(|template| template.render(Serde(context)));
    rendered.with_context(|| format!("filling in the template {name}"))
}
