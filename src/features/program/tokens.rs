//! Cuts shell into tokens, far enough to tell a name from text that only looks like one.
//!
//! It reads the plain bash of `scripts/node/`: no here-documents, no backticks, and no `case`
//! inside parentheses. A bare name in a subscript counts as a variable, so a function must quote
//! the key of an associative array.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Several spaces, or a backslash that continues the line.
    Blank,
    Newline,
    Comment,
    /// A name that stands unquoted as a whole word, or as the value of an assignment. It may be a
    /// function's.
    Word,
    /// A variable's name, where `local` declares it.
    Local,
    /// A variable's name anywhere else: where it is expanded or assigned, or in arithmetic.
    Variable,
    Text,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

impl<'a> Token<'a> {
    /// All that looks like a name in its text.
    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text
            .split(|character| !is_name_character(character))
            .filter(|name| name.len() > 1)
    }
}

/// The tokens' texts add up to `source`.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let mut reader = Reader {
        source,
        position: 0,
        text_start: 0,
        tokens: Vec::with_capacity(source.len() / 4),
    };
    while reader.position < source.len() {
        // Only the pattern of a `case` closes a parenthesis that was never opened.
        reader.commands();
    }
    reader.end_text();
    reader.tokens.shrink_to_fit();
    reader.tokens
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// What a bare name means at this point of a command.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Command,
    Arguments,
    AfterLocal,
    AfterFor,
    AfterRead,
}

