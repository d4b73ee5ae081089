//! The C that says what library functions do. It is linked into the copy of a program that is analysed, and never run.

use super::headers::Constants;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

/// The globals that hold the program's arguments, if those are given.
pub(super) const ARGUMENTS: [&str; 2] = ["ccopt_argc", "ccopt_argv"];

/// The models that take all input as unknown, and MPI's constants.
pub(crate) fn prelude(fortran: &Constants) -> String {
    // Without Fortran, any numbers serve.
    let communicator = |(spare, kind): (i64, &str)| {
        let number = fortran.get(&format!("MPI_COMM_{kind}")).unwrap_or(&spare);
        format!("#define FORTRAN_{kind} {number}\n")
    };
    let constant = |name: String| {
        format!("#ifdef {name}\nconst intptr_t ccopt_constant_{name} = (intptr_t){name};\n#endif\n")
    };
    String::from_iter((0..).zip(["WORLD", "SELF", "NULL"]).map(communicator))
        + include_str!("prelude.c")
        + &String::from_iter(ccopt_mpi::constant_names().into_iter().map(constant))
}

/// The same, with the models that read the program's files and any `arguments`.
pub(crate) fn with_real_input(fortran: &Constants, arguments: &[OsString]) -> String {
    let mut text = prelude(fortran);
    if !arguments.is_empty() {
        let word = |own: &OsString| {
            format!(
                "(char[]){{{}0}}, ",
                String::from_iter(
                    own.as_bytes()
                        .iter()
                        .map(|&byte| format!("{}, ", byte as i8))
                )
            )
        };
        let [count, words] = ARGUMENTS;
        text += &format!(
            "#define HAS_ARGUMENTS\nconst int {count} = {};\nchar **const {words} = (char *[]){{\"program\", {}0}};\n",
            arguments.len() + 1,
            String::from_iter(arguments.iter().map(word))
        );
    }
    text + include_str!("text.c")
        + include_str!("c_input.c")
        + include_str!("fortran_strings.c")
        + include_str!("fortran_input.c")
}
