//! Cuts a large program into pieces whose code is generated at the same time, each in a process of its own.
//!
//! One piece defines each symbol, and the others declare it. The pieces depend on the program alone, so
//! that every machine makes the same executable.

use super::codegen;
use super::flang::Flang;
use super::merge::Claim;
use super::session;
use crate::ir::{Attr, Block, Op, fir, func, llvmir};
use anyhow::Result;
use indexmap::IndexSet;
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

impl Pieces {
    /// `None` if one piece is best.
    fn of(module: Op) -> Option<Self> {
        let mut functions = Vec::from_iter(module.functions().map(|op| (op, op.walk().len())));
        functions.sort_by_key(|own| std::cmp::Reverse(own.1));
        let (all, longest) = (
            functions.iter().map(|own| own.1).sum::<usize>(),
            functions.first()?.1,
        );
        let count = (all / PIECE)
            .min((all + longest / 2) / longest)
            .min(MOST_PIECES);
        (count > 1).then_some(())?;
        let (mut loads, mut owners) = (vec![0; count], HashMap::new());
        let mut symbols = vec![IndexSet::new(); count];
        for &(function, size) in &functions {
            let lightest = (0..count).min_by_key(|&number| loads[number])?;
            loads[lightest] += size;
            owners.insert(function, lightest);
            symbols[lightest].insert(function);
        }
        let sizes = HashMap::from_iter(functions);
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