struct Reader<'a> {
    source: &'a str,
    position: usize,
    /// Where the text begins that has been skipped since the last token.
    text_start: usize,
    tokens: Vec<Token<'a>>,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.source.as_bytes()[self.position.min(self.source.len())..]
    }

    fn length_while(&self, belongs: impl Fn(u8) -> bool) -> usize {
        self.rest()
            .iter()
            .take_while(|byte| belongs(**byte))
            .count()
    }

    /// The length of the name that starts here, or 0.
    fn name_length(&self) -> usize {
        match self.rest() {
            [b'0'..=b'9', ..] => 0,
            _ => self.length_while(|byte| is_name_character(byte.into())),
        }
    }

    fn end_text(&mut self) {
        let text = &self.source[self.text_start..self.position.min(self.source.len())];
        if !text.is_empty() {
            self.tokens.push(Token {
                kind: Kind::Text,
                text,
            });
        }
    }

    fn take(&mut self, kind: Kind, length: usize) -> &'a str {
        let text = &self.source[self.position..self.position + length];
        if length > 0 {
            self.end_text();
            self.tokens.push(Token { kind, text });
            self.position += length;
            self.text_start = self.position;
        }
        text
    }

    /// Up to and including a closing parenthesis.
    fn commands(&mut self) {
        let mut place = Place::Command;
        loop {
            match self.rest() {
                [] => return,
                [b')', ..] => {
                    self.position += 1;
                    return;
                }
                [b' ', next, ..] if *next != b' ' => self.position += 1,
                [b' ', ..] => _ = self.take(Kind::Blank, self.length_while(|byte| byte == b' ')),
                [b'\\', b'\n', ..] => _ = self.take(Kind::Blank, 2),
                [b'#', ..] => _ = self.take(Kind::Comment, self.length_while(|byte| byte != b'\n')),
                [b'\n', ..] => {
                    self.take(Kind::Newline, 1);
                    place = Place::Command;
                }
                [b'<' | b'>', b'&', ..] | [b'&', b'>', ..] => self.position += 2,
                [b'<' | b'>', ..] => self.position += 1,
                [b';' | b'&' | b'|', ..] => {
                    self.position += 1;
                    place = Place::Command;
                }
                [b'(', ..] => self.parentheses(),
                _ => place = self.word(place),
            }
        }
    }

    /// Reads one word, and returns the place of the next.
    fn word(&mut self, place: Place) -> Place {
        let (start, length) = (self.position, self.name_length());
        let after_name = &self.rest()[length..];
        let is_whole = length > 0 && ends_word(after_name);
        let is_assigned = length > 0 && matches!(after_name, [b'=' | b'[', ..] | [b'+', b'=', ..]);
        match place {
            Place::AfterLocal if is_whole || is_assigned => _ = self.take(Kind::Local, length),
            Place::AfterFor | Place::AfterRead if is_whole => _ = self.take(Kind::Variable, length),
            Place::Command if is_assigned => {
                self.take(Kind::Variable, length);
                self.subscript();
            }
            _ if is_whole => _ = self.take(Kind::Word, length),
            _ => {}
        }
        self.rest_of_word(is_assigned && matches!(place, Place::Command | Place::AfterLocal));

        match (place, &self.source[start..self.position]) {
            (Place::Command, "if" | "then" | "elif" | "else" | "while" | "until" | "do" | "!") => {
                Place::Command
            }
            (Place::Command, _) if is_assigned => Place::Command,
            (Place::Command, "local") => Place::AfterLocal,
            (Place::Command, "for") => Place::AfterFor,
            (Place::Command, "read" | "mapfile" | "declare") => Place::AfterRead,
            (_, "{") => Place::Command,
            (Place::Command | Place::AfterFor, _) => Place::Arguments,
            _ => place,
        }
    }

    fn rest_of_word(&mut self, is_assignment: bool) {
        while !ends_word(self.rest()) {
            match self.rest() {
                [b'\'', ..] => {
                    self.position += 1;
                    self.position += self.length_while(|byte| byte != b'\'') + 1;
                }
                [b'$', b'\'', ..] => self.escaped_string(),
                [b'"', ..] => self.expansions_up_to(b'"'),
                [b'=', ..] if is_assignment => {
                    self.position += 1;
                    let length = self.name_length();
                    if ends_word(&self.rest()[length..]) {
                        self.take(Kind::Word, length);
                    }
                }
                _ => self.character_or_expansion(),
            }
        }
    }

    /// `$'...'`
    fn escaped_string(&mut self) {
        self.position += 2;
        while !matches!(self.rest(), [] | [b'\'', ..]) {
            self.position += if self.rest()[0] == b'\\' { 2 } else { 1 };
        }
        self.position += 1;
    }

    /// From an opening quote or brace, up to and including its end.
    fn expansions_up_to(&mut self, end: u8) {
        self.position += 1;
        if end == b'}' {
            self.position += self.length_while(|byte| byte == b'#' || byte == b'!');
            self.take(Kind::Variable, self.name_length());
            self.subscript();
            // An offset and a length.
            if matches!(self.rest(), [b':', next, ..] if !b"-+=?".contains(next)) {
                return self.arithmetic(b'}');
            }
        }
        while let [byte, ..] = *self.rest() {
            if byte == end {
                self.position += 1;
                return;
            } else if byte == b'"' {
                self.expansions_up_to(b'"');
            } else {
                self.character_or_expansion();
            }
        }
    }

    fn subscript(&mut self) {
        if self.rest().starts_with(b"[") {
            self.arithmetic(b']');
        }
    }

    fn character_or_expansion(&mut self) {
        match self.rest() {
            [b'\\', ..] => self.position += 2,
            [b'$', next @ ..] => {
                self.position += 1;
                match next {
                    [b'(', ..] => self.parentheses(),
                    [b'{', ..] => self.expansions_up_to(b'}'),
                    _ => _ = self.take(Kind::Variable, self.name_length()),
                }
            }
            _ => self.position += 1,
        }
    }

    fn parentheses(&mut self) {
        if self.rest().starts_with(b"((") {
            self.arithmetic(b')');
        } else {
            self.position += 1;
            self.commands();
        }
    }

    /// From an opening character, up to and including its end.
    fn arithmetic(&mut self, end: u8) {
        self.position += 1;
        loop {
            match self.rest() {
                [] => return,
                [b'"', ..] => self.expansions_up_to(b'"'),
                [byte, ..] if *byte == end => {
                    self.position += 1;
                    return;
                }
                [b'(', ..] => self.arithmetic(b')'),
                _ if self.name_length() > 0 => _ = self.take(Kind::Variable, self.name_length()),
                _ => self.character_or_expansion(),
            }
        }
    }
}

fn ends_word(rest: &[u8]) -> bool {
    matches!(
        rest,
        [] | [
            b' ' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')',
            ..
        ] | [b'\\', b'\n', ..]
    )
}
