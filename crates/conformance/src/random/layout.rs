//! Lays out statements and directives in fixed or free source form.

use fastrand::Rng;

use crate::case::{FILE, SERIAL};

/// Starts a directive of Fortran D.
pub(super) const FORTRAN_D: &str = "!D ";

#[derive(Clone, Copy)]
pub(super) struct Style {
    fixed: bool,
    upper_case: bool,
    sentinel: &'static str,
    /// Whether directives come in any order.
    pub shuffled: bool,
    /// Whether each program unit has a file of its own.
    split: bool,
    /// Whether specifications are in included files.
    included: bool,
    /// Whether `#ifdef` chooses the directives.
    preprocessed: bool,
}

impl Style {
    pub const PLAIN: Style = Style {
        fixed: false,
        upper_case: false,
        sentinel: "!HPF$",
        shuffled: false,
        split: false,
        included: false,
        preprocessed: false,
    };

    pub fn random(rng: &mut Rng, sources: bool) -> Style {
        let fixed = rng.u8(..3) == 0;
        let sentinels = ["!HPF$", "!hpf$", "CHPF$", "chpf$", "*HPF$"];
        let sentinel = sentinels[rng.usize(..if fixed { 5 } else { 2 })];
        Style {
            fixed,
            upper_case: rng.u8(..8) == 0,
            sentinel,
            shuffled: rng.bool(),
            split: sources && rng.bool(),
            included: sources && rng.bool(),
            preprocessed: sources && rng.bool(),
        }
    }

    pub fn extension(self) -> &'static str {
        match (self.fixed, self.preprocessed) {
            (true, false) => "f",
            (true, true) => "F",
            (false, false) => "f90",
            (false, true) => "F90",
        }
    }
}

pub(super) struct Page {
    style: Style,
    /// Whether directives are left out.
    is_plain: bool,
    lines: Vec<String>,
    /// The included files, which come last.
    appendix: Vec<String>,
}

impl Page {
    pub fn new(style: Style, mut header: String, is_plain: bool) -> Page {
        if style.preprocessed {
            header += "; flags: -DMAPPED";
        }
        Page {
            style,
            is_plain,
            lines: vec![header],
            appendix: Vec::new(),
        }
    }

    /// Starts a program unit, perhaps in a new file.
    pub fn start(&mut self, name: &str) {
        if self.style.split && self.lines.len() > 1 {
            let extension = self.style.extension();
            self.lines.push(format!("{FILE}{name}.{extension}"));
        }
    }

    /// Adds declarations and directives, perhaps through an included file.
    pub fn specify(&mut self, statements: Vec<String>) {
        let start = self.lines.len();
        for statement in statements {
            if self.style.preprocessed && statement.starts_with("!HPF$") {
                self.lines.push("#ifdef MAPPED".into());
                self.write(&statement, false);
                let rest = ["#else", "!HPF$ DISTRIBUTE nothing(BLOCK)", "#endif"];
                self.lines.extend(rest.map(String::from));
            } else {
                self.write(&statement, false);
            }
        }
        if self.style.included {
            let name = format!("part{start}.inc");
            self.appendix.push(format!("{FILE}{name}"));
            self.appendix.extend(self.lines.drain(start..));
            self.lines.push(match self.style.preprocessed {
                true => format!("#include \"{name}\""),
                false => format!("      include '{name}'"),
            });
        }
    }

    /// Adds a statement, which may start with a label, or a directive, which starts with `!HPF$`.
    pub fn write(&mut self, statement: &str, serial: bool) {
        let Style {
            fixed, sentinel, ..
        } = self.style;
        if self.is_plain && statement.starts_with('!') {
            return;
        } else if let Some(directive) = statement.strip_prefix(FORTRAN_D) {
            if !self.lines[0].contains("--fortran-d") {
                self.lines[0] += "; options: --fortran-d";
            }
            let mark = if fixed { 'C' } else { '!' };
            return self.lines.push(format!("{mark} {directive}"));
        }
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
        [self.lines, self.appendix].concat().join("\n") + "\n"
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
