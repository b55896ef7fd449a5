//! The form that networkd's units and NetworkManager's keyfiles share. Values are checked types, so
//! none needs quoting.

use std::fmt::Display;

#[derive(Default)]
pub(super) struct Ini {
    pub text: String,
    /// Written with its first key, so that no section is empty.
    header: Option<&'static str>,
}

impl Ini {
    pub fn section(&mut self, name: &'static str) -> &mut Self {
        self.header = Some(name);
        self
    }

    pub fn set(&mut self, key: &str, value: impl Display) -> &mut Self {
        if let Some(name) = self.header.take() {
            self.text += &format!("{}[{name}]\n", if self.text.is_empty() { "" } else { "\n" });
        }
        self.text += &format!("{key}={value}\n");
        self
    }

    pub fn set_if(&mut self, is_wanted: bool, key: &str, value: impl Display) -> &mut Self {
        if is_wanted {
            self.set(key, value)
        } else {
            self
        }
    }

    /// A line for each value, and so none for `None`.
    pub fn each(&mut self, key: &str, values: impl IntoIterator<Item = impl Display>) -> &mut Self {
        values
            .into_iter()
            .fold(self, |ini, value| ini.set(key, value))
    }
}
