//! Reads a network from a TOML file. Every error names its line.

use std::collections::BTreeMap;
use std::ops::Range;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{MAX_NODES, Network, NetworkError, Switching, TdmParameters, Topology, spec};
use crate::{Node, read_within};

const MAX_FILE_BYTES: u64 = 16 << 20;

type Value<'a> = Spanned<DeValue<'a>>;
type Keys<'a> = BTreeMap<String, Value<'a>>;

/// What is wrong, and at which byte.
struct Fault(usize, String);

fn at(span: Range<usize>) -> impl FnOnce(String) -> Fault {
    move |cause| Fault(span.start, cause)
}

pub(super) fn load(path: &str) -> Result<Network, NetworkError> {
    let bytes = read_within(path.as_ref(), MAX_FILE_BYTES).map_err(|cause| NetworkError::Read {
        path: path.into(),
        cause,
    })?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    parse(&text).map_err(|Fault(byte, cause)| NetworkError::File {
        path: path.into(),
        line: 1 + text.bytes().take(byte).filter(|&b| b == b'\n').count(),
        cause,
    })
}

fn parse(text: &str) -> Result<Network, Fault> {
    let table = DeTable::parse(text)
        .map_err(|error| at(error.span().unwrap_or_default())(error.message().into()))?;
    let mut keys = Keys::new();
    collect_keys(table.into_inner(), &mut keys)?;
    let mut network = unconfigured(&mut keys)?;
    for (key, both_ways) in [("failed", true), ("failed_one_way", false)] {
        for link in links(keys.remove(key))? {
            let &(from, to) = link.get_ref();
            network.fail(from, to, both_ways).map_err(at(link.span()))?;
        }
    }
    let mut keys = Vec::from_iter(keys);
    keys.sort_by_key(|(key, _)| spec::precedence(key));
    for (key, value) in keys {
        let text = match key.as_str() {
            "placement" => joined(&value, "+")?,
            _ => scalar(&value)?,
        };
        network.set(&key, &text).map_err(at(value.span()))?;
    }
    Ok(network)
}

/// Gathers the keys in lower case, whether or not they stand under a `[network]` heading.
fn collect_keys<'a>(table: DeTable<'a>, keys: &mut Keys<'a>) -> Result<(), Fault> {
    for (key, value) in table {
        let (name, span) = (key.get_ref().to_ascii_lowercase(), value.span());
        match value.into_inner() {
            DeValue::Table(inner) if name == "network" => collect_keys(inner, keys)?,
            DeValue::Table(_) => {
                let cause = format!("unknown table `{name}`; a network's keys need no heading");
                return Err(at(key.span())(cause));
            }
            value => {
                if keys
                    .insert(name.clone(), Spanned::new(span, value))
                    .is_some()
                {
                    return Err(at(key.span())(format!("`{name}` is given twice")));
                }
            }
        }
    }
    Ok(())
}

/// Takes the keys that give the topology.
fn unconfigured(keys: &mut Keys) -> Result<Network, Fault> {
    let Some(kind) = keys.remove("kind") else {
        return graph(keys);
    };
    let name = scalar(&kind)?;
    if name.eq_ignore_ascii_case("graph") {
        return graph(keys);
    }
    if let Some(list) = keys.get("switches") {
        return Err(at(list.span())(format!(
            "only a graph has `switches`, and the kind is `{name}`"
        )));
    }
    if let Some(list) = keys.get("links").or(keys.get("links_one_way")) {
        let cause = format!("only a graph lists its links, and the kind is `{name}`");
        return Err(at(list.span())(cause));
    }
    let Some(shape) = keys.remove("shape").or_else(|| keys.remove("nodes")) else {
        let cause = "`shape` is missing; write it as in shape = [8, 8]";
        return Err(at(kind.span())(cause.into()));
    };
    let text = joined(&shape, "x")?;
    spec::shaped(&name, &text).map_err(|cause| {
        let known_kind = Network::is_shapeless(&name);
        at(if known_kind {
            shape.span()
        } else {
            kind.span()
        })(cause)
    })
}

