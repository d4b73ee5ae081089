//! A report as one HTML page that needs no other file.
//!
//! The template escapes all text. The pictures are drawn in the browser, from JSON in the page.

mod lines;
mod pictures;

use super::{MPI, Report, totals};
use ccopt_network::{Parameter, Picoseconds, Rate};
use indexmap::IndexSet;
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};
use std::io::{self, Write};

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!($name))),*] };
}

const TEMPLATES: [(&str, &str); 11] = templates!(
    "frame.html",
    "report.html",
    "compare.html",
    "design.html",
    "style.css",
    "common.js",
    "matrix.js",
    "network.js",
    "peers.js",
    "timeline.js",
    "controls.js"
);

fn time(picoseconds: u64) -> String {
    let digits = if picoseconds < 1000 { 0 } else { 2 };
    let text = format!("{:.digits$}", Picoseconds(picoseconds));
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(0));
    format!("{number}\u{a0}{}", unit.replace('u', "µ"))
}

fn bytes(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1000);
    let unit = ["B", "kB", "MB", "GB", "TB", "PB", "EB"][power as usize];
    let digits = if power == 0 { 0 } else { 1 };
    format!(
        "{:.digits$}\u{a0}{unit}",
        bytes as f64 / 1000f64.powi(power as i32)
    )
}

fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub(super) fn render(template: &str, values: Value, to: &mut dyn Write) -> io::Result<()> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    let syntax = SyntaxConfig::builder().trim_blocks(true).build();
    environment.set_syntax(syntax.map_err(io::Error::other)?);
    environment.add_filter("time", time);
    environment.add_filter("bytes", bytes);
    environment.add_filter("number", count);
    environment.add_filter("rate", |bits: u64| Rate(bits).to_string());
    environment.add_filter("over", |a: f64, b: f64| {
        format!("{:.2}", a.max(1.0) / b.max(1.0))
    });
    environment.add_filter("percent", |a: f64, of: f64| {
        format!("{:.1}%", 100.0 * a / of.max(1.0))
    });
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    for (name, source) in TEMPLATES {
        (environment.add_template(name, source)).map_err(io::Error::other)?;
    }
    let page = environment
        .get_template(template)
        .and_then(|page| page.render(Serde(values)));
    to.write_all(page.map_err(io::Error::other)?.as_bytes())
}

pub(super) fn write(report: &Report, to: &mut dyn Write) -> io::Result<()> {
    let run = report.simulated();
    let mut controls = Vec::new();
    if let Some(run) = run {
        controls.push(("compiled".to_owned(), run.time_ps.total));
        controls.extend(
            run.baselines
                .iter()
                .map(|b| (b.baseline.to_string(), b.time)),
        );
    }
    let phases = report.phases.iter().map(|phase| {
        json!({
            "location": phase.location,
            "class": phase.class,
            "connections": phase.connections.len(),
            "degree": phase.degree,
            "lower_bound": phase.lower_bound,
            "reconfigurations": phase.run.as_ref().map_or(0, |run| run.reconfigurations),
            "time": phase.run.as_ref().map_or(0, |run| run.time_ps.total.0),
        })
    });
    let parameters = report.parameters.iter().map(|(key, value)| match value {
        Parameter::Links(links) => format!("{key}: {}", links.len()),
        Parameter::Nodes(nodes) if *key == "switches" => format!("{key}: {}", nodes.len()),
        Parameter::Nodes(_) => "ranks placed".to_owned(),
        _ => format!("{key}={value}"),
    });
    // In a script element, only `<` can start markup.
    let pictures = serde_json::to_string(&pictures::of(report))?.replace('<', "\\u003c");
    let (marks, [messages, bytes]) = (lines::marks(report), totals(report.traffic()));
    let costliest = lines::costliest(&marks);
    let listed = Picoseconds(costliest.iter().map(|mark| mark.time).sum());
    let rests = run
        .map(|own| &own.time_ps.parts)
        .into_iter()
        .flat_map(|time| {
            [
                ("all other lines", "other", time.communication() - listed),
                ("computing", "computing", time.computing),
            ]
        });
    let guesses = Vec::from_iter(report.estimate.iter().flat_map(|own| &own.guesses));
    let values = json!({
        "ranks": report.ranks,
        "takes_any": report.ranks == 0,
        "is_ocs": report.machine.ocs().is_some(),
        "has_circuits": !report.machine.is_packet_switched(),
        "guesses": Vec::from_iter(IndexSet::<_>::from_iter(guesses.iter().map(|own| (&own.location, &own.assumed, own.cure())))),
        "guesses_traffic": guesses.iter().any(|own| own.affects_traffic),
        "lower_bound": run.map(|run| run.lower_bound_ps),
        "break_even": run.and_then(|run| run.break_even_reconfig_ps),
        "first_fallback": lines::first_fallback(&marks),
        "errors": lines::errors(&marks),
        "sends": Vec::from_iter(report.sites.iter().enumerate().filter_map(|(number, own)| Some((number, &own.location, own.mpi.as_ref()?.call)))),
    "rests": Vec::from_iter(rests),
        "title": report.title,
        "heading": report.heading().trim_end(),
        "distributed": report.distributed,
        "is_estimate": report.is_estimate,
        "is_mpi": report.network == MPI,
        "time": run.map(|run| &run.time_ps),
        "reconfigurations": run.map(|run| run.reconfigurations),
        "best": run.and_then(|run| run.best_dynamic()).map(|b| (b.baseline.to_string(), b.time)),
        "slowest": controls.iter().map(|control| control.1).max(),
        "controls": controls,
        "messages": messages,
        "bytes": bytes,
        "fallbacks": report.remarks.iter().filter(|remark| remark.is_fallback()).count(),
        "costliest": costliest,
        "sources": lines::sources(&marks),
        "phases": phases.collect::<Vec<_>>(),
        "parameters": parameters.collect::<Vec<_>>(),
        "pictures": pictures,
    });
    render("report.html", values, to)
}
