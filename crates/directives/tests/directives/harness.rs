//! Runs the pre-pass and flang in a scratch directory.
//!
//! [`Case::run`] links the rewritten program with marker subroutines that print what they are given,
//! so expected values are what the directive means, whatever text was generated for it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use ccopt_directives::{
    AlignSubscript, Arg, Error, Form, Format, Marker, Object, Options, Rewritten, preprocess,
};
use tempfile::TempDir;

pub struct Case {
    directory: TempDir,
    pub path: PathBuf,
    pub options: Options,
}

impl Case {
    pub fn new(name: &str, text: impl AsRef<[u8]>) -> Self {
        let directory = TempDir::new().unwrap();
        let case = Self {
            path: directory.path().join(name),
            directory,
            options: Options::default(),
        };
        case.add(name, text);
        case
    }

    pub fn add(&self, name: &str, text: impl AsRef<[u8]>) -> PathBuf {
        let path = self.directory.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn rewrite(&self) -> Rewritten {
        preprocess(&self.path, &self.options).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn error(&self) -> Error {
        preprocess(&self.path, &self.options).expect_err("the source should be refused")
    }

    /// The arguments of each marker call after its spec, and the spec, in the order of the text.
    fn calls(&self) -> Vec<(String, Marker, Vec<String>)> {
        let text = String::from_utf8_lossy(&self.rewrite().text).into_owned();
        let call = |line: &str| {
            let (name, rest) = line.split_once("call ccopt_hpf_")?.1.split_once("('")?;
            let (spec, rest) = rest.split_once('\'')?;
            let arguments = rest
                .strip_suffix(')')?
                .split(", ")
                .skip(1)
                .map(String::from);
            Some((
                format!("ccopt_hpf_{name}"),
                Marker::decode(spec).unwrap(),
                arguments.collect(),
            ))
        };
        text.lines().filter_map(call).collect()
    }

    /// The markers, with the text of their arguments.
    pub fn markers(&self) -> Vec<String> {
        self.calls()
            .iter()
            .map(|(_, marker, arguments)| describe(marker, arguments))
            .collect()
    }

    /// flang's standard output, or its messages if it fails.
    pub fn flang(&self, arguments: &[&str]) -> Result<String, String> {
        let rewritten = self.rewrite();
        let name = if rewritten.form == Form::Fixed {
            "out.f"
        } else {
            "out.f90"
        };
        let columns = self
            .options
            .fixed_line_length
            .map(|n| format!("-ffixed-line-length={n}"));
        let output = Command::new("flang-22")
            .current_dir(self.directory.path())
            .args(arguments)
            .args(columns)
            .args(rewritten.cpp.then_some("-cpp"))
            .arg(self.add(name, rewritten.text))
            .output()
            .expect("flang-22 should be installed");
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(text(&output.stderr))
        }
    }

    pub fn hlfir(&self) -> String {
        let debug = [
            "-mmlir",
            "-mlir-print-debuginfo",
            "-mmlir",
            "-mlir-print-local-scope",
        ];
        let arguments = [&["-fc1", "-emit-hlfir", "-o", "-"], &debug[..]].concat();
        self.flang(&arguments)
            .unwrap_or_else(|messages| panic!("{messages}"))
    }

    /// `file:line` of every call in the HLFIR whose callee starts with `prefix`.
    pub fn locations(&self, prefix: &str) -> Vec<String> {
        let location = |line: &str| {
            let (file, position) = line.rsplit_once("loc(\"")?.1.split_once("\":")?;
            Some(format!(
                "{}:{}",
                file.rsplit('/').next()?,
                position.split(':').next()?
            ))
        };
        let (hlfir, call) = (self.hlfir(), format!("fir.call @_QP{prefix}"));
        hlfir
            .lines()
            .filter(|line| line.contains(&call))
            .filter_map(location)
            .collect()
    }

    /// What the program prints, with a line for each marker as it is reached.
    pub fn run(&self) -> Vec<String> {
        let calls = self.calls();
        let is_value = |argument: &&String| argument.starts_with('(');
        let mut stubs = String::new();
        for (index, (name, _, arguments)) in calls.iter().enumerate() {
            let dummy = |(i, _)| format!(", k{i}");
            let all: String = arguments.iter().enumerate().map(dummy).collect();
            let values: String = arguments
                .iter()
                .enumerate()
                .filter(|a| is_value(&a.1))
                .map(dummy)
                .collect();
            stubs += &format!(
                "subroutine {name}(spec{all})\ncharacter(*) spec\n\
                 print '(\"@\",*(1x,i0))', {index}{values}\nend\n"
            );
        }
        self.add("stubs.f90", stubs);
        self.flang(&["-O0", "stubs.f90", "-o", "program"])
            .unwrap_or_else(|messages| panic!("{messages}"));
        let output = Command::new(self.directory.path().join("program"))
            .output()
            .unwrap();
        assert!(output.status.success());
        let line = |line: &str| {
            let Some(numbers) = line.strip_prefix('@') else {
                return line.trim().to_string();
            };
            let mut numbers = numbers.split_whitespace();
            let (_, marker, arguments) = &calls[numbers.next().unwrap().parse::<usize>().unwrap()];
            let evaluate = |a: &String| {
                if is_value(&a) {
                    numbers.next().unwrap().into()
                } else {
                    a.clone()
                }
            };
            describe(marker, &arguments.iter().map(evaluate).collect::<Vec<_>>())
        };
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .map(line)
            .collect()
    }
}

fn list<T>(items: &[T], write: impl Fn(&T) -> String) -> String {
    format!(
        "({})",
        items.iter().map(write).collect::<Vec<_>>().join(",")
    )
}

/// A marker in a notation close to HPF's. A template is `%name`, and an affine subscript is
/// `dimension>value at 0;value at 1`.
fn describe(marker: &Marker, arguments: &[String]) -> String {
    let arg = |arg: &Arg| {
        let text = &arguments[arg.0];
        text.strip_prefix('(')
            .map_or(&text[..], |rest| &rest[..rest.len() - 1])
            .to_string()
    };
    let optional = |value: &Option<Arg>| value.as_ref().map(arg).unwrap_or_default();
    let object = |object: &Object| match object {
        Object::Template(name) => format!("%{name}"),
        Object::Array { variable, .. } => arg(variable),
    };
    let word = |word, descriptive: bool, executable: bool| {
        format!(
            "{}{word}{}",
            if executable { "re" } else { "" },
            if descriptive { "*" } else { "" }
        )
    };
    let shape = |bounds| {
        list(bounds, |b: &ccopt_directives::Bounds| {
            format!("{}:{}", arg(&b.lower), arg(&b.upper))
        })
    };
    match marker {
        Marker::Processors { name, bounds } => format!("processors {name}{}", shape(bounds)),
        Marker::Template { name, bounds } => format!("template {name}{}", shape(bounds)),
        Marker::Distribute {
            object: what,
            formats,
            onto,
            descriptive,
            executable,
        } => {
            let format = |format: &Format| match format {
                Format::Collapsed => "*".into(),
                Format::Block(size) => format!("block{}", optional(size)),
                Format::Cyclic(size) => format!("cyclic{}", optional(size)),
            };
            let formats = formats
                .as_ref()
                .map(|f| list(f, format))
                .unwrap_or_default();
            let onto = onto
                .as_ref()
                .map(|name| format!(" onto {name}"))
                .unwrap_or_default();
            format!(
                "{} {}{formats}{onto}",
                word("distribute", *descriptive, *executable),
                object(what)
            )
        }
        Marker::Align {
            alignee,
            sources,
            target,
            subscripts,
            descriptive,
            executable,
        } => {
            let subscript = |subscript: &AlignSubscript| match subscript {
                AlignSubscript::Affine {
                    dimension,
                    at_zero,
                    at_one,
                } => format!("{dimension}>{};{}", arg(at_zero), arg(at_one)),
                AlignSubscript::Triplet {
                    dimension,
                    lower,
                    upper,
                    stride,
                } => {
                    format!(
                        "{dimension}>{}",
                        [lower, upper, stride].map(optional).join(":")
                    )
                }
                AlignSubscript::Constant(value) => arg(value),
                AlignSubscript::Replicated => "*".into(),
            };
            let sources = sources
                .as_ref()
                .map(|s| list(s, |source| format!("{source:?}")))
                .unwrap_or_default();
            let subscripts = subscripts
                .as_ref()
                .map(|s| list(s, subscript))
                .unwrap_or_default();
            let word = word("align", *descriptive, *executable);
            format!(
                "{word} {}{sources} with {}{subscripts}",
                object(alignee),
                object(target)
            )
        }
        Marker::Dynamic(what) => format!("dynamic {}", object(what)),
        Marker::Inherit(what) => format!("inherit {}", object(what)),
        Marker::Shadow {
            object: what,
            widths,
        } => {
            let widths = list(widths, |(low, high)| format!("{}:{}", arg(low), arg(high)));
            format!("shadow {}{widths}", object(what))
        }
        Marker::Independent {
            loops,
            new,
            reduction,
            ..
        } => {
            format!(
                "independent {loops} new{} reduction{}",
                list(new, arg),
                list(reduction, arg)
            )
        }
        Marker::OnHome { element } => format!("home {}", arg(element)),
        Marker::Extrinsic(kind) => format!("extrinsic {kind:?}"),
    }
}
