//! The tools share one copy of the compiler: `ccopt`, which acts as the tool that it is called.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Becomes the `ccopt` that lies beside this program. It returns only if that fails.
pub fn ccopt_as(tool: &str) -> ExitCode {
    let ccopt = env::current_exe()
        .unwrap_or_default()
        .with_file_name("ccopt");
    let mut command = Command::new(&ccopt);
    let cause = command.arg0(tool).args(env::args_os().skip(1)).exec();
    let ccopt = ccopt.display();
    eprintln!("error: {tool} needs ccopt in its own directory, but cannot run {ccopt}: {cause}");
    ExitCode::FAILURE
}
