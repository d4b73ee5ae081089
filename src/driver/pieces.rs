//! Cuts a large program into pieces whose code is generated at the same time, each in a process of its own.
//!
//! One piece defines each symbol, and the others declare it. The pieces depend on the program alone, so
//! that every machine makes the same executable.

use super::codegen;
use super::flang::Flang;
use super::merge::Claim;
use super::session;
use crate::analysis::symbol::Symbol;
use crate::ir::{Attr, Block, Op, fir, func, llvmir};
use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use petgraph::unionfind::UnionFind;
use std::collections::HashMap;

/// The ops that are worth a piece.
const PIECE: usize = 6_000;
const MOST_PIECES: usize = 8;
/// A function with at most so many ops is also in the pieces that call it, where LLVM may inline it.
const SMALL: usize = 1_500;

/// The object files of a program.
pub(super) fn objects(flang: &Flang, module: Op) -> Result<Vec<Vec<u8>>> {
    let generate = || {
        codegen::object(
            flang,
            codegen::lower(flang, module, codegen::context(), false)?,
        )
    };
    let Some(pieces) = Pieces::of(module) else {
        return Ok(vec![generate()?]);
    };
    let _span = tracing::info_span!("generate code in pieces").entered();
    session::in_processes(pieces.symbols.len(), |number| {
        pieces.keep(module, number);
        generate()
    })
}

struct Pieces {
    /// The functions whose bodies each piece has, and all that those name.
    symbols: Vec<IndexSet<Op>>,
    owners: HashMap<Op, usize>,
    sizes: HashMap<Op, usize>,
}

fn named_in(op: Op) -> impl Iterator<Item = Op> {
    op.walk()
        .filter_map(move |inner| op.lookup(inner.mentioned()?))
}

/// The functions in sets that stay in one piece, since they share variables that no other code can name. LLVM makes
/// quicker loops if it sees every use of such a variable.
fn bundles(functions: &[Op]) -> Vec<Vec<Op>> {
    let is_private = |op: &Op| {
        let symbol = Symbol::of_op(*op);
        op.cast()
            .is_some_and(|global: fir::Global| !global.constant())
            && Claim::of(*op) == Claim::Internal
            && symbol.is_users_variable()
            && symbol.is_local
    };
    let (mut sets, mut first_users) = (UnionFind::new(functions.len()), HashMap::new());
    for (number, &function) in functions.iter().enumerate() {
        for variable in named_in(function).filter(is_private) {
            sets.union(number, *first_users.entry(variable).or_insert(number));
        }
    }
    let mut bundles = IndexMap::<_, Vec<_>>::new();
    for (number, &function) in functions.iter().enumerate() {
        bundles.entry(sets.find(number)).or_default().push(function);
    }
    bundles.into_values().collect()
}

impl Pieces {
    /// `None` if one piece is best.
    fn of(module: Op) -> Option<Self> {
        let functions = Vec::from_iter(module.functions());
        let sizes = HashMap::<_, _>::from_iter(functions.iter().map(|&op| (op, op.walk().len())));
        let size = |bundle: &Vec<Op>| bundle.iter().map(|op| sizes[op]).sum::<usize>();
        let mut bundles = bundles(&functions);
        bundles.sort_by_cached_key(|bundle| std::cmp::Reverse(size(bundle)));
        let (all, longest) = (size(&functions), size(bundles.first()?));
        let count = (all / PIECE)
            .min((all + longest / 2) / longest)
            .min(MOST_PIECES);
        (count > 1).then_some(())?;
        let (mut loads, mut owners) = (vec![0; count], HashMap::new());
        let mut symbols = vec![IndexSet::new(); count];
        for bundle in &bundles {
            let lightest = (0..count).min_by_key(|&number| loads[number])?;
            loads[lightest] += size(bundle);
            owners.extend(bundle.iter().map(|&function| (function, lightest)));
            symbols[lightest].extend(bundle);
        }
        let in_tables = module
            .body()
            .ops()
            .filter(|op| !op.is(func::Func))
            .flat_map(named_in);
        let in_tables = Vec::from_iter(in_tables);
        for (number, own) in symbols.iter_mut().enumerate() {
            let mut done = 0;
            while let Some(&op) = own.get_index(done) {
                done += 1;
                let owner = *owners.entry(op).or_insert(number);
                if sizes
                    .get(&op)
                    .is_some_and(|&size| owner == number || size <= SMALL)
                {
                    own.extend(named_in(op));
                }
            }
            own.extend(&in_tables);
        }
        Some(Self {
            symbols,
            owners,
            sizes,
        })
    }

    /// Leaves a module one piece.
    fn keep(&self, module: Op, number: usize) {
        let is_copied = |op: Op| self.sizes.get(&op).is_some_and(|&size| size <= SMALL);
        // A function that only a table names is not copied, since what it names may not be here.
        let is_whole = |op: Op| named_in(op).all(|own| self.symbols[number].contains(&own));
        let definitions = module
            .body()
            .ops()
            .filter(|op| op.is(func::Func) || op.is(fir::Global));
        let definitions =
            definitions.filter(|&op| matches!(Claim::of(op), Claim::Definition | Claim::Internal));
        for op in Vec::from_iter(definitions) {
            let owner = self.owners.get(&op).copied().unwrap_or(0);
            let mut others = self.symbols.iter().enumerate().filter(|own| own.0 != owner);
            if owner == number && !others.any(|own| own.1.contains(&op)) {
                continue;
            }
            // flang's pipeline drops a private function that nothing calls.
            op.remove(func::Func::SYM_VISIBILITY);
            op.remove(llvmir::LINKAGE);
            op.remove(fir::Global::LINK_NAME);
            let is_used = self.symbols[number].contains(&op);
            match op.cast::<fir::Global>() {
                _ if owner == number => {}
                Some(global) if global.constant() && is_used => {
                    op.set(fir::Global::LINK_NAME, "linkonce_odr")
                }
                None if is_used && is_copied(op) && is_whole(op) => op.set(
                    llvmir::LINKAGE,
                    Attr::parse("#llvm.linkage<available_externally>"),
                ),
                global => {
                    op.blocks().for_each(Block::erase);
                    op.remove(fir::Global::INIT_VAL);
                    op.put(
                        func::Func::SYM_VISIBILITY,
                        global.is_none().then_some("private"),
                    );
                }
            }
        }
    }
}
