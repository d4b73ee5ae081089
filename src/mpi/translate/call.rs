//! Calls: of markers, of LLVM's intrinsics, and of the program's own functions.

use super::function::Body;
use crate::ir::llvm::{Item, Kind};
use crate::mpi::mark::scalar;
use crate::mpi::{foreign, mark};
use ccopt_mpi::program::{Action, FileAccess, Foreign, Operand};
use ccopt_mpi::{Operator, Type};

/// Intrinsics that only speak to the optimiser.
const HINTS: [&str; 8] = [
    "lifetime",
    "dbg",
    "assume",
    "stackrestore",
    "stacksave",
    "invariant",
    "prefetch",
    "experimental",
];

impl Body<'_> {
    pub(super) fn call(&mut self, call: Item) -> Option<Vec<Operand>> {
        let (callee, arguments) = call.call()?;
        let name = if callee.is_function() {
            callee.name()
        } else {
            String::new()
        };
        let (unit, results) = (self.translator.unit, self.width(call.shape()));
        let values = Vec::from_iter(arguments.iter().map(|&argument| self.one(argument)));
        let first = arguments
            .first()
            .and_then(|first| first.integer())
            .unwrap_or(0) as u32;
        let types = (
            arguments
                .first()
                .and_then(|first| scalar(unit, first.shape())),
            scalar(unit, call.shape()),
        );
        if let (Some(operator), (Some(ty), Some(_))) = (foreign::arithmetic(&name), types)
            && (!callee.has_body() || name.starts_with("__mlir_math"))
        {
            return Some(vec![self.compute(
                operator,
                ty,
                &values[..values.len().min(2)],
            )]);
        }
        let (action, operands) = match &*name {
            mark::ACTION => (
                self.translator.marks.actions[first as usize].clone(),
                &values[1..],
            ),
            mark::CALLBACK => {
                let maybe = self.emit(
                    Action::Select,
                    &[Operand::Unknown, values[0], Operand::Number(0)],
                    1,
                );
                return Some(self.emit(Action::Call, &maybe, 0));
            }
            "ccopt_input_integer" => (Action::Input(first, Type::Integer(64)), &[][..]),
            "ccopt_input_single" => (Action::Input(first, Type::Single), &[][..]),
            "ccopt_input_double" => (Action::Input(first, Type::Double), &[][..]),
            "ccopt_input_bytes" => (Action::Foreign(Foreign::Reads(first)), &values[1..]),
            "ccopt_input_all" => (Action::Foreign(Foreign::ReadsAll(first)), &values[1..]),
            "ccopt_file_name" => (Action::File(FileAccess::Name), &values[..]),
            "ccopt_file_size" => (Action::File(FileAccess::Size), &values[..]),
            "ccopt_file_byte" => (Action::File(FileAccess::Byte), &values[..]),
            "ccopt_file_put" => (Action::File(FileAccess::Put), &values[..]),
            "ccopt_compute" => (
                Action::Foreign(Foreign::Library { links: false }),
                &values[..],
            ),
            "malloc" if !callee.has_body() => {
                (Action::Allocate { on_heap: true }, values.get(..1)?)
            }
            _ if name.starts_with("llvm.") => {
                return self.intrinsic(call, name.split('.').nth(1)?, &values);
            }
            _ => {
                let mut operands = vec![self.one(callee)];
                for (position, &argument) in arguments.iter().enumerate() {
                    let Some(copied) = call.copied(position) else {
                        operands.extend(self.all(argument));
                        continue;
                    };
                    let bytes = Operand::Number(unit.bytes(copied));
                    let copy = self.emit(Action::Allocate { on_heap: false }, &[bytes], 1)[0];
                    self.emit(Action::Copy, &[copy, values[position], bytes], 0);
                    operands.push(copy);
                }
                return Some(self.emit(Action::Call, &operands, results));
            }
        };
        Some(self.emit(action, operands, results))
    }

    fn intrinsic(&mut self, call: Item, name: &str, values: &[Operand]) -> Option<Vec<Operand>> {
        let (unit, arguments) = (self.translator.unit, call.call()?.1);
        let ty = |at: usize| scalar(unit, arguments.get(at)?.shape());
        let result = scalar(unit, call.shape());
        let value = match name {
            "memcpy" | "memmove" => return Some(self.emit(Action::Copy, &values[..3], 0)),
            "memset" => return Some(self.emit(Action::Fill, &values[..3], 0)),
            "expect" | "threadlocal" => values[0],
            "fmuladd" | "fma" => {
                let product = self.compute(Operator::Multiply, ty(0)?, &values[..2]);
                self.compute(Operator::Add, ty(0)?, &[product, values[2]])
            }
            "lround" | "llround" => {
                let rounded = self.compute(Operator::named("round")?, ty(0)?, values);
                self.compute(Operator::Convert(result?), ty(0)?, &[rounded])
            }
            "fptosi" => self.compute(Operator::Convert(result?), ty(0)?, values),
            "powi" => {
                let exponent = self.compute(Operator::Convert(ty(0)?), ty(1)?, &values[1..]);
                self.compute(Operator::Power, ty(0)?, &[values[0], exponent])
            }
            _ if HINTS.contains(&name) => return None,
            _ => {
                let pointers = arguments
                    .iter()
                    .zip(values)
                    .filter(|own| matches!(unit.kind(own.0.shape()), Kind::Pointer));
                let pointers: Vec<_> = pointers.map(|own| *own.1).collect();
                let action = Action::Foreign(Foreign::Library { links: false });
                return Some(self.emit(action, &pointers, self.width(call.shape())));
            }
        };
        Some(vec![value])
    }
}
