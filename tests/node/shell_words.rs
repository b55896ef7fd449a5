//! Finds the words of a bash program that name a command.

use std::collections::BTreeSet;

const BEFORE_A_COMMAND: &str = "if then elif else while until do ! { exec";
/// Each runs the first plain name after it, once so many others have passed.
const WRAPPERS: [(&str, usize); 3] = [("xargs", 0), ("timeout", 0), ("in_background", 1)];

/// Keywords, built-ins and functions are among them. A name that is built at run time is not.
pub fn command_words(code: &str) -> BTreeSet<&str> {
    let mut reader = Reader {
        rest: code,
        found: BTreeSet::new(),
    };
    reader.commands();
    assert_eq!(reader.rest, "", "a parenthesis closes that never opened");
    reader.found
}

fn is_plain(word: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "-_/".contains(c);
    word.starts_with(|c: char| c.is_ascii_lowercase() || c == '/') && word.chars().all(is_in_name)
}

struct Reader<'a> {
    rest: &'a str,
    found: BTreeSet<&'a str>,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, start: &str) -> bool {
        let rest = self.rest.strip_prefix(start);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn skip_to(&mut self, end: char) {
        self.rest = &self.rest[self.rest.find(end).unwrap()..];
    }

    /// Up to and including a closing parenthesis.
    fn commands(&mut self) {
        // How many plain names come before the next command; none in a list of arguments.
        let mut ahead = Some(0);
        while !self.rest.is_empty() && !self.eat(")") {
            if self.eat(" ") || self.eat("\\\n") {
                continue;
            }
            if self.eat("#") {
                self.skip_to('\n');
            } else if self.eat(";;") {
                self.pattern();
                ahead = Some(0);
            } else if self.eat("((") {
                self.text_up_to("))");
            } else if self.eat("[[ ") {
                self.text_up_to(" ]]");
            } else if self.eat("(") || self.eat("<(") {
                self.commands();
            } else if [">&", "&>", ">>", ">", "<<<"].iter().any(|s| self.eat(s)) || self.eat("<") {
                self.word();
            } else if ["\n", ";", "&", "|"].iter().any(|s| self.eat(s)) {
                ahead = Some(0);
            } else {
                let word = self.word();
                ahead = ahead.and_then(|ahead| self.take(word, ahead));
            }
        }
    }

    fn take(&mut self, word: &'a str, ahead: usize) -> Option<usize> {
        let is_assignment = word.contains('=') && !word.starts_with(['"', '\'']);
        let is_option = word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if BEFORE_A_COMMAND.split(' ').any(|keyword| keyword == word)
            || word.starts_with("$((")
            || is_assignment
            || is_option
        {
            return Some(ahead);
        }
        if word == "case" {
            self.text_up_to(" in");
            self.pattern();
            return Some(0);
        }
        if !is_plain(word) {
            return None;
        }
        if ahead > 0 {
            return Some(ahead - 1);
        }
        self.found.insert(word);
        let wrapper = WRAPPERS.iter().find(|(name, _)| *name == word);
        wrapper.map(|(_, skipped)| *skipped)
    }

    /// The next pattern of a `case`, or its end.
    fn pattern(&mut self) {
        self.rest = self.rest.trim_start();
        if self.eat("#") {
            self.skip_to('\n');
            self.pattern();
        } else if !self.eat("esac") {
            self.text_up_to(")");
        }
    }

    fn word(&mut self) -> &'a str {
        let start = self.rest;
        while !self.rest.is_empty() && !self.rest.starts_with(|c| " \n;&|<>()".contains(c)) {
            if self.eat("=(") {
                self.text_up_to(")");
            } else {
                self.piece(false);
            }
        }
        &start[..start.len() - self.rest.len()]
    }

    fn text_up_to(&mut self, end: &str) {
        while !self.eat(end) {
            if end == "))" && self.eat("(") {
                self.text_up_to(")");
            } else {
                self.piece(end == "\"");
            }
        }
    }

    /// One character, quotation or expansion.
    fn piece(&mut self, in_quotes: bool) {
        if self.eat("$((") {
            self.text_up_to("))");
        } else if self.eat("$(") {
            self.commands();
        } else if self.eat("${") {
            self.text_up_to("}");
        } else if self.eat("\"") {
            self.text_up_to("\"");
        } else if !in_quotes && self.eat("'") {
            self.skip_to('\'');
            self.eat("'");
        } else {
            self.eat("\\");
            let length = self.rest.chars().next().expect("an open quotation");
            self.rest = &self.rest[length.len_utf8()..];
        }
    }
}

#[test]
fn commands_are_found_wherever_bash_would_run_them() {
    let code = r#"# no
        A=1 a no 'no; no' "no's $(b no | xargs -r c no)" >no 2>&1 && [[ no || $(d) ]] || ((no))
        case $(e) in
          no | 'no)') timeout -v $((1 + (2))) f no ;;
          # no
          *) B=(no "${C:-$(g)}") ;;
        esac
        if ! h < <(i); then (in_background no j); fi
"#;
    let found = Vec::from_iter(command_words(code)).join(" ");
    assert_eq!(found, "a b c d e f fi g h i in_background j timeout xargs");
}
