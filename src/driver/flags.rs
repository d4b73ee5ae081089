//! Tells flang's flags from ours. flang's have one dash and many letters, which clap cannot read.

use std::ffi::{OsStr, OsString};

pub(super) const HELP: &str = "\
flang's flags mean what they mean to flang: -O0 to -O3 (the default is -O2), -g, -I, -D, -U, -cpp,
-l, -L, -march= and -f….";

/// flang's flags whose value may be the next word.
const WITH_VALUE: [&str; 15] = [
    "-I",
    "-D",
    "-U",
    "-l",
    "-L",
    "-J",
    "-module-dir",
    "-fintrinsic-modules-path",
    "-isysroot",
    "-mllvm",
    "-mmlir",
    "-rpath",
    "-x",
    "-Xflang",
    "-Xlinker",
];

pub(super) fn is_flag(word: &OsStr) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

fn is_flangs(word: &OsStr) -> bool {
    match word.as_encoded_bytes() {
        [b'-', b'-' | b'o', ..] | [b'-', b'c' | b'h' | b'n' | b'q' | b'v' | b'V'] => false,
        [b'-', b'n', b'0'..=b'9' | b'=', ..] => false,
        [b'-', _, ..] => true,
        _ => false,
    }
}

/// Gives flang's flags, and the rest of the command line. What follows `--` is never flang's.
pub(super) fn split(words: Vec<OsString>) -> (Vec<OsString>, Vec<OsString>) {
    let (mut flangs, mut ours) = (Vec::new(), Vec::new());
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let is_flangs = is_flangs(&word);
        let more = match word.to_str() {
            Some("--") => usize::MAX,
            Some("-n" | "-o") => 1,
            Some(flag) => WITH_VALUE.contains(&flag).into(),
            None => 0,
        };
        let list = if is_flangs { &mut flangs } else { &mut ours };
        list.push(word);
        list.extend(words.by_ref().take(more));
    }
    (flangs, ours)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_stay_with_their_flags() {
        let words = |line: &str| line.split(' ').map(OsString::from).collect::<Vec<_>>();
        let line = "run -O3 a.f -I inc -n4 -nocpp -o -x --net ocs:4 -DN=1 -v -- -O1";
        let (flangs, ours) = split(words(line));
        assert_eq!(flangs, words("-O3 -I inc -nocpp -DN=1"));
        assert_eq!(ours, words("run a.f -n4 -o -x --net ocs:4 -v -- -O1"));
    }
}
