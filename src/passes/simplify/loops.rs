//! Gives every counted loop one form: a `fir.do_loop` that carries no values.
//!
//! flang leaves a DO loop as branches if its body has a GOTO, a STOP or a DO WHILE. If nothing
//! jumps out of it, it becomes a loop again, around an `scf.execute_region`.

use crate::analysis::cfg::{Graph, reached_from};
use crate::analysis::poly::Poly;
use crate::ir::{
    Block, Builder, Compare, Op, Region, Value, arith, cf, fir, func, hlfir, hpf, scf,
};
use indexmap::IndexSet;

pub(in crate::passes) fn raise_loops(function: Op) {
    for op in function.all::<fir::DoLoop>() {
        drop_counter(op);
    }
    let region = function.region();
    merge_blocks(region);
    // An inner loop's header comes after the outer one's.
    for header in Graph::of(region).order.into_iter().rev() {
        if let Some(counted) = Counted::at(header) {
            counted.raise();
        }
    }
    merge_blocks(region);
}

/// The value of a DO variable after its loop.
fn final_value(b: Builder, bounds: [Value; 3]) -> Value {
    let [lower, upper, step] = bounds.map(Poly::of);
    let trips = (upper - &lower + &step).divide(&step).maximum(0);
    (lower + trips * step).build(b)
}

/// Replaces the copy of the DO variable that a loop carries by the loop's own index.
fn drop_counter(op: fir::DoLoop) {
    let [lower, upper, step] = op.loop_bounds();
    let (&[first], &[index, counter]) = (&op.init_args()[..], &op.body().arguments()[..]) else {
        return;
    };
    let stores = |op: Op| {
        op.cast::<fir::Store>()
            .is_some_and(|op| op.value() == counter)
    };
    if first.def_as::<fir::Convert>().map(|op| op.value()) != Some(lower)
        || op.results().len() != 1
        || !op.reduce_operands().is_empty()
        || !op.body().first().is_some_and(stores)
    {
        return;
    }
    let b = Builder::before(op);
    let (_, new_index, body) = b.do_loop(lower, upper, step);
    index.replace_with(new_index);
    counter.replace_with(body.convert(new_index, counter.ty()));
    body.take_body(op.body());
    op.replace_with(&[b.convert(final_value(b, [lower, upper, step]), counter.ty())]);
}

/// Erases unreachable blocks, and joins those that always follow each other.
fn merge_blocks(region: Region) {
    let graph = Graph::of(region);
    let mut merged = IndexSet::new();
    for &block in &graph.order {
        while !merged.contains(&block)
            && let Some(branch) = block.terminator().filter(|op| op.is(cf::Br))
            && let [next] = branch.successors()[..]
            && graph.predecessors(next).len() == 1
            && next.arguments().is_empty()
        {
            let b = Builder::before(branch);
            next.ops().for_each(|op| _ = b.take(op));
            branch.erase();
            merged.insert(next);
        }
    }
    let is_gone = |block: &Block| merged.contains(block) || !graph.order.contains(block);
    region.blocks().filter(is_gone).for_each(Block::erase);
}

/// A DO loop that counts its trips down in a temporary.
struct Counted {
    header: Block,
    exit: Block,
    /// The store of the trip count, before the loop.
    start: Op,
    /// The load of the trip count, at the end of the body.
    repeat: Op,
    variable: Value,
    bounds: [Value; 3],
    body: IndexSet<Block>,
}

