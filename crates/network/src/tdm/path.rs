//! The nodes that a circuit passes.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};

use super::runs::{self, Run};
use crate::Node;

/// A list of nodes that takes little room when it runs straight. Collect one from [`Node`]s; its
/// serial form is the plain list.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(from = "Vec<Node>")]
pub struct Path(Box<[Run]>);

impl Path {
    pub fn iter(&self) -> impl Iterator<Item = Node> + Clone {
        runs::decode(&self.0).map(Node)
    }

    /// The number of nodes, which is one more than the number of hops.
    pub fn len(&self) -> usize {
        runs::length(&self.0) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn to_vec(&self) -> Vec<Node> {
        self.iter().collect()
    }
}

impl FromIterator<Node> for Path {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        let mut all = Vec::new();
        runs::encode(nodes.into_iter().map(|node| node.0), &mut all);
        // Copying fits the allocation exactly; shrinking in place would leave holes in the heap.
        Self(all.as_slice().into())
    }
}

impl From<Vec<Node>> for Path {
    fn from(nodes: Vec<Node>) -> Self {
        nodes.into_iter().collect()
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_vec().serialize(serializer)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter().map(|n| n.0)).finish()
    }
}
