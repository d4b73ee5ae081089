//! The groups of ranks that some connections join. Traffic is forwarded only within its group.

use crate::{Connection, Pattern, Rank};

pub(crate) struct Groups {
    /// Each is sorted.
    pub members: Vec<Vec<Rank>>,
    /// For each rank that has a connection, its group and its position there.
    places: Vec<Option<(usize, Rank)>>,
}

impl Groups {
    pub fn of(pairs: impl IntoIterator<Item = (Rank, Rank)>) -> Self {
        let mut parents = Vec::<Option<usize>>::new();
        let root = |parents: &mut Vec<Option<usize>>, mut at: usize| {
            while let Some(parent) = parents[at].filter(|&own| own != at) {
                (parents[at], at) = (parents[parent], parent);
            }
            *parents[at].insert(at)
        };
        for (a, b) in pairs {
            parents.resize(parents.len().max(a.max(b).index() + 1), None);
            let [a, b] = [a, b].map(|own| root(&mut parents, own.index()));
            parents[a.max(b)] = Some(a.min(b));
        }
        let mut groups = Self {
            members: Vec::new(),
            places: vec![None; parents.len()],
        };
        for rank in 0..parents.len() {
            if parents[rank].is_some() {
                let group = groups.places[root(&mut parents, rank)]
                    .map_or(groups.members.len(), |own| own.0);
                groups
                    .members
                    .resize(groups.members.len().max(group + 1), Vec::new());
                groups.places[rank] = Some((group, Rank(groups.members[group].len() as u32)));
                groups.members[group].push(Rank(rank as u32));
            }
        }
        groups
    }

    pub fn joined_by<'a>(patterns: impl IntoIterator<Item = &'a Pattern>) -> Self {
        Self::of(
            patterns
                .into_iter()
                .flat_map(Pattern::connections)
                .map(|own| (own.src, own.dst)),
        )
    }

    pub fn group_of(&self, rank: Rank) -> Option<usize> {
        Some((*self.places.get(rank.index())?)?.0)
    }

    fn local(&self, own: &Connection) -> Option<(usize, Connection)> {
        let [from, to] = [own.src, own.dst].map(|rank| *self.places.get(rank.index())?);
        let (from, to) = from.zip(to).filter(|(from, to)| from.0 == to.0)?;
        Some((from.0, Connection::new(from.1, to.1, own.bytes)))
    }

    /// Whether no connection leaves a group.
    pub fn hold(&self, pattern: &Pattern) -> bool {
        pattern
            .connections()
            .iter()
            .all(|own| self.local(own).is_some())
    }

    /// The connections within each group, between positions.
    pub fn split(&self, pattern: &Pattern) -> Vec<Pattern> {
        let mut parts = vec![Vec::new(); self.members.len()];
        let local = pattern
            .connections()
            .iter()
            .filter_map(|own| self.local(own));
        local.for_each(|(group, own)| parts[group].push(own));
        parts.into_iter().map(Pattern::from).collect()
    }
}
