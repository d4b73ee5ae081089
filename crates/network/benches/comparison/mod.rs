//! Compiled control against every baseline, as rows of a table. Where it loses, a search finds the
//! `reconfig` at which it would draw level.

use ccopt_network::Picoseconds;
use ccopt_network::sim::{Baseline, BaselineTime};

pub const DEGREES: [u32; 7] = [1, 2, 4, 5, 10, 14, 20];
/// The slot of the default network.
const SLOT: Picoseconds = Picoseconds(5120);
/// The longest `reconfig` tried, in slots: 1.3 ms.
const LONGEST: u64 = 1 << 18;

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Reservation,
    Kept,
    Rotor,
    Packet,
}

impl Family {
    pub const TDM: [Self; 3] = [Self::Reservation, Self::Kept, Self::Packet];
    pub const OCS: [Self; 4] = [Self::Reservation, Self::Kept, Self::Rotor, Self::Packet];

    pub fn of(baseline: Baseline) -> Self {
        match baseline {
            Baseline::Reservation { .. } => Self::Reservation,
            Baseline::Kept { .. } => Self::Kept,
            Baseline::Rotor => Self::Rotor,
            Baseline::Packet => Self::Packet,
        }
    }
}

pub struct Times {
    /// In slots.
    pub compiled: u64,
    pub baselines: Vec<BaselineTime>,
}

impl Times {
    fn best(&self, family: Family) -> BaselineTime {
        let members = (self.baselines.iter()).filter(|time| Family::of(time.baseline) == family);
        *members.min_by_key(|time| time.time).unwrap()
    }

    fn loses_to(&self, family: Family) -> bool {
        self.compiled > self.best(family).slots
    }
}

pub fn print_heading(families: &[Family]) {
    let name = |family: &Family| match family {
        Family::Reservation => " Path reservation |",
        Family::Kept => " Kept circuits |",
        Family::Rotor => " Rotor |",
        Family::Packet => " Ideal packets |",
    };
    println!(
        "| Case | Compiled |{}",
        families.iter().map(name).collect::<String>()
    );
    println!("|---|---|{}", "---|".repeat(families.len()));
}

/// `measure` runs the case at a `reconfig`. Given a family, it need time no other baselines.
pub fn print_row(
    name: &str,
    families: &[Family],
    reconfig: Picoseconds,
    measure: impl Fn(Picoseconds, Option<Family>) -> Times,
) {
    let times = measure(reconfig, None);
    print!("| {name} | {} |", times.compiled);
    for &family in families {
        let best = times.best(family);
        let mut cell = match best.baseline {
            Baseline::Reservation { degree } | Baseline::Kept { degree }
                if families == Family::TDM =>
            {
                format!("{} at {degree}", best.slots)
            }
            _ => best.slots.to_string(),
        };
        if times.loses_to(family) {
            // A packet network pays no `reconfig`, so more of it only widens that gap.
            let at = |slots| reconfig + SLOT * slots;
            let loses = |slots| measure(at(slots), Some(family)).loses_to(family);
            cell = match (family != Family::Packet).then(|| break_even(loses)) {
                Some(Some(slots)) => format!("**{cell}**, even at {:.0}", at(slots)),
                Some(None) => format!("**{cell}**, never even"),
                None => format!("**{cell}**"),
            };
        }
        print!(" {cell} |");
    }
    println!();
}

/// The further slots of `reconfig` at which a loss first ends, to within an eighth.
fn break_even(loses: impl Fn(u64) -> bool) -> Option<u64> {
    let tried = std::iter::successors(Some(1), |slots| Some(8 * slots));
    let mut high = (tried.take_while(|&slots| slots <= LONGEST)).find(|&slots| !loses(slots))?;
    let mut low = high / 8;
    while high - low > 1 + low / 8 {
        let middle = low.midpoint(high);
        *(if loses(middle) { &mut low } else { &mut high }) = middle;
    }
    Some(high)
}
