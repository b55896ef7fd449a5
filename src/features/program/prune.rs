//! Leaves out the functions that a program never calls.

use std::collections::{HashMap, HashSet};

use super::tokens::{Kind, Token, tokens};

/// What stands between two empty lines at the left margin: one function with its comment, or other
/// code.
pub struct Paragraph<'a> {
    pub text: &'a str,
    pub tokens: Vec<Token<'a>>,
    /// The name of the function that it defines.
    pub function: Option<&'a str>,
}

impl<'a> Paragraph<'a> {
    fn new(text: &'a str) -> Self {
        let first_line = text
            .lines()
            .find(|line| !line.starts_with('#'))
            .unwrap_or_default();
        let function = first_line.split_once("() {").map(|(name, _)| name);
        Self {
            text,
            tokens: tokens(text),
            function,
        }
    }
}

pub fn paragraphs(source: &str) -> Vec<Paragraph<'_>> {
    let (mut paragraphs, mut start) = (Vec::new(), 0);
    for (end, _) in source.match_indices("\n\n") {
        let is_inside_function = source[end + 2..].starts_with(' ');
        if !is_inside_function {
            paragraphs.push(Paragraph::new(&source[start..=end]));
            start = end + 2;
        }
    }
    paragraphs.push(Paragraph::new(&source[start..]));
    paragraphs
}

/// A later part may define a function again. As in bash, the last one counts.
fn without_overridden(mut paragraphs: Vec<Paragraph>) -> Vec<Paragraph> {
    let mut defined = HashSet::new();
    paragraphs.reverse();
    paragraphs.retain(|paragraph| paragraph.function.is_none_or(|name| defined.insert(name)));
    paragraphs.reverse();
    paragraphs
}

/// Keeps all code outside functions, and each function that kept code names. So a name is never
/// built at run time.
pub fn prune(paragraphs: Vec<Paragraph>) -> Vec<Paragraph> {
    let paragraphs = without_overridden(paragraphs);
    let mut uncalled = HashMap::new();
    let mut to_read = Vec::new();
    for paragraph in &paragraphs {
        match paragraph.function {
            Some(name) => _ = uncalled.insert(name, paragraph),
            None => to_read.push(paragraph),
        }
    }
    while let Some(paragraph) = to_read.pop() {
        // Quoted text counts, as `trap` and the like take code in it.
        let code = paragraph
            .tokens
            .iter()
            .filter(|token| matches!(token.kind, Kind::Word | Kind::Text));
        to_read.extend(
            code.flat_map(Token::names)
                .filter_map(|name| uncalled.remove(name)),
        );
    }
    let uncalled: Vec<_> = uncalled.into_keys().collect();
    let is_kept = |paragraph: &Paragraph| {
        paragraph
            .function
            .is_none_or(|name| !uncalled.contains(&name))
    };
    paragraphs.into_iter().filter(is_kept).collect()
}
