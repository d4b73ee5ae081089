//! What the tests of the manual and of installing share.

use std::fs;
use std::path::Path;
use std::process::Command;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The first line and the contents of each fenced block of a page.
pub fn blocks(page: &str) -> Vec<(String, String)> {
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let split = fenced.map(|block| block.split_once('\n').unwrap());
    split
        .map(|(label, body)| (label.into(), body.into()))
        .collect()
}

/// Both streams of a command that succeeds.
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}\n{said}");
    said
}

/// Runs a program with the tools in `bin`: in an empty directory, without root, and with LLVM in
/// another prefix.
pub fn use_installed(bin: &Path) {
    let home = tempfile::Builder::new()
        .prefix("a home ")
        .tempdir()
        .unwrap();
    let script = r#"
        mkdir -p llvm/bin work
        ln -s "$2"/bin/flang "$2"/bin/clang "$2"/bin/ld.lld llvm/bin
        export CCOPT_LLVM="$PWD/llvm" PATH="$1:/usr/bin:/bin" HOME="$PWD"
        cd work
        printf %s "$3" > heat.f90
        echo "user $(id -u)"
        ccopt doctor
        ccopt run heat.f90 -n 64 --net torus:8x8 --report heat.html
        ccopt-fc heat.f90 -o heat && ./heat
        ccopt-opt --version
        "$CCOPT_LLVM"/bin/flang -O0 heat.f90 -o serial && ./serial"#;
    let mut command = Command::new("env");
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(&home, Some(65534), None).unwrap();
        command.args([
            "setpriv",
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
        ]);
    }
    command.args(["sh", "-ec", script, "sh"]).arg(bin);
    command.args([
        env!("CCOPT_LLVM_PREFIX"),
        include_str!("../../examples/heat.f90"),
    ]);
    let said = succeed(
        command
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .current_dir(&home),
    );
    assert!(!said.contains("user 0\n"));
    assert!(
        said.contains(&format!("{}/llvm/bin/flang: ", home.path().display())),
        "{said}"
    );
    let answers: Vec<_> = said
        .lines()
        .filter(|line| line.starts_with("mean"))
        .collect();
    assert_eq!(answers, [answers[2]; 3]);
    assert!(home.path().join("work/heat.html").is_file());
}

/// A directory that another user may read.
pub fn public_directory() -> tempfile::TempDir {
    let open = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    tempfile::Builder::new()
        .prefix("ccopt")
        .permissions(open)
        .tempdir()
        .unwrap()
}
