//! Tells flang's flags from ours. flang's have one dash and many letters, which clap cannot read.

use anyhow::{Context, Result, bail};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

pub(super) const HELP: &str = "\
flang's flags mean what they mean to flang: -O0 to -O3 (the default is -O2), -g, -I, -D, -U, -cpp,
-l, -L, -march= and -f….";

/// flang's flags whose value may be the next word.
pub(super) const WITH_VALUE: [&str; 15] = [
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

/// flang's flags that have two dashes.
const LONG: [&str; 3] = ["--target=", "--sysroot=", "--gcc-toolchain="];

/// What a command line has for flang.
#[derive(Default)]
pub(super) struct Flags {
    pub compile: Vec<OsString>,
    /// For clang alone.
    pub c: Vec<OsString>,
    /// The flags with the objects and libraries among them, since their order matters.
    pub link: Vec<OsString>,
}

pub(super) fn is_flag(word: &OsStr) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

/// A file's name as a word that no tool takes for a flag, or for `@FILE`.
pub(super) fn operand(file: impl AsRef<OsStr>) -> OsString {
    match file.as_ref().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(file.as_ref()).into(),
        _ => file.as_ref().into(),
    }
}

/// Whether a file is an object or a library.
pub(super) fn is_linked(file: &OsStr) -> bool {
    let name = file.to_string_lossy();
    let unversioned = name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit());
    unversioned.ends_with(".so") || [".o", ".obj", ".a"].iter().any(|end| name.ends_with(end))
}

fn is_flangs(word: &OsStr) -> bool {
    match word.as_encoded_bytes() {
        long @ [b'-', b'-', ..] => LONG.iter().any(|flag| long.starts_with(flag.as_bytes())),
        [b'-', b'o', ..] | [b'-', b'c' | b'E' | b'h' | b'n' | b'q' | b'v' | b'V'] => false,
        [b'-', b'n', b'0'..=b'9' | b'=', ..] => false,
        [b'-', _, ..] => true,
        _ => false,
    }
}

fn check(flag: &str) -> Result<()> {
    let cause = match flag {
        "-S" | "-emit-llvm" => "`ccopt build --emit=llvm` prints the code of the whole program",
        "-shared" | "-r" => "communication is compiled for a whole program; use a static library",
        "-fopenacc" | "-fcoarray" => "a program has one kind of parallelism, HPF",
        _ => return Ok(()),
    };
    bail!("{flag} is not supported: {cause}")
}

/// Gives what is flang's, and the rest of the command line. What follows `--` is never flang's.
pub(super) fn split(words: Vec<OsString>) -> Result<(Flags, Vec<OsString>)> {
    let (mut flags, mut ours) = (Flags::default(), Vec::new());
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let more = match word.to_str() {
            Some("--") => usize::MAX,
            Some("-n" | "-o" | "--output" | "--report" | "--input" | "--net") => 1,
            Some("-isystem" | "-include") => 1,
            Some(flag) => check(flag).map(|()| WITH_VALUE.contains(&flag).into())?,
            None => 0,
        };
        let group = Vec::from_iter([word].into_iter().chain(words.by_ref().take(more)));
        let word = &group[0];
        let starts = |prefixes: &[&str]| {
            prefixes
                .iter()
                .any(|own| word.as_encoded_bytes().starts_with(own.as_bytes()))
        };
        if starts(&[
            "-std=c",
            "-std=gnu9",
            "-std=gnu1",
            "-std=gnu2",
            "-std=gnu+",
            "-isystem",
            "-include",
        ]) {
            flags.c.extend(group);
        } else if starts(&[
            "-ffree-line-length-",
            "-fallow-argument-mismatch",
            "-fallow-invalid-boz",
        ]) {
            // gfortran needs these for what flang always does.
        } else if is_flangs(word) {
            // To the linker, `-x` would make sources of the objects, and `-fopenmp` would add threads.
            if !starts(&["-x", "-fopenmp"]) {
                flags.link.extend_from_slice(&group);
            }
            flags.compile.extend(group);
        } else {
            if !is_flag(word) && is_linked(word) {
                flags.link.push(operand(word));
            }
            ours.extend(group);
        }
    }
    Ok((flags, ours))
}

/// Replaces each `@FILE` by the words in the file.
pub(super) fn read_responses(words: impl Iterator<Item = OsString>) -> Result<Vec<OsString>> {
    let mut all = Vec::new();
    for word in words {
        let Some(file) = word.to_str().and_then(|word| word.strip_prefix('@')) else {
            all.push(word);
            continue;
        };
        let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
        let words = shlex::split(&text.replace("\r\n", "\n"));
        let words = words.with_context(|| format!("{file} has a quote that is not closed"))?;
        all.extend(words.into_iter().map(OsString::from));
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split(' ').map(OsString::from).collect()
    }

    #[test]
    fn values_stay_with_their_flags() {
        let line = "run -O3 a.f -I inc -n4 -nocpp -o -x --net ocs:4 -DN=1 -v -- -O1";
        let (flags, ours) = split(words(line)).unwrap();
        assert_eq!(flags.compile, words("-O3 -I inc -nocpp -DN=1"));
        assert_eq!(ours, words("run a.f -n4 -o -x --net ocs:4 -v -- -O1"));
    }

    #[test]
    fn libraries_keep_their_order() {
        let line = "a.o -lm -x f95 b.so.f90 libb.a -o c.o -L d.a libe.so.1.2";
        let (flags, _) = split(words(line)).unwrap();
        assert_eq!(flags.link, words("a.o -lm libb.a -L d.a libe.so.1.2"));
    }
}
