//! Builds and installs the last commit as the README and `docs/install.md` say, from a clone and
//! from a git URL. The tools must work when all the sources are gone.

mod users;

use std::path::Path;
use std::process::Command;
use std::{env, fs};
use users::{ROOT, blocks, public_directory, succeed, use_installed};

#[test]
fn both_ways_of_installing() {
    let (clone, home) = (public_directory(), public_directory());
    succeed(Command::new("git").args(["clone", ROOT]).arg(clone.path()));
    let run = |line: &str| {
        let mut command = Command::new("sh");
        command.args(["-ec", line]).current_dir(&clone);
        // This checkout's settings are no user's.
        for (name, _) in env::vars().filter(|(name, _)| name.ends_with("_PREFIX")) {
            command.env_remove(name);
        }
        succeed(command.env("CARGO_TARGET_DIR", clone.path().join("target")))
    };
    let (made, from_git) = (home.path().join("made"), home.path().join("git"));
    for line in blocks("README.md")[0].1.lines() {
        // `make test` is what runs the other tests.
        match line.split('#').next().unwrap().trim() {
            "make test" => {}
            line => _ = run(&format!("{line} PREFIX={}", made.display())),
        }
    }
    let mut commands = blocks("docs/install.md").into_iter().map(|block| block.1);
    let install = commands
        .find(|block| block.contains("cargo install"))
        .unwrap();
    let install = install.replace("URL", &format!("file://{}", clone.path().display()));
    run(&format!("{} --root {}", install.trim(), from_git.display()));

    let name = format!("{}-", clone.path().file_name().unwrap().display());
    for kept in ["git/db", "git/checkouts"].map(|kept| Path::new(env!("CARGO_HOME")).join(kept)) {
        for entry in kept.read_dir().unwrap().map(Result::unwrap) {
            if entry.file_name().to_string_lossy().starts_with(&name) {
                fs::remove_dir_all(entry.path()).unwrap();
            }
        }
    }
    clone.close().unwrap();
    use_installed(&made.join("bin"));
    use_installed(&from_git.join("bin"));
}