fn graph(keys: &mut Keys) -> Result<Network, Fault> {
    let lists = [("links", true), ("links_one_way", false)];
    if !lists.iter().any(|list| keys.contains_key(list.0)) {
        let cause = "expected `kind` and `shape`, or the `links` of a graph";
        return Err(Fault(0, cause.into()));
    }
    let stated = keys.remove("nodes");
    let stated = stated.map(|n| spec::size(&scalar(&n)?).map_err(at(n.span())));
    let stated = stated.transpose()?;
    let limit = stated.unwrap_or(MAX_NODES);
    let mut all = Vec::new();
    for (key, both_ways) in lists {
        for link in links(keys.remove(key))? {
            let &(from, to) = link.get_ref();
            if from == to {
                return Err(at(link.span())(format!(
                    "a link joins node {from} to itself"
                )));
            }
            if from.max(to).0 >= limit {
                let (node, last) = (from.max(to), limit - 1);
                let cause = format!("node {node} is outside the network's nodes 0 to {last}");
                return Err(at(link.span())(cause));
            }
            all.push((from, to));
            all.extend(both_ways.then_some((to, from)));
        }
    }
    all.sort_unstable();
    all.dedup();
    let named = all.iter().map(|&(from, to)| from.max(to).0 + 1).max();
    let nodes = stated.or(named).unwrap_or(1);
    let switches = keys.remove("switches").map(|list| switches(&list, nodes));
    let topology = Topology::Graph {
        nodes,
        links: all,
        switches: switches.transpose()?.unwrap_or_default(),
    };
    Ok(Network::new(
        topology,
        Switching::Tdm(TdmParameters::default()),
    ))
}

fn switches(list: &Value, nodes: u32) -> Result<Vec<Node>, Fault> {
    let malformed = |value: &Value| {
        at(value.span())(format!(
            "expected a list of nodes from 0 to {}, as in [4, 5]",
            nodes - 1
        ))
    };
    let node = |item: &Value| {
        let number = scalar(item)?.parse().ok().filter(|&node| node < nodes);
        number.map(Node).ok_or_else(|| malformed(item))
    };
    let items = list.get_ref().as_array().ok_or_else(|| malformed(list))?;
    let mut switches = items.iter().map(node).collect::<Result<Vec<_>, _>>()?;
    switches.sort_unstable();
    switches.dedup();
    if switches.len() == nodes as usize {
        return Err(at(list.span())(
            "every node is a switch, so none can hold a rank".into(),
        ));
    }
    Ok(switches)
}

fn links(list: Option<Value>) -> Result<Vec<Spanned<(Node, Node)>>, Fault> {
    let malformed = |value: &Value| {
        let cause = "expected a list of pairs of nodes, counted from 0, as in [[0, 1], [1, 2]]";
        at(value.span())(cause.into())
    };
    let node = |value: &Value| scalar(value).ok()?.parse().ok().map(Node);
    let pair = |value: &Value| match value.get_ref().as_array().map(|ends| &ends[..]) {
        Some([from, to]) => Some(Spanned::new(value.span(), (node(from)?, node(to)?))),
        _ => None,
    };
    let Some(list) = list else {
        return Ok(Vec::new());
    };
    let items = list.get_ref().as_array().ok_or_else(|| malformed(&list))?;
    let pairs = items
        .iter()
        .map(|item| pair(item).ok_or_else(|| malformed(item)));
    pairs.collect()
}

/// A list or a single value, as it would be typed.
fn joined(value: &Value, between: &str) -> Result<String, Fault> {
    match value.get_ref() {
        DeValue::Array(items) => {
            let items: Result<Vec<_>, _> = items.iter().map(scalar).collect();
            Ok(items?.join(between))
        }
        _ => scalar(value),
    }
}

/// A value as it would be typed after `key=`.
fn scalar(value: &Value) -> Result<String, Fault> {
    match value.get_ref() {
        DeValue::String(text) => Ok(text.trim().into()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map(|number| number.to_string())
            .map_err(|error| at(value.span())(error.to_string())),
        DeValue::Float(number) => Ok(number.as_str().into()),
        DeValue::Boolean(truth) => Ok(truth.to_string()),
        other => {
            let cause = format!("expected a number or a string, found {}", other.type_str());
            Err(at(value.span())(cause))
        }
    }
}
