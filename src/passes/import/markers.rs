//! Reads the calls into which the pre-pass turned directives.

use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::ir::{Builder, Op, Result, Value};
use crate::passes::build;
use ccopt_directives::{Arg, Marker, Object, is_marker};

/// The attribute of a marker that was copied from another procedure: that procedure's name.
pub(super) const SCOPE: &str = "hpf.scope";

/// A marker call, and what it says.
pub(in crate::passes) struct Directive {
    pub call: Op,
    pub marker: Marker,
}

impl Directive {
    pub(super) fn read(call: Op) -> Result<Option<Self>> {
        if !call.callee().is_some_and(is_marker) {
            return Ok(None);
        }
        let text = call.operands().first().and_then(|&spec| literal(spec));
        let marker = Marker::decode(text.unwrap_or_default().trim_end_matches('\0'));
        let marker = marker.map_err(|error| call.error(error.to_string()))?;
        Ok(Some(Self { call, marker }))
    }

    /// The directives of a function, in order.
    pub(in crate::passes) fn all(function: Op) -> Result<Vec<Self>> {
        function
            .walk()
            .into_iter()
            .filter_map(|op| Self::read(op).transpose())
            .collect()
    }

    /// What a DISTRIBUTE or ALIGN maps, and whether it is the executable form.
    pub(in crate::passes) fn subject(&self) -> Option<(&Object, bool)> {
        match &self.marker {
            Marker::Distribute {
                object, executable, ..
            }
            | Marker::Align {
                alignee: object,
                executable,
                ..
            } => Some((object, *executable)),
            _ => None,
        }
    }

    /// The variables that it maps, aligns with or gives a shadow.
    pub(super) fn arrays(&self) -> impl Iterator<Item = Arg> {
        let other = match &self.marker {
            Marker::Align { target: object, .. } | Marker::Shadow { object, .. } => Some(object),
            _ => None,
        };
        let objects = self
            .subject()
            .map(|(object, _)| object)
            .into_iter()
            .chain(other);
        objects.filter_map(|object| match object {
            Object::Array { variable, .. } => Some(*variable),
            Object::Template(_) => None,
        })
    }

    /// The DO loop that follows an INDEPENDENT directive.
    pub(super) fn next_loop(&self) -> Option<Op> {
        let is_statement = |op: &Op| {
            matches!(
                op.name(),
                "fir.do_loop" | "hlfir.forall" | "fir.do_concurrent"
            )
        };
        let next = std::iter::successors(self.call.next(), |op| op.next()).find(is_statement);
        next.filter(|op| op.is("fir.do_loop"))
    }

    /// That loop and those directly inside it, up to `count` in all.
    pub(in crate::passes) fn loops(&self, count: usize) -> Vec<Op> {
        let inner = |op: &Op| op.body().ops().into_iter().find(|op| op.is("fir.do_loop"));
        let nest = std::iter::successors(self.next_loop(), inner);
        nest.take(count).collect()
    }

    /// The declaration of a variable, unless a call has made it a part of another.
    pub(super) fn whole_variable(&self, arg: Arg) -> Result<Option<Op>> {
        let mut steps = std::iter::successors(self.argument(arg)?.def(), |&op| {
            memory::derived_from(op)?.def()
        });
        let found = steps.find(|op| op.is("hlfir.declare") || op.is("hlfir.designate"));
        Ok(found.filter(|op| op.is("hlfir.declare")))
    }

    pub(super) fn argument(&self, Arg(position): Arg) -> Result<Value> {
        let found = self.call.operands().get(position + 1).copied();
        found.ok_or_else(|| self.call.error("the directive marker lacks an argument"))
    }

    pub(super) fn integer(&self, arg: Arg) -> Result<Poly> {
        let passed = self.argument(arg)?;
        let value = match memory::origin(passed).def_named("hlfir.associate") {
            Some(associate) => associate.operand(0),
            None => passed,
        };
        if value.ty().rank() > 0 || value.ty().element().integer_bits().is_none() {
            return Err(self
                .call
                .error("this directive needs integer scalars in its expressions"));
        }
        Ok(Poly::of(build::value_of(Builder::before(self.call), value)))
    }

    /// The `hlfir.declare` of a variable.
    pub(in crate::passes) fn variable(&self, arg: Arg) -> Result<Op> {
        let mut value = self.argument(arg)?;
        while let Some(op) = value.def() {
            if op.is("hlfir.declare") {
                return Ok(op);
            }
            let Some(from) = memory::derived_from(op) else {
                break;
            };
            value = from;
        }
        Err(self
            .call
            .error("this directive needs a variable, but names a constant"))
    }

    /// Erases the call, and the temporaries of its arguments.
    pub(in crate::passes) fn erase(self) {
        let arguments = self.call.operands();
        self.call.erase();
        for mut value in arguments {
            while let Some(op) = value
                .def()
                .filter(|op| !op.is_erased() && !op.is("hlfir.declare"))
            {
                let is_end = |op: &Op| op.is("hlfir.end_associate") || op.is("hlfir.copy_out");
                op.result_users()
                    .into_iter()
                    .filter(is_end)
                    .for_each(Op::erase);
                let operands = op.operands();
                if op.results().into_iter().any(Value::is_used) || operands.is_empty() {
                    break;
                }
                op.erase();
                value = operands[0];
            }
        }
    }
}

/// The text of a character constant.
fn literal(mut value: Value) -> Option<&'static str> {
    loop {
        let op = value.def()?;
        if op.is("fir.address_of") {
            let global = op.lookup(op.text("symbol")?)?;
            return global.find("fir.string_lit").first()?.text("value");
        }
        value = *op.operands().first()?;
    }
}
