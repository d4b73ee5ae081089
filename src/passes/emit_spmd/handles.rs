//! Finding an array, and its mapping, at run time. A handle is the address of the array's descriptor.

use crate::analysis::symbol::MAIN;
use crate::ir::{Builder, Compare, Op, Type, Value, fir, hpf};
use crate::passes::runtime::{Runtime, pointer, word, words};
use ccopt_runtime::abi::{self, question};

/// `Fortran::runtime::allocatorRegistry`, in flang's runtime.
const ALLOCATORS: &str = "_ZN7Fortran7runtime17allocatorRegistryE";

/// Has flang's runtime free an array along with the address that stands for it.
pub(super) fn watch_deallocations(runtime: &Runtime, module: Op) {
    let main = module.lookup(MAIN);
    if let Some(main) = main.filter(|_| !module.all::<hpf::Attach>().is_empty()) {
        let draft = Builder::before(main)
            .op::<fir::Global>()
            .sym_name(ALLOCATORS);
        draft.symref(ALLOCATORS).type_(word()).build();
        let b = Builder::at_start(main.body(), main.location());
        let registry = b.address_of(ALLOCATORS, word().reference());
        runtime.call(b, abi::WATCH_DEALLOCATIONS, &words![registry]);
    }
}

fn array(op: Op, handle: Value) -> Value {
    Builder::before(op).convert(handle, pointer())
}

pub(super) fn handle(op: hpf::Handle) {
    op.replace_with(&[Builder::before(op).convert(op.array(), word())]);
}

pub(super) fn attach(runtime: &Runtime, op: hpf::Attach) {
    let arguments = words![array(*op, op.handle()), op.address()];
    runtime.call(Builder::before(op), abi::ATTACH, &arguments);
    op.erase();
}

pub(super) fn attached(runtime: &Runtime, op: hpf::Attached) {
    let b = Builder::before(op);
    let array = runtime.ask(b, abi::ATTACHED, &words![op.address()]);
    op.replace_with(&[b.convert(array, word())]);
}

pub(super) fn detach(runtime: &Runtime, op: hpf::Detach) {
    runtime.call(Builder::before(op), abi::DETACH, &words![op.address()]);
    op.erase();
}

pub(super) fn inquire(runtime: &Runtime, op: hpf::Inquire) {
    let asked = match op.question() {
        hpf::Question::Lower => question::LOWER,
        hpf::Question::Upper => question::UPPER,
        hpf::Question::Origin => question::ORIGIN,
        hpf::Question::Block => question::BLOCK_SIZE,
    };
    let arguments = words![
        array(*op, op.handle()),
        asked,
        op.dimension(),
        op.otherwise()
    ];
    op.replace_with(&[runtime.ask(Builder::before(op), abi::INQUIRE, &arguments)]);
}

pub(super) fn fits(runtime: &Runtime, op: hpf::Fits) {
    let (b, arguments) = (
        Builder::before(op),
        words![array(*op, op.handle()), op.mapping()],
    );
    let answer = runtime.ask(b, abi::FITS, &arguments);
    op.replace_with(&[b.compare(Compare::Ne, answer, b.integer(Type::index(), 0))]);
}
