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

/// Also gives functions names of two characters and variables names of one, and puts each function
/// on a line.
pub fn with_short_names(paragraphs: &[Paragraph]) -> String {
    let functions = function_names(paragraphs);
    let shared = shared_names(paragraphs);
    let mut program = String::new();
    for paragraph in paragraphs {
        let mut tokens = paragraph.tokens.clone();
        rename_locals(&mut tokens);
        for token in &mut tokens {
            let short = match token.kind {
                Kind::Word => functions.get(token.text),
                Kind::Variable => shared.get(token.text),
                _ => None,
            };
            if let Some(short) = short {
                token.text = short;
            }
        }
        let mut lines = String::new();
        write(&mut lines, &tokens);
        let spans_lines = |token: &Token| token.kind == Kind::Text && token.text.contains('\n');
        if paragraph.function.is_some() && !tokens.iter().any(spans_lines) {
            lines = on_one_line(&lines);
        }
        program.push_str(&lines);
    }
    program
}

/// In YAML, each line costs its indentation. A `case` and a list of several lines keep their
/// breaks.
fn on_one_line(function: &str) -> String {
    const GOES_ON: [&str; 6] = ["; then", "; do", " {", "(", "|", "&"];
    let (mut joined, mut ends) = (String::new(), Vec::new());
    for line in function.lines().map(str::trim_end) {
        if line.starts_with("case ") && line.ends_with(" in") {
            ends.push("esac");
        } else if line.ends_with("=(") {
            ends.push(")");
        } else if ends.last().is_some_and(|end| line.starts_with(end)) {
            ends.pop();
        }
        match line.rsplit_once("; ") {
            Some((start, word @ ("then" | "do"))) => joined.extend([start, ";", word]),
            _ => joined.push_str(line),
        }
        if !ends.is_empty() {
            joined.push('\n');
        } else if line == "else" || GOES_ON.iter().any(|end| line.ends_with(end)) {
            joined.push(' ');
        } else {
            joined.push(';');
        }
    }
    joined.pop();
    joined + "\n"
}

/// The hooks, and the variables that the program declares or sets at the left margin before it reads
/// them, and so not those of node.env. One that is also found in text, or as a command's argument,
/// stays.
fn shared_names<'a>(paragraphs: &[Paragraph<'a>]) -> HashMap<&'a str, String> {
    let tokens = paragraphs.iter().flat_map(|paragraph| &paragraph.tokens);
    let texts = tokens
        .clone()
        .filter(|token| matches!(token.kind, Kind::Text | Kind::Word));
    let mut seen: HashSet<_> = texts.flat_map(Token::names).collect();
    let mut own = Vec::new();
    let outside_functions = paragraphs.iter().filter(|p| p.function.is_none());
    let lines = outside_functions.flat_map(|p| p.tokens.split(|t| t.kind == Kind::Newline));
    for line in lines {
        let named = line.iter().skip(1).filter(|t| t.kind == Kind::Variable);
        let named = named.map(|token| token.text);
        if line.first().is_some_and(|first| first.text == "declare") {
            own.extend(named.filter(|name| seen.insert(name)));
            continue;
        }
        // What the line reads comes before what it sets.
        seen.extend(named.filter(|name| !is_hook(name)));
        if let [name, after, ..] = line
            && name.kind == Kind::Variable
            && !is_hook(name.text)
            && seen.insert(name.text)
            && after.text.starts_with('=')
        {
            own.push(name.text);
        }
    }
    let variables = tokens.filter(|token| token.kind == Kind::Variable);
    for name in variables.map(|token| token.text) {
        if is_hook(name) && seen.insert(name) {
            own.push(name);
        }
    }
    let short = ('A'..='Z').map(String::from).chain(names_of_two());
    own.into_iter().zip(short).collect()
}

fn is_hook(name: &str) -> bool {
    name.starts_with("BEFORE_") || name.starts_with("AFTER_")
}

fn names_of_two() -> impl Iterator<Item = String> {
    ('A'..='Z').flat_map(|first| ('0'..='9').map(move |second| format!("{first}{second}")))
}

/// Only a name with an underscore is sure not to be another program's argument as well. One that is
/// also found in quoted text stays too. The new names start with a capital, as no command does.
fn function_names<'a>(paragraphs: &[Paragraph<'a>]) -> HashMap<&'a str, String> {
    let tokens = paragraphs.iter().flat_map(|paragraph| &paragraph.tokens);
    let texts = tokens.filter(|token| token.kind == Kind::Text && token.text.contains('_'));
    let in_text: HashSet<_> = texts.flat_map(Token::names).collect();
    let functions = paragraphs.iter().filter_map(|paragraph| paragraph.function);
    let renamed = functions.filter(|name| name.contains('_') && !in_text.contains(name));
    renamed.zip(names_of_two()).collect()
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
        let (_, after_locals) = program.split_once(';').unwrap();
        after_locals.strip_suffix(";}\nmain\n").unwrap().into()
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
            "one two || three"
        );
    }

    #[test]
    fn lines_are_joined_only_where_bash_reads_them_alike() {
        for (body, expected) in [
            (
                "if x; then\n  echo do\n  else\n  (\n  y |\n  z\n  ) &\n  fi",
                "if x;then echo do;else ( y | z;) & fi",
            ),
            (
                "case $1 in\n  x)\n  X=(\n  y\n  )\n  ;;\n  esac\n  z",
                "case $1 in\nx)\nX=(\ny\n)\n;;\nesac;z",
            ),
        ] {
            assert_eq!(short_body(body), expected);
        }
    }

    #[test]
    fn a_shared_variable_is_renamed_only_if_nothing_else_can_set_or_read_it() {
        let kept = "GIVEN=${GIVEN:-x}\nADDED+=x\necho $READ\nREAD=x\nTRAP=x\ntrap 'rm $TRAP' EXIT\n\
            SENT=x\nexport SENT TOO=x\n";
        assert_eq!(
            short(&format!("OWN=$SETTING\nOWN+=x\n((OWN))\n{kept}")),
            format!("A=$SETTING\nA+=x\n((A))\n{kept}")
        );
    }

    #[test]
    fn hooks_and_declared_tables_are_renamed() {
        assert_eq!(
            short("declare -A TABLE\nTABLE[x]=1\nAFTER_X+=(x)\necho ${AFTER_X[@]}y\n"),
            "declare -A A\nA[x]=1\nB+=(x)\necho ${B[@]}y\n"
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
