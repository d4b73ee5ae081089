//! Reads a table of switch settings, which is CSV under a header.

use indexmap::IndexMap;

use super::columns::{self, DELIMITERS};
use super::{Fault, PatternFileError, decode, number, quoted};
use crate::tdm::Schedule;
use crate::tdm::switches::{Port, Setting, retrace};
use crate::{Network, Node, Slot};

/// The columns as ccopt writes them. `phase`, `src` and `dst` may be left out.
pub const SWITCH_COLUMNS: [&str; 7] = ["phase", "node", "slot", "in", "out", "src", "dst"];
const NEEDED: [&str; 4] = ["node", "slot", "in", "out"];

/// The name and the retraced schedule of each phase. `path` is for messages.
pub fn read_switch_table(
    path: &str,
    bytes: &[u8],
    network: &Network,
) -> Result<Vec<(String, Schedule)>, PatternFileError> {
    let phases = rows(&decode(bytes), network).map_err(|fault| fault.within(path))?;
    let retraced = phases.into_iter().map(|(name, settings)| {
        let schedule = retrace(network, &settings);
        Ok((
            name,
            schedule.map_err(|(line, cause)| Fault(line, cause).within(path))?,
        ))
    });
    retraced.collect()
}

type Phases = IndexMap<String, Vec<(usize, Setting)>>;

fn rows(text: &str, network: &Network) -> Result<Phases, Fault> {
    let mut lines = (1..).zip(text.lines());
    let header = lines
        .by_ref()
        .take(columns::TOP_LINES)
        .find_map(|(_, line)| {
            let line = line.to_lowercase();
            let mut readings = DELIMITERS.iter().map(|&d| (d, columns::cells(&line, d)));
            readings.find(|(_, names)| NEEDED.iter().all(|name| names.iter().any(|n| n == name)))
        });
    let cause = "expected a schedule in JSON, or a header with the columns node, slot, in and out";
    let (delimiter, names) = header.ok_or_else(|| Fault(1, cause.into()))?;
    let (mut phases, mut phase) = (Phases::new(), String::new());
    for (line, text) in lines {
        let cells = columns::cells(&text.to_lowercase(), delimiter);
        let is_empty = cells.iter().all(String::is_empty);
        if is_empty || cells == names || columns::starts_comment(text.trim_start()) {
            continue;
        }
        let cell = |name: &str| {
            let position = names.iter().position(|n| n == name)?;
            Some(cells.get(position).map_or("", String::as_str))
        };
        let setting = setting(cell, network).map_err(|cause| Fault(line, cause))?;
        if let Some(name) = cell("phase").filter(|name| !name.is_empty()) {
            name.clone_into(&mut phase);
        }
        phases
            .entry(phase.clone())
            .or_default()
            .push((line, setting));
    }
    Ok(phases)
}

fn setting<'a>(
    cell: impl Fn(&str) -> Option<&'a str>,
    network: &Network,
) -> Result<Setting, String> {
    let whole = |name: &str| {
        let (text, what) = (cell(name).unwrap_or_default(), format!("`{name}` cell"));
        let number = number::whole(text, &what, number::POINT_OR_COMMA)?;
        u32::try_from(number).map_err(|_| format!("the {what} {} is too large", quoted(text)))
    };
    let node = |name| match whole(name)? {
        node if node < network.nodes() => Ok(Node(node)),
        node => Err(format!("{} has no node {node}", network.name())),
    };
    let port = |name| match cell(name) {
        Some("local") => Ok(Port::Local),
        _ => node(name).map(Port::Link),
    };
    let has_ends = cell("src").and(cell("dst")).is_some();
    Ok(Setting {
        node: node("node")?,
        slot: Slot(whole("slot")?),
        input: port("in")?,
        output: port("out")?,
        ends: (has_ends.then(|| Ok::<_, String>((node("src")?, node("dst")?)))).transpose()?,
    })
}
