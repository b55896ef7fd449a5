//! Spells a program in fewer bytes. Quoted text, and so every message, stays as it is.

use std::collections::{HashMap, HashSet};

use super::prune::Paragraph;
use super::tokens::{Kind, Token};

/// Drops comments, indentation and empty lines.
pub fn without_layout(paragraphs: &[Paragraph]) -> String {
    let mut program = String::new();
    for paragraph in paragraphs {
        write(&mut program, &paragraph.tokens);
    }
    program
}

/// Also gives functions and local variables names of two characters and of one.
pub fn with_short_names(paragraphs: &[Paragraph]) -> String {
    let functions = function_names(paragraphs);
    let mut program = String::new();
    for paragraph in paragraphs {
        let mut tokens = paragraph.tokens.clone();
        rename_locals(&mut tokens);
        for token in tokens
            .iter_mut()
            .filter(|token| token.kind == Kind::Word && token.text.contains('_'))
        {
            if let Some(short) = functions.get(token.text) {
                token.text = short;
            }
        }
        write(&mut program, &tokens);
    }
    program
}

/// Only a name with an underscore is sure not to be another program's argument as well. One that is
/// also found in quoted text stays too. The new names start with a capital, as no command does.
fn function_names<'a>(paragraphs: &[Paragraph<'a>]) -> HashMap<&'a str, String> {
    let tokens = paragraphs.iter().flat_map(|paragraph| &paragraph.tokens);
    let texts = tokens.filter(|token| token.kind == Kind::Text && token.text.contains('_'));
    let in_text: HashSet<_> = texts.flat_map(Token::names).collect();
    let functions = paragraphs.iter().filter_map(|paragraph| paragraph.function);
    let renamed = functions.filter(|name| name.contains('_') && !in_text.contains(name));
    let short =
        ('A'..='Z').flat_map(|first| ('0'..='9').map(move |second| format!("{first}{second}")));
    renamed.zip(short).collect()
}

/// Each function starts again from `a`, which compresses well. So no function may use the locals of
/// its caller.
fn rename_locals(tokens: &mut [Token]) {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";
    let mut locals: Vec<_> = tokens
        .iter()
        .filter(|token| token.kind == Kind::Local)
        .map(|token| token.text)
        .collect();
    if locals.is_empty()
        || locals.len() > LETTERS.len()
        || locals.iter().any(|name| name.len() == 1)
    {
        return;
    }
    for token in tokens.iter() {
        // As in `printf -v name` and `trap 'rm $name' EXIT`.
        match token.kind {
            Kind::Word => locals.retain(|name| *name != token.text),
            Kind::Text if token.text.contains(['\'', '\\']) => {
                for after_dollar in token.text.split('$').skip(1) {
                    locals.retain(|name| !after_dollar.trim_start_matches('{').starts_with(name));
                }
            }
            _ => {}
        }
    }
    for token in tokens
        .iter_mut()
        .filter(|token| matches!(token.kind, Kind::Local | Kind::Variable))
    {
        if let Some(index) = locals.iter().position(|local| *local == token.text) {
            token.text = &LETTERS[index..=index];
        }
    }
}

fn write(program: &mut String, tokens: &[Token]) {
    for token in tokens {
        let starts_line = program.is_empty() || program.ends_with('\n');
        match token.kind {
            Kind::Comment => {}
            Kind::Blank | Kind::Newline if starts_line => {}
            Kind::Blank if program.ends_with(' ') => {}
            Kind::Blank => program.push(' '),
            _ => program.push_str(token.text),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::prune::{paragraphs, prune};
    use super::*;

    fn short(source: &str) -> String {
        with_short_names(&prune(paragraphs(source)))
    }

    /// The body of a function with the locals `name` and `index`.
    fn short_body(body: &str) -> String {
        let program = short(&format!(
            "main() {{\n  local name=$1 index\n\n  {body}\n}}\n\nmain\n"
        ));
        program
            .lines()
            .skip(2)
            .take_while(|line| *line != "}")
            .collect::<Vec<_>>()
            .join("\n")
    }

    #[test]
    fn a_local_is_renamed_wherever_it_is_a_variable() {
        for (body, expected) in [
            (
                r#"echo "$name ${#name} ${!name} ${x:-"$name"} $names""#,
                r#"echo "$a ${#a} ${!a} ${x:-"$a"} $names""#,
            ),
            ("name+=x index=(1) name[index]=2", "a+=x b=(1) a[b]=2"),
            (
                "echo ${name:index:2} ${name[index]:index} ${name:-index}",
                "echo ${a:b:2} ${a[b]:b} ${a:-index}",
            ),
            (
                "((index = (index + $(wc $name)) * 2))",
                "((b = (b + $(wc $a)) * 2))",
            ),
            (
                "for name in x; do IFS=. read -r index _ <x; done",
                "for a in x; do IFS=. read -r b _ <x; done",
            ),
            (
                "if ! name=$(x); then index=1; fi",
                "if ! a=$(x); then b=1; fi",
            ),
            ("case $1 in x) name=1 ;; esac", "case $1 in x) a=1 ;; esac"),
        ] {
            assert_eq!(short_body(body), expected);
        }
    }

    #[test]
    fn text_that_only_looks_like_a_name_or_a_comment_stays() {
        for body in [
            r#"die "no name:  # index" 'name=1  # x' $'\'  #' a#b $# ${1#name}"#,
            "awk -v name=1 --index=2 x/name 2>&1 name=3",
            "printf -v name x; echo $name",
            "trap 'rm ${name}' EXIT; echo $name",
        ] {
            assert_eq!(short_body(body), body);
        }
    }

    #[test]
    fn comments_and_continued_lines_go() {
        assert_eq!(
            short_body("# It's so.\n  one \\\n    two ||\n    three"),
            "one two ||\nthree"
        );
    }

    #[test]
    fn a_function_is_kept_if_it_is_named_and_renamed_unless_it_is_named_in_text() {
        let functions = ["in_list", "as_value", "in_trap", "plain", "in_comment"];
        let source = functions
            .map(|name| format!("{name}() {{ :; }}\n\n"))
            .concat();
        let calls = "dead_one() { in_comment; }\n\n# in_comment\nA=(in_list)\nB[x]=as_value\ntrap 'in_trap' EXIT\nplain\n";
        let expected = "A0() { :; }\nA1() { :; }\nin_trap() { :; }\nplain() { :; }\nA=(A0)\nB[x]=A1\ntrap 'in_trap' EXIT\nplain\n";
        assert_eq!(short(&(source + calls)), expected);
    }
}
