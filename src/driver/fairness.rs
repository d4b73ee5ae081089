//! Fills in what the user left out of the networks of a comparison, so that their rows are alike.
//!
//! A network takes a key only from networks of other kinds. Two of one kind differ on purpose.

use super::settings::Machine;
use anyhow::Result;
use ccopt_network::{Network, Switching};
use indexmap::IndexSet;
use std::mem::discriminant;

/// Gives a key's value as it is typed.
type Value = fn(&Network) -> String;

/// The keys that follow another network's, if all that state them agree.
const SHARED: [(&str, Value); 4] = [
    ("rate", |own| own.switching().rate().to_string()),
    ("latency", |own| own.latency().to_string()),
    ("flops", |own| in_billions(own.speed().flops)),
    ("memory", |own| in_billions(own.speed().memory)),
];

fn in_billions(speed: Option<u64>) -> String {
    format!("{}G", speed.unwrap_or(0) as f64 / 1e9)
}

fn load(spec: &str) -> Result<Network> {
    Ok(Network::load(&Network::fitted(spec, Machine::ANY_SIZE)?)?)
}

fn ports_key(network: &Network) -> &'static str {
    if let Switching::Ocs(_) = network.switching() {
        "planes"
    } else {
        "ports"
    }
}

/// Each network with each combination of the `varied` settings. A network that lacks a key goes without
/// it, if another has it. `ports` and `planes` stand for each other.
pub(super) fn vary(nets: &[String], varied: &[Vec<String>]) -> Result<Vec<Vec<String>>> {
    let mut all = Vec::from_iter(nets.iter().map(|net| vec![net.clone()]));
    for settings in varied {
        let mut longer = Vec::new();
        for (net, own) in nets.iter().zip(&all) {
            let key = ports_key(&load(net)?);
            let named = |setting: &String| match setting.split_once('=') {
                Some((name, value)) if ["ports", "planes"].contains(&&*name.to_lowercase()) => {
                    format!("{key}={value}")
                }
                _ => setting.clone(),
            };
            let lacks = |net: &str| {
                load(&format!("{net},{}", named(&settings[0])))
                    .is_err_and(|cause| cause.to_string().contains("unknown key"))
            };
            longer.push(match lacks(net) && !nets.iter().all(|other| lacks(other)) {
                true => own.clone(),
                false => own
                    .iter()
                    .flat_map(|spec| {
                        settings
                            .iter()
                            .map(move |one| format!("{spec},{}", named(one)))
                    })
                    .collect(),
            });
        }
        all = longer;
    }
    Ok(all)
}

/// Gives each network the keys that it lacks. One without `ports` or `planes` comes once for each number
/// that the others state.
pub(super) fn fit(nets: Vec<Vec<String>>) -> Result<Vec<Vec<String>>> {
    let networks = nets
        .iter()
        .flatten()
        .map(|spec| load(spec))
        .collect::<Result<Vec<_>>>()?;
    let kind = |own: &Network| (discriminant(own.topology()), discriminant(own.switching()));
    let fit = |spec: &String| -> Result<Vec<String>> {
        let (network, mut spec) = (load(spec)?, spec.clone());
        let models = |states: &dyn Fn(&Network) -> bool| {
            let stating = Vec::from_iter(networks.iter().filter(|own| states(own)));
            if stating.iter().any(|own| kind(own) == kind(&network)) {
                Vec::new()
            } else {
                stating
            }
        };
        for (key, value) in SHARED {
            let values = models(&|own| own.states(key)).into_iter().map(value);
            if let [value] = &Vec::from_iter(IndexSet::<_>::from_iter(values))[..] {
                spec += &format!(",{key}={value}");
            }
        }
        // Other fabrics pass messages through their nodes or switches, so an OCS may too.
        if network.ocs().is_some() && !network.states("forward") {
            spec += ",forward=true";
        }
        let ports = IndexSet::<_>::from_iter(
            models(&|own| own.states(ports_key(own)))
                .into_iter()
                .map(|own| own.switching().ports()),
        );
        Ok(match ports.is_empty() {
            true => vec![spec],
            false => ports
                .iter()
                .map(|ports| format!("{spec},{}={ports}", ports_key(&network)))
                .collect(),
        })
    };
    nets.iter()
        .map(|own| Ok(own.iter().map(fit).collect::<Result<Vec<_>>>()?.concat()))
        .collect()
}
