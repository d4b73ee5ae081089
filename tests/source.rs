//! The compiler's source keeps its shape: typed ops outside `src/ir`, and no import cycles.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use regex::Regex;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

/// The code of each module under a directory, without comments, by its path in the crate.
fn modules(directory: &Path, path: &str) -> BTreeMap<String, String> {
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(directory).unwrap() {
        let file = entry.unwrap().path();
        let inner = match file.file_stem().unwrap().to_str().unwrap() {
            "tests" => continue,
            "mod" | "lib" => path.to_owned(),
            name => format!("{path}::{name}"),
        };
        if file.is_dir() {
            found.extend(modules(&file, &inner));
        } else if file.extension().is_some_and(|extension| extension == "rs") {
            let text = fs::read_to_string(file).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            found.insert(inner, comment.replace_all(code, "").into_owned());
        }
    }
    found
}

fn compiler() -> BTreeMap<String, String> {
    modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "crate")
}

#[test]
fn ops_and_operands_go_by_their_types_and_names() {
    let dialects = "arith|cf|comm|complex|fir|func|hlfir|hpf|math|phase|scf";
    let by_string = format!(r#""({dialects})\.[a-z_.]+""#);
    let by_number = r"\boperands(\(\))?\s*(\[\d|\.get\(\d)|\.(args|results|regions)\(\)\[\d";
    let untyped = Regex::new(&format!("{by_string}|{by_number}")).unwrap();
    let mut outside = compiler();
    outside.retain(|module, _| !module.starts_with("crate::ir"));
    assert!(outside.contains_key("crate::passes::node::fuse"));
    for (module, code) in outside {
        assert_eq!(untyped.find(&code), None, "in {module}");
    }
}

/// The paths that some code names from `crate` or `super`, one for each item of a `use` list.
fn paths(code: &str) -> Vec<String> {
    let path = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\};)?").unwrap();
    let visibility = Regex::new(r"pub\([^)]*\)").unwrap();
    let each = |found: regex::Captures| -> Vec<_> {
        let items = found.get(2).map_or("", |list| list.as_str()).split(',');
        (items.map(|item| format!("{}::{}", &found[1], item.trim()))).collect()
    };
    let code = visibility.replace_all(code, "");
    path.captures_iter(&code).flat_map(each).collect()
}

/// A module may use its parent and its children, but modules side by side form layers.
#[test]
fn no_modules_import_each_other() {
    let modules = compiler();
    let known = |parts: &[&str]| Some(modules.get_key_value(&parts.join("::"))?.0.as_str());
    let mut uses = DiGraphMap::<&str, ()>::new();
    for (module, code) in &modules {
        let own: Vec<_> = module.split("::").collect();
        for path in paths(code) {
            let mut used = own.clone();
            for part in path.split("::") {
                match part {
                    "crate" => used.truncate(1),
                    "super" => drop(used.pop()),
                    _ => used.push(part),
                }
            }
            if let Some(fork) = own.iter().zip(&used).position(|(a, b)| a != b)
                && let Some((from, to)) = known(&own[..=fork]).zip(known(&used[..=fork]))
            {
                uses.add_edge(from, to, ());
            }
        }
    }
    assert!(uses.contains_edge("crate::passes", "crate::analysis"));
    let mut cycles = tarjan_scc(&uses);
    cycles.retain(|members| members.len() > 1);
    assert!(cycles.is_empty(), "{cycles:?}");
}
