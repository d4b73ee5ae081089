//! Gathers the rows of a pattern into phases, and puts those in order.
//!
//! Neighbouring rows with one name form a phase, and a name that comes back is a new visit. Numbers give
//! the order instead, unless a number comes back with a pair of ranks that it has had.

use rustc_hash::FxHashSet;

use super::{Fault, ListedPhase, quoted};
use crate::{Connection, Picoseconds, Rank};

/// Neighbouring rows with the same name.
#[derive(Default)]
pub(super) struct Block {
    name: Option<String>,
    line: usize,
    /// With the line that first gave it.
    repeat: Option<(u64, usize)>,
    pub connections: Vec<Connection>,
    pub computing: Vec<(Rank, Picoseconds)>,
}

impl Block {
    /// An empty `phase` cell, as under a merged cell, continues the one above.
    pub fn for_row<'a>(blocks: &'a mut Vec<Self>, name: Option<&str>, line: usize) -> &'a mut Self {
        let continues = |last: &Self| {
            let own = last.name.as_deref();
            name == Some("")
                || own == name
                || own.map(str::to_lowercase) == name.map(str::to_lowercase)
        };
        if !blocks.last().is_some_and(continues) {
            blocks.push(Self {
                name: name.map(Into::into),
                line,
                ..Self::default()
            });
        }
        blocks.last_mut().expect("there is a block by now")
    }

    pub fn set_repeat(&mut self, repeat: u64, line: usize) -> Result<(), Fault> {
        let cause = match *self.repeat.get_or_insert((repeat, line)) {
            _ if repeat == 0 => "the repeat count must be at least 1".into(),
            (first, _) if first == repeat => return Ok(()),
            (first, first_line) => format!(
                "the repeat count {repeat} differs from the {first} on line {first_line}; \
                 rows that repeat differently need different values in a `phase` column"
            ),
        };
        Err(Fault(line, cause))
    }

    fn number(&self) -> Option<i64> {
        self.name.as_deref()?.parse().ok()
    }

    fn finish(mut self) -> ListedPhase {
        self.computing
            .sort_unstable_by_key(|&(rank, time)| (rank, std::cmp::Reverse(time)));
        self.computing.dedup_by_key(|own| own.0);
        ListedPhase {
            name: self.name,
            line: self.line,
            repeat: self.repeat.map_or(1, |(repeat, _)| repeat),
            pattern: self.connections.into(),
            computing: self.computing,
        }
    }
}

pub(super) fn phases(
    mut blocks: Vec<Block>,
    header_line: usize,
    warnings: &mut Vec<Fault>,
) -> Result<Vec<ListedPhase>, Fault> {
    let (first_return, repeats_a_pair) = returns(&blocks);
    if !repeats_a_pair && blocks.iter().all(|block| block.number().is_some()) {
        blocks.sort_by_key(Block::number);
        for block in std::mem::take(&mut blocks) {
            let Some(last) = blocks
                .last_mut()
                .filter(|last| last.number() == block.number())
            else {
                blocks.push(block);
                continue;
            };
            block
                .repeat
                .map_or(Ok(()), |(repeat, line)| last.set_repeat(repeat, line))?;
            last.connections.extend(block.connections);
            last.computing.extend(block.computing);
        }
    } else if let Some(block) = first_return
        .filter(|_| !repeats_a_pair)
        .map(|at| &blocks[at])
    {
        let name = quoted(block.name.as_deref().unwrap_or_default());
        let cause = format!(
            "phase {name} comes back, which is a new visit; sort the rows by phase if they are sent together"
        );
        warnings.push(Fault(block.line, cause));
    }
    if blocks.is_empty() {
        blocks.push(Block {
            line: header_line,
            ..Block::default()
        });
    }
    Ok(blocks.into_iter().map(Block::finish).collect())
}

/// The first block whose name comes back, and whether any such has a pair that its name has had.
fn returns(blocks: &[Block]) -> (Option<usize>, bool) {
    let key = |block: &Block| {
        block
            .number()
            .ok_or_else(|| block.name.as_deref().map(str::to_lowercase))
    };
    let mut names = indexmap::IndexSet::new();
    let numbered = Vec::from_iter(blocks.iter().map(|block| names.insert_full(key(block))));
    let first = numbered.iter().position(|&(_, is_new)| !is_new);
    let mut seen = FxHashSet::default();
    let repeats_a_pair = |(block, &(name, _)): (&Block, &(usize, bool))| {
        let pairs = block.connections.iter().map(|own| (name, own.src, own.dst));
        let repeats = pairs.clone().any(|pair| seen.contains(&pair));
        seen.extend(pairs);
        repeats
    };
    (
        first,
        first.is_some() && blocks.iter().zip(&numbered).any(repeats_a_pair),
    )
}
