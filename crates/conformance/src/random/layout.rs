//! Lays out statements and directives in fixed or free source form.

use fastrand::Rng;

use crate::case::SERIAL;

#[derive(Clone, Copy)]
pub(super) struct Style {
    fixed: bool,
    upper_case: bool,
    sentinel: &'static str,
    /// Whether directives come in any order.
    pub shuffled: bool,
}

impl Style {
    pub const PLAIN: Style = Style {
        fixed: false,
        upper_case: false,
        sentinel: "!HPF$",
        shuffled: false,
    };

    pub fn random(rng: &mut Rng) -> Style {
        let fixed = rng.u8(..3) == 0;
        let sentinels = ["!HPF$", "!hpf$", "CHPF$", "chpf$", "*HPF$"];
        let sentinel = sentinels[rng.usize(..if fixed { 5 } else { 2 })];
        Style {
            fixed,
            upper_case: rng.u8(..8) == 0,
            sentinel,
            shuffled: rng.bool(),
        }
    }

    pub fn extension(self) -> &'static str {
        if self.fixed { "f" } else { "f90" }
    }
}

pub(super) struct Page {
    style: Style,
    lines: Vec<String>,
}

impl Page {
    pub fn new(style: Style, header: String) -> Page {
        Page {
            style,
            lines: vec![header],
        }
    }

    /// Adds a statement, which may start with a label, or a directive, which starts with `!HPF$`.
    pub fn write(&mut self, statement: &str, serial: bool) {
        let Style {
            fixed, sentinel, ..
        } = self.style;
        let mut text = statement.replace('@', &(self.lines.len() + 1).to_string());
        let (first, next) = if let Some(directive) = text.strip_prefix("!HPF$ ") {
            text = if sentinel.contains('h') {
                directive.to_lowercase()
            } else {
                directive.into()
            };
            (
                format!("{sentinel} "),
                format!("{sentinel}{}", if fixed { '+' } else { ' ' }),
            )
        } else {
            let label: String = text.chars().take_while(char::is_ascii_digit).collect();
            text = text[label.len()..].trim_start().into();
            (
                format!("{label:6}"),
                if fixed { "     & " } else { "        " }.into(),
            )
        };
        if self.style.upper_case {
            text = text.to_uppercase();
        }
        let width = if fixed { 72 } else { 110 };
        let comment = if serial {
            format!(" {SERIAL}")
        } else {
            String::new()
        };
        let mut line = first;
        for piece in pieces(&text) {
            if line.len() + piece.len() > width {
                self.lines
                    .push(format!("{line}{}{comment}", if fixed { "" } else { "&" }));
                line.clone_from(&next);
            }
            line += piece;
        }
        self.lines.push(line + &comment);
    }

    pub fn extend(&mut self, statements: impl IntoIterator<Item = impl AsRef<str>>) {
        for statement in statements {
            self.write(statement.as_ref(), false);
        }
    }

    pub fn finish(self) -> String {
        self.lines.join("\n") + "\n"
    }
}

/// Cuts a statement after each blank, comma and opening parenthesis outside a string.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    text.split_inclusive(move |c| {
        quoted ^= c == '\'';
        !quoted && matches!(c, ' ' | ',' | '(')
    })
}
