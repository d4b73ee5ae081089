//! Splits a small work array, all of whose subscripts are constants, into scalars.

use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Flag, Op, Value, fir, hlfir};
use indexmap::IndexMap;

pub(super) fn split(array: Value) -> Option<()> {
    let declare = array.def_as::<hlfir::Declare>()?;
    let (function, storage) = (declare.function()?, declare.memref().def()?);
    // The variables of a main program are static, but no call finds what an earlier one has left.
    let is_fresh = |name| {
        let global = function
            .lookup(name)
            .filter(|op| !op.all::<fir::ZeroBits>().is_empty());
        let mentions = function
            .module()
            .walk()
            .filter(|op| op.mentioned() == Some(name));
        function.symbol_name() == Some(MAIN)
            && global.is_some()
            && name.starts_with("_QFE")
            && mentions.eq([storage])
    };
    let is_local = storage.is(fir::Alloca) || storage.mentioned().is_some_and(is_fresh);
    let is_alone = storage.result().users().len() == 1 && !declare.original_base().is_used();
    let is_plain = array.ty().element().is_trivial()
        && !memory::declared_with(array, &[Flag::Target, Flag::FortranVolatile]);
    (is_local && is_alone && is_plain).then_some(())?;
    let place = |op: Op| {
        let element = op
            .cast::<hlfir::Designate>()
            .filter(|op| op.result().ty().rank() == 0 && !op.picks_part())?;
        let is_access = |user: Op| {
            user.is(fir::Load)
                || user
                    .cast::<fir::Write>()
                    .is_some_and(|op| op.value().ty().is_trivial())
        };
        element.result().users().all(is_access).then_some(())?;
        let subscripts = element
            .indices()
            .into_iter()
            .map(|index| Poly::of(index).constant());
        Some((element, subscripts.collect::<Option<Vec<_>>>()?))
    };
    let elements: Vec<_> = array.users().map(place).collect::<Option<_>>()?;
    let (b, mut scalars) = (Builder::before(declare), IndexMap::new());
    for (element, subscripts) in elements {
        let scalar = scalars
            .entry(subscripts)
            .or_insert_with(|| b.local(array.ty().element()));
        element.replace_with(&[*scalar]);
    }
    Some(())
}
