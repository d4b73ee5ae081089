//! Published optical circuit switches. `docs/ocs.md` gives the source of each figure.

use super::Stop;
use crate::Picoseconds;

pub(super) struct Preset {
    pub name: &'static str,
    /// The most ports, where the design has a limit.
    pub ports: Option<u32>,
    /// Of a published range, the slow end.
    pub reconfig: Picoseconds,
    pub stop: Stop,
}

const fn preset(name: &'static str, ports: Option<u32>, picoseconds: u64, stop: Stop) -> Preset {
    Preset {
        name,
        ports,
        reconfig: Picoseconds(picoseconds),
        stop,
    }
}

const PRESETS: [Preset; 5] = [
    preset("polatis", Some(576), 25_000_000_000, Stop::Ports),
    preset("calient", Some(320), 15_000_000_000, Stop::Ports),
    preset("rotornet", Some(128), 10_000_000, Stop::All),
    preset("mordia", Some(24), 11_500_000, Stop::All),
    preset("sirius", None, 3_840, Stop::All),
];

pub(super) fn named(name: &str) -> Result<&'static Preset, String> {
    let found = PRESETS.iter().find(|p| p.name.eq_ignore_ascii_case(name));
    found.ok_or_else(|| {
        let names = PRESETS.map(|preset| preset.name).join(", ");
        format!("unknown preset; the presets are {names}")
    })
}
