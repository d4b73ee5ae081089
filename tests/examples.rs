//! Each example prints what its serial build prints, and uses just the connections predicted.

use std::collections::BTreeSet;

use ccopt_conformance::{Case, Checker, Fault, Report, shortened};

/// A site that sent nothing at all is one that a branch skipped.
fn predictions_are_exact(report: &Report) -> Result<(), Fault> {
    let none = |place: &str, connections: BTreeSet<_>| match connections.first() {
        Some((src, dst)) => Err(Fault::Traffic(format!("{place} errs on {src} -> {dst}"))),
        None => Ok(()),
    };
    let mut skipped = vec![BTreeSet::new(); report.phases.len()];
    for site in &report.sites {
        match site.phase {
            Some(phase) if site.traffic.is_empty() => skipped[phase].extend(&site.connections),
            _ => none(&site.location, &site.connections ^ &site.used())?,
        }
    }
    // Inspectors and shared memory reserve their paths as they go.
    let sites = report.sites.iter();
    let unplanned = sites.filter(|site| ["inspect", "shared"].contains(&&*site.kind));
    let reserved: BTreeSet<_> = unplanned.flat_map(|site| site.used()).collect();
    for (phase, skipped) in report.phases.iter().zip(skipped) {
        let place = format!("the phase at {}", phase.location);
        none(&place, &(&phase.connections - &phase.run.used) - &skipped)?;
        none(&place, &(&phase.run.used - &phase.connections) - &reserved)?;
    }
    if report.used().is_empty() {
        return Err(Fault::Traffic("nothing was sent".into()));
    }
    Ok(())
}

#[test]
fn examples_agree_with_flang_and_with_their_predictions() {
    let cache = concat!(env!("CARGO_TARGET_TMPDIR"), "/flang");
    let checker = Checker::new(env!("CARGO_BIN_EXE_ccopt"), cache).unwrap();
    let examples = Case::read(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
    let on_ranks = |example: Case| Case {
        ranks: vec![7, 16],
        ..shortened(example).rounded()
    };
    let examples: Vec<_> = examples.into_iter().map(on_ranks).collect();
    let failures = checker.failures(&examples, predictions_are_exact);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
