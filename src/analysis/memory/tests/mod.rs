//! The effect model, against a run in which each statement is tried on each variable.

use super::Memory;
use crate::ir::{Op, hlfir};
use std::path::Path;
use std::process::Command;

const VARIABLES: [&str; 12] = [
    "in_module",
    "in_group",
    "by_final",
    "by_assign",
    "by_output",
    "by_element",
    "first",
    "second",
    "hosted",
    "aimed_at",
    "lent",
    "alone",
];

/// Each with the variables of which the model must know that it leaves them as they are.
const STATEMENTS: [(&str, &str); 14] = [
    ("call set_module()", "in_group first second hosted alone"),
    ("call set_second()", "in_module first hosted alone"),
    ("call set_hosted()", "in_module first alone"),
    (
        "call set_argument(alone)",
        "in_module first second hosted aimed_at",
    ),
    ("call run(set_module)", "alone"),
    ("read (text, nml=group)", "in_module first alone"),
    ("call set_pointee()", "in_module first alone"),
    ("deallocate (held)", "in_module first alone"),
    ("outer = other", "in_module first alone"),
    ("write (text, '(DT)') other%part", "in_module first alone"),
    ("row = counted(row)", "in_module first alone"),
    ("call library_set_first()", "alone"),
    ("call library_set_kept()", "alone"),
    ("call library_call(set_module)", "alone"),
];

fn flang(directory: &Path, arguments: &str) {
    let mut command = Command::new(concat!(env!("CCOPT_LLVM_PREFIX"), "/bin/flang"));
    let output = command
        .args(arguments.split(' '))
        .current_dir(directory)
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn what_a_statement_changes_the_model_says_it_may_write() {
    let trial = |(statement, _): (&str, &str)| {
        let clear = VARIABLES.map(|name| format!("{name} = 0\n")).concat();
        format!(
            "{clear}{statement}\nprint '(*(I2))', &\n{}\n",
            VARIABLES.join(", &\n")
        )
    };
    let source =
        include_str!("program.f90").replace("! statements", &STATEMENTS.map(trial).concat());
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name);
    std::fs::write(path("program.f90"), &source).unwrap();
    std::fs::write(path("library.f90"), include_str!("library.f90")).unwrap();
    flang(directory.path(), "-O0 library.f90 program.f90 -o program");
    flang(
        directory.path(),
        "-fc1 -emit-hlfir -mmlir -mlir-print-debuginfo program.f90 -o program.mlir",
    );
    let printed =
        String::from_utf8(Command::new(path("program")).output().unwrap().stdout).unwrap();
    assert_eq!(printed.lines().count(), STATEMENTS.len());

    let main = Op::read_module(&path("program.mlir"))
        .unwrap()
        .lookup(crate::analysis::symbol::MAIN)
        .unwrap();
    let (memory, declares) = (Memory::default(), main.all::<hlfir::Declare>());
    for ((statement, spared), values) in STATEMENTS.into_iter().zip(printed.lines()) {
        let line = 1 + source.lines().position(|line| line == statement).unwrap();
        let ops = main
            .walk()
            .only(|op| op.location().label() == format!("program.f90:{line}"));
        let footprint = memory.footprint_of(&ops);
        assert!(values.contains('1'), "{statement} changes nothing");
        for (name, value) in VARIABLES.into_iter().zip(values.split_whitespace()) {
            let variable = declares
                .iter()
                .map(|op| op.result())
                .find(|&own| super::name(own) == name)
                .unwrap();
            let writes = footprint.touch(&memory, variable).writes;
            assert!(writes || value == "0", "{statement} sets {name}");
            assert!(
                !writes || !spared.split(' ').any(|own| own == name),
                "{statement} leaves {name}"
            );
        }
    }
}
