//! What the ways of deriving an access ask about its elements, and do to them.

use crate::analysis::memory::{self, Memory};
use crate::ir::{Builder, Op, Type, Value, hpf};

/// The value of an axis where an element is used.
pub(super) fn axis_at(element: hpf::Element, axis: usize) -> Option<Value> {
    let mut loops = element.ancestors().filter_map(Op::cast::<hpf::For>);
    Some(loops.find(|op| op.axis() == axis as i64)?.loop_index())
}

/// Whether an element's old value may be needed, and whether it may be written.
pub(super) fn effects(memory: &Memory, element: hpf::Element) -> (bool, bool) {
    let (mut reads, mut writes) = (false, false);
    for (user, address) in memory::terminal_uses(element.result()) {
        for access in memory
            .accesses(user)
            .iter()
            .filter(|access| access.address == address)
        {
            let sets_all = address == element.result()
                && user.block() == element.block()
                && !memory::is_call(user);
            reads |= access.touch.reads || !sets_all;
            writes |= access.touch.writes;
        }
    }
    (reads, writes)
}

/// Gives `index`, or ends the run if the element is out of bounds. Whatever is computed from the
/// result takes the test along. If the test `is_exact`, it holds only for such an element.
pub(super) fn unless_outside(
    element: hpf::Element,
    array: Value,
    is_outside: Value,
    index: Value,
    is_exact: bool,
) -> Value {
    let (op, outside, inside) = Builder::before(element).branch(is_outside, &[Type::index()]);
    let draft = outside.op::<hpf::Require>().fails(is_exact).array(array);
    outside.give(&[draft.indices(&element.indices()).result(Type::index())]);
    inside.give(&[index]);
    op.result()
}
