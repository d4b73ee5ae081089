//! The dialect and pass reference in `docs/reference/` says what ODS says.

use std::fs;
use std::path::Path;
use std::process::Command;

#[test]
fn the_reference_is_current() {
    let reference = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/reference");
    let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("reference");
    fs::create_dir_all(&fresh).unwrap();
    let mut generate = Command::new(reference.join("generate.sh"));
    assert!(generate.arg(&fresh).status().unwrap().success());
    for page in ["hpf.md", "comm.md", "phase.md", "passes.md"] {
        let [kept, made] = [&reference, &fresh].map(|at| fs::read(at.join(page)).unwrap());
        assert!(
            kept == made,
            "{page} is out of date: run docs/reference/generate.sh"
        );
    }
}