impl Counted {
    fn at(header: Block) -> Option<Self> {
        let branch = header.terminator()?.cast::<cf::CondBr>()?;
        let test = branch.condition().def_as::<arith::Cmpi>()?;
        Compare::of(test).filter(|&predicate| predicate == Compare::Gt)?;
        let count = test.lhs().def_as::<fir::Load>()?.memref();
        count
            .def_as::<fir::Alloca>()
            .filter(|_| header.ops().len() == 4)?;
        let stores = count.users_as::<fir::Store>();
        let stored = |code| {
            let store = stores.iter().find(|store| store.value().is_from(code))?;
            Some((**store, store.value().def_as::<arith::Binary>()?))
        };
        let ((start, trips), (_, decrement)) = (stored(arith::Divsi)?, stored(arith::Subi)?);
        let repeat = *decrement.lhs().def_as::<fir::Load>()?;
        let span = trips.lhs().def_as::<arith::Addi>()?.lhs();
        let span = span.def_as::<arith::Subi>()?;
        let set = start.block().terminator()?.previous();
        let variable = set
            .filter(|&op| op != start)?
            .cast::<fir::Store>()?
            .memref();

        let [entry, exit] = branch.successors()[..] else {
            return None;
        };
        let graph = Graph::of(header.region());
        let body = reached_from(entry, header);
        let stays_inside = |&block: &Block| {
            let from = graph.predecessors(block);
            from.iter()
                .all(|from| body.contains(from) || *from == header)
                && block.terminator().is_some_and(|end| !end.is(func::Return))
        };
        let is_closed = !body.contains(&exit)
            && !body.contains(&start.block())
            && body.contains(&repeat.block())
            && graph.predecessors(header).len() == 2
            && body.iter().all(stays_inside);
        is_closed.then_some(Self {
            header,
            exit,
            start,
            repeat,
            variable,
            bounds: [span.rhs(), span.lhs(), trips.rhs()],
            body,
        })
    }

    fn raise(self) {
        let jump = self.start.block().terminator().expect("the block branches");
        let b = Builder::before(jump).located(self.start.location());
        let ty = self.bounds[0].ty();
        let [lower, upper, step] = self.bounds.map(|bound| Poly::of(bound).build(b));
        let (_, index, inside) = b.do_loop(lower, upper, step);
        inside.store(inside.convert(index, ty), self.variable);
        b.store(b.convert(final_value(b, self.bounds), ty), self.variable);
        jump.set_successor(0, self.exit);

        let latch = self.repeat.block();
        let counting: Vec<_> = std::iter::successors(Some(self.repeat), |op| op.next()).collect();
        counting.into_iter().chain([self.start]).for_each(Op::erase);
        Builder::at_end(latch, b.location())
            .op::<scf::Yield>()
            .build();
        let holder = inside.op::<scf::ExecuteRegion>().build();
        let region = holder.region();
        self.body.iter().for_each(|block| block.move_to(region));
        self.header.erase();
        merge_blocks(region);
        // What runs on every path does not need the region.
        Builder::before(holder).take_body(holder.body());
        if region.blocks().len() == 1 {
            holder.erase();
        }
    }
}

/// Turns a DO CONCURRENT into independent DO loops, if its local variables are simple.
pub(in crate::passes) fn raise_concurrent(op: fir::DoConcurrent) {
    let Some(nest) = op.body().all::<fir::DoConcurrentLoop>().last() else {
        return;
    };
    let (locals, reductions) = (nest.local_vars(), nest.reduce_vars());
    let size = |local: &Value| local.ty().loaded().filter(|ty| !ty.is_address());
    let sizes = locals
        .iter()
        .map(|local| size(local).filter(|ty| ty.bytes(op.module()).is_some()));
    let Some(types) = sizes.collect::<Option<Vec<_>>>() else {
        return;
    };
    if !reductions.iter().all(|variable| size(variable).is_some()) {
        return;
    }
    let mut b = Builder::before(op);
    for setup in op.body().ops().filter(|&setup| setup != *nest) {
        if setup.is(fir::Alloca) {
            b.at_entry()
        } else {
            b
        }
        .take(setup);
    }
    let mut arguments = nest.body().arguments().into_iter();
    for ((lower, upper), step) in nest
        .lower_bound()
        .into_iter()
        .zip(nest.upper_bound())
        .zip(nest.step())
    {
        let (each, index, body) = b.do_loop(lower, upper, step);
        each.mark(hpf::INDEPENDENT);
        arguments
            .by_ref()
            .take(1)
            .for_each(|old| old.replace_with(index));
        b = body;
    }
    let kinds = nest.local_syms().map(|names| names.to_string());
    for ((&outer, ty), old) in locals.iter().zip(types).zip(arguments.by_ref()) {
        let local = b.local(ty);
        if kinds
            .as_ref()
            .is_some_and(|names| names.contains("_firstprivate_"))
        {
            b.store(b.load(outer), local);
        }
        old.replace_with(local);
    }
    for (old, outer) in arguments.zip(reductions) {
        // The body declares each variable again.
        let again = old.users_as::<hlfir::Declare>();
        again
            .only(|op| op.result_types() == [outer.ty(); 2])
            .for_each(|op| op.replace_with(&[outer; 2]));
        old.replace_with(outer);
    }
    b.take_body(nest.body());
    op.erase();
}
