//! The bytes that rank 0 writes as it runs a stretch, and that the others read in the same order.

use crate::ir::{Builder, Compare, Form, Type, Value, arith, comm, fir, llvmir};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Record,
    Replay,
}

pub(super) struct Log {
    storage: Storage,
    /// A variable: the bytes written or read so far.
    cursor: Value,
}

enum Storage {
    /// A stack array that is long enough.
    Fixed(Value, i64),
    /// Variables that hold the address and the size of a block of the heap.
    Growing { address: Value, capacity: Value },
}

fn bytes_type() -> Type {
    Type::integer(8).sequence(&[None])
}

fn allocate(b: Builder, bytes: Value) -> Value {
    b.op::<fir::Allocmem>()
        .in_type(bytes_type())
        .shape(&[bytes])
        .result(bytes_type().heap())
}

fn free(b: Builder, block: Value) {
    b.op::<fir::Freemem>().heapref(block).build();
}

fn copy(b: Builder, to: Value, from: Value, bytes: Value) {
    let [to, from] = [to, from].map(|address| b.convert(address, Type::raw_pointer()));
    b.op::<llvmir::IntrMemcpy>()
        .dst(to)
        .src(from)
        .len(b.convert(bytes, Type::integer(64)))
        .is_volatile(false)
        .build();
}

pub(super) fn broadcast(b: Builder, address: Value, bytes: Value) {
    b.op::<comm::Broadcast>().data(address).bytes(bytes).build();
}

impl Log {
    /// An empty log, for at most `bound` bytes if that is known.
    pub(super) fn new(b: Builder, bound: Option<i64>) -> Self {
        let variable = |initial: Value| {
            let variable = b.local(initial.ty());
            b.store(initial, variable);
            variable
        };
        let storage = match bound {
            Some(bytes) => {
                Storage::Fixed(b.local(Type::integer(8).sequence(&[Some(bytes)])), bytes)
            }
            None => Storage::Growing {
                address: variable(allocate(b, b.index(0))),
                capacity: variable(b.index(0)),
            },
        };
        let cursor = variable(b.index(0));
        Self { storage, cursor }
    }

    /// Gives every rank the log of rank 0, and goes back to its start.
    pub(super) fn share(&self, b: Builder) {
        match self.storage {
            Storage::Fixed(array, bytes) => broadcast(b, array, b.index(bytes)),
            Storage::Growing { address, .. } => {
                broadcast(b, self.cursor, b.index(8));
                let bytes = b.load(self.cursor);
                self.reserve(b, b.index(0), bytes);
                broadcast(b, b.load(address), bytes);
            }
        }
        b.store(b.index(0), self.cursor);
    }

    pub(super) fn release(self, b: Builder) {
        if let Storage::Growing { address, .. } = self.storage {
            free(b, b.load(address));
        }
    }

    /// Makes room for `needed` bytes, and keeps the first `used`.
    fn reserve(&self, b: Builder, used: Value, needed: Value) {
        if let Storage::Growing { address, capacity } = self.storage {
            let b = b.when(b.compare(Compare::Gt, needed, b.load(capacity)));
            let size = b.binary(arith::Addi, needed, used);
            let (old, new) = (b.load(address), allocate(b, size));
            copy(b, new, old, used);
            free(b, old);
            b.store(new, address);
            b.store(size, capacity);
        }
    }

    /// Copies the memory at `address` to the log, or back.
    pub(super) fn bytes(&self, b: Builder, side: Side, address: Value, bytes: Value) {
        let start = b.load(self.cursor);
        let end = b.binary(arith::Addi, start, bytes);
        if side == Side::Record {
            self.reserve(b, start, end);
        }
        let first = match self.storage {
            Storage::Fixed(array, _) => array,
            Storage::Growing { address, .. } => b.load(address),
        };
        let logged = b.coordinate(first, start);
        match side {
            Side::Record => copy(b, logged, address, bytes),
            Side::Replay => copy(b, address, logged, bytes),
        }
        b.store(end, self.cursor);
    }

    /// Copies a variable to the log, or back.
    pub(super) fn variable(&self, b: Builder, side: Side, variable: Value) {
        if variable.ty().rank() == 0 || variable.is_contiguous() {
            let (address, bytes) = memory(b, variable);
            return self.bytes(b, side, address, bytes);
        }
        let mut b = if_present(b, variable);
        let mut indices = Vec::new();
        for extent in b.extents(variable).into_iter().rev() {
            let (_, index, inside) = b.do_loop(b.index(1), extent.length, b.index(1));
            indices.insert(0, index);
            b = inside;
        }
        let (address, bytes) = memory_present(b, b.element_at(variable, &indices));
        self.bytes(b, side, address, bytes);
    }
}

fn is_present(b: Builder, variable: Value) -> Value {
    (b.op::<fir::IsPresent>().val(variable)).result(Type::integer(1))
}

fn if_present(b: Builder, variable: Value) -> Builder {
    b.when(is_present(b, variable))
}

/// The address and the size of a variable without gaps. An absent one has no bytes.
pub(super) fn memory(b: Builder, variable: Value) -> (Value, Value) {
    let ty = variable.ty();
    if ty.form() == Form::Reference && !variable.may_be_absent() {
        return memory_present(b, variable);
    }
    let address = bytes_type().reference();
    let (choice, then, otherwise) = b.branch(is_present(b, variable), &[address, Type::index()]);
    let (first, bytes) = memory_present(then, variable);
    then.give(&[then.convert(first, address), bytes]);
    let null = otherwise.zero(address);
    otherwise.give(&[null, otherwise.index(0)]);
    <[_; 2]>::try_from(choice.results())
        .expect("it has two")
        .into()
}

fn memory_present(b: Builder, variable: Value) -> (Value, Value) {
    let element = match variable.ty().element().bytes(b.module()) {
        Some(bytes) => b.index(bytes),
        None => (b.op::<fir::BoxElesize>().val(b.boxed(variable))).result(Type::index()),
    };
    let extents = b.extents(variable).into_iter();
    let bytes = extents.fold(element, |bytes, extent| {
        b.binary(arith::Muli, bytes, b.convert(extent.length, Type::index()))
    });
    (b.address(variable), bytes)
}
