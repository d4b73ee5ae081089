//! The arrays that one region uses through shared memory.

use super::elements::effects;
use crate::analysis::memory::{self, Memory};
use crate::analysis::usage;
use crate::ir::{Builder, comm, hpf};
use crate::passes::sharing::Sharing;
use crate::passes::transfer::Transfer;

/// Gives the accesses of each array one set of copies, and puts the region's barrier around it.
/// `ahead` is what the region reads of other arrays, in sections that are known before it.
pub(super) fn derive(
    memory: &Memory,
    region: hpf::Parallel,
    accesses: &[hpf::Access],
    ahead: &[Transfer],
    sharing: Sharing,
) {
    let location =
        (accesses.first().map(|op| op.location())).or(ahead.first().map(|own| own.scd.location()));
    let (b, mut left) = (Builder::before(region), accesses.to_vec());
    while let Some(&first) = left.first() {
        let array = first.array();
        let own = left.extract_if(.., |access| usage::is_same(access.array(), array));
        let own: Vec<_> = own.collect();
        let mut stores = false;
        for element in own
            .iter()
            .flat_map(|access| access.result().users_as::<hpf::Element>())
        {
            if effects(memory, element).1 {
                element.set_marks(true);
                stores = true;
            }
        }
        let writes_in_place = |op: &hpf::Element| {
            op.array().def_as::<hpf::Access>().is_none()
                && usage::is_same(memory::root(op.result()), array)
                && effects(memory, *op).1
        };
        let draft = (b.located(first.location()).op::<comm::Share>())
            .block_(sharing.block)
            .stores(stores)
            .snapshot(region.all::<hpf::Element>().iter().any(writes_in_place));
        let draft = draft.op(own.iter().find_map(|access| access.op()));
        let shared = draft.array(array).result(array.ty());
        for access in own {
            access.replace_with(&[shared]);
        }
    }
    if let Some(location) = location {
        sharing
            .site(b.located(location), region.home(), ahead)
            .take(region);
    }
}
