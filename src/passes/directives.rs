//! `--read-directives`: makes ops of the calls into which the pre-pass turned directives.

use super::build;
use crate::analysis::mapping::Format;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::section::{Range, Symbols};
use crate::ir::{Builder, Draft, Op, Result, Value, fir, hlfir, hpf};
use ccopt_directives::{
    self as source, AlignSource, AlignSubscript, Arg, Marker, Object, is_marker,
};

pub(super) fn read(module: Op) -> Result<()> {
    let mut texts = Vec::new();
    for call in module.all::<fir::Call>() {
        if call.callee().is_some_and(is_marker) {
            let [spec] = call.arguments();
            let mut steps = std::iter::successors(spec.def(), |op| match op.operands()[..] {
                [source, ..] => source.def(),
                [] => None,
            });
            let global = steps.find_map(|op| op.lookup(op.mentioned()?));
            let literal = global.and_then(|global| global.all::<fir::StringLit>().last());
            let text = literal.and_then(|op| op.get(fir::StringLit::VALUE));
            let marker = Marker::decode(text.unwrap_or_default().trim_end_matches('\0'));
            Call(call).build(marker.map_err(|error| call.error(error.to_string()))?)?;
            erase(*call);
            texts.extend(global);
        }
    }
    let used: std::collections::HashSet<_> = module.walk().filter_map(Op::mentioned).collect();
    let is_spent = |op: &Op| {
        op.symbol_name()
            .is_some_and(|name| (is_marker(name) || texts.contains(op)) && !used.contains(name))
    };
    module.body().ops().filter(is_spent).for_each(Op::erase);
    Ok(())
}

/// Erases an op, and what was built only to give it its operands.
pub(super) fn erase(op: Op) {
    let operands = op.operands();
    op.erase();
    for op in operands.into_iter().filter_map(Value::def) {
        let is_end = |op: &Op| op.is(hlfir::EndAssociate) || op.is(hlfir::CopyOut);
        let is_variable = op.is(hlfir::Declare) && !op.has_flag(crate::ir::Flag::Parameter);
        let is_temporary = op.is(hlfir::Associate) || op.is(hlfir::CopyIn) || op.is(hlfir::Declare);
        if !op.is_erased()
            && !is_variable
            && op.result_users().iter().all(is_end)
            && (is_temporary || op.is_dead())
        {
            op.result_users().into_iter().for_each(Op::erase);
            erase(op);
        }
    }
}

/// Starts a DISTRIBUTE. No formats stand for BLOCK in every dimension.
pub(super) fn distribute(
    b: Builder,
    name: &str,
    formats: &[(Format, Poly)],
) -> Draft<hpf::DirectiveDistribute> {
    let mut symbols = Symbols::default();
    let (codes, sizes) = build::formats(formats, &mut symbols);
    let draft = b.op::<hpf::DirectiveDistribute>().name(name);
    draft
        .formats(&codes)
        .sizes(sizes)
        .symbols(&symbols.build(b))
}

/// Starts an ALIGN of an array of that rank. A subscript of `None` replicates it.
pub(super) fn align(
    b: Builder,
    name: &str,
    rank: usize,
    subscripts: &[Option<Poly>],
) -> Draft<hpf::DirectiveAlign> {
    let mut symbols = Symbols::default();
    let (subscripts, replicated) = build::alignment(subscripts, rank, &mut symbols);
    let draft = b
        .op::<hpf::DirectiveAlign>()
        .name(name)
        .subscripts(subscripts);
    draft.replicated(&replicated).symbols(&symbols.build(b))
}

/// Builds a PROCESSORS or a TEMPLATE.
pub(super) fn declare(b: Builder, code: crate::ir::Code, name: &str, bounds: &[Range]) {
    let mut symbols = Symbols::default();
    let draft = b
        .member::<hpf::Directive>(code)
        .name(name)
        .bounds(symbols.ranges(bounds));
    draft.symbols(&symbols.build(b)).build();
}

/// What comes between the name and the number of an array, in a trial of `--choose-mappings`.
pub(super) const NUMBER: char = '#';

/// That end of a directive's name, which the arrays that follow the directive keep.
pub(super) fn number_in(name: &str) -> &str {
    name.find(NUMBER).map_or("", |at| &name[at..])
}

pub(super) fn expect_rank(at: Op, name: &str, rank: usize, given: usize, what: &str) -> Result<()> {
    let message = || format!("'{name}' has rank {rank}, but the directive gives {given} {what}");
    (rank == given)
        .then_some(())
        .ok_or_else(|| at.error(message()))
}

/// A marker call. Its first argument says what the others are.
struct Call(fir::Call);

impl Call {
    fn build(&self, marker: Marker) -> Result<()> {
        let b = Builder::before(self.0);
        let ranges = |bounds: Vec<source::Bounds>| -> Result<Vec<_>> {
            let range = |own: source::Bounds| {
                Ok(Range::new(
                    self.integer(own.lower)?,
                    self.integer(own.upper)?,
                ))
            };
            bounds.into_iter().map(range).collect()
        };
        let variables = |args: Vec<Arg>| -> Result<Vec<_>> {
            args.into_iter().map(|arg| self.variable(arg)).collect()
        };
        let attribute = |object: Object, property| {
            let draft = b.op::<hpf::DirectiveAttribute>().property(property);
            draft.variable(self.object(&object)?.1).build();
            Ok(())
        };
        match marker {
            Marker::Processors { name, bounds } => {
                declare(b, hpf::DirectiveProcessors, &name, &ranges(bounds)?)
            }
            Marker::Template { name, bounds } => {
                declare(b, hpf::DirectiveTemplate, &name, &ranges(bounds)?)
            }
            Marker::Distribute {
                object,
                formats,
                onto,
                executable,
                ..
            } => {
                let (name, variable) = self.object(&object)?;
                let formats = formats
                    .into_iter()
                    .flatten()
                    .map(|format| self.format(format));
                let draft = distribute(b, name, &formats.collect::<Result<Vec<_>>>()?);
                draft
                    .variable(variable)
                    .onto(onto.as_deref())
                    .executable(executable)
                    .build();
            }
            Marker::Align {
                alignee,
                sources,
                target,
                subscripts,
                executable,
                ..
            } => {
                let (name, variable) = self.object(&target)?;
                let draft = self.alignment(&alignee, sources, subscripts)?;
                draft
                    .target_name(name)
                    .target(variable)
                    .executable(executable)
                    .build();
            }
            Marker::Dynamic(object) => attribute(object, hpf::Property::Dynamic)?,
            Marker::Inherit(object) => attribute(object, hpf::Property::Inherit)?,
            Marker::Shadow { object, widths } => {
                if let (_, Some(variable)) = self.object(&object)? {
                    let widths = widths
                        .into_iter()
                        .flat_map(<[Arg; 2]>::from)
                        .map(|arg| self.integer(arg));
                    let mut symbols = Symbols::default();
                    let widths = symbols.list(&widths.collect::<Result<Vec<_>>>()?, 0);
                    let draft = b.op::<hpf::DirectiveShadow>().variable(variable);
                    draft.widths(widths).symbols(&symbols.build(b)).build();
                }
            }
            Marker::Independent {
                loops,
                new,
                reduction,
                ..
            } => {
                let draft = b.op::<hpf::DirectiveIndependent>().depth(loops as i64);
                draft
                    .fresh(&variables(new)?)
                    .reduced(&variables(reduction)?)
                    .build();
            }
            Marker::OnHome { element } => {
                let element = memory::variable_behind(self.argument(element)?);
                b.op::<hpf::DirectiveOnHome>().element(element).build();
            }
            Marker::Extrinsic(model) => _ = b.op::<hpf::DirectiveExtrinsic>().model(model).build(),
        }
        Ok(())
    }

    fn format(&self, format: source::Format) -> Result<(Format, Poly)> {
        Ok(match format {
            source::Format::Collapsed => (Format::Collapsed, 1.into()),
            source::Format::Block(None) => (Format::Block, 1.into()),
            source::Format::Block(Some(k)) => (Format::BlockK, self.integer(k)?),
            source::Format::Cyclic(k) => (Format::Cyclic, self.integer_or(k, 1)?),
        })
    }

    fn alignment(
        &self,
        alignee: &Object,
        sources: Option<Vec<AlignSource>>,
        subscripts: Option<Vec<AlignSubscript>>,
    ) -> Result<Draft<hpf::DirectiveAlign>> {
        let (name, variable) = self.object(alignee)?;
        let rank = (variable.map(|own| own.ty().rank())).or(sources.as_ref().map(Vec::len));
        let rank = rank.ok_or_else(|| {
            self.0
                .error(format!("the template '{name}' needs subscripts here"))
        })?;
        let sources = sources.unwrap_or(vec![AlignSource::Colon; rank]);
        expect_rank(*self.0, name, rank, sources.len(), "subscripts")?;
        let colon = |dimension| AlignSubscript::Triplet {
            dimension,
            lower: None,
            upper: None,
            stride: None,
        };
        let colons = (0..rank)
            .filter(|&d| sources[d] == AlignSource::Colon)
            .map(colon);
        let (mut along, mut triplets, mut open) = (Vec::new(), Vec::new(), Vec::new());
        for (position, subscript) in (0..).zip(subscripts.unwrap_or_else(|| colons.collect())) {
            along.push(match subscript {
                AlignSubscript::Affine { dimension, .. }
                | AlignSubscript::Triplet { dimension, .. }
                    if dimension >= rank =>
                {
                    return Err(self.0.error(format!("'{name}' has only {rank} dimensions")));
                }
                AlignSubscript::Affine {
                    dimension,
                    at_zero,
                    at_one,
                } => {
                    let offset = self.integer(at_zero)?;
                    Some((self.integer(at_one)? - &offset) * Poly::variable(dimension) + offset)
                }
                AlignSubscript::Triplet {
                    dimension,
                    lower,
                    stride,
                    ..
                } => {
                    triplets.push(position);
                    open.extend(lower.is_none().then_some(position));
                    Some(
                        Poly::variable(dimension) * self.integer_or(stride, 1)?
                            + self.integer_or(lower, 0)?,
                    )
                }
                AlignSubscript::Constant(cell) => Some(self.integer(cell)?),
                AlignSubscript::Replicated => None,
            });
        }
        let draft = align(Builder::before(self.0), name, rank, &along).variable(variable);
        let draft = draft.with(
            hpf::DirectiveAlign::TRIPLETS,
            Some(&triplets[..]).filter(|all| !all.is_empty()),
        );
        Ok(draft.with(
            hpf::DirectiveAlign::OPEN,
            Some(&open[..]).filter(|all| !all.is_empty()),
        ))
    }

    fn argument(&self, Arg(position): Arg) -> Result<Value> {
        let found = self.0.args().get(position + 1).copied();
        found.ok_or_else(|| self.0.error("the directive marker lacks an argument"))
    }

    fn integer(&self, arg: Arg) -> Result<Poly> {
        let passed = self.argument(arg)?;
        let kept = memory::origin(passed).def_as::<hlfir::Associate>();
        let value = kept.map_or(passed, |op| op.source());
        if value.ty().rank() > 0 || value.ty().element().integer_bits().is_none() {
            return Err(self
                .0
                .error("this directive needs integer scalars in its expressions"));
        }
        Ok(Poly::of(build::value_of(Builder::before(self.0), value)))
    }

    fn integer_or(&self, arg: Option<Arg>, usual: i64) -> Result<Poly> {
        arg.map_or(Ok(usual.into()), |arg| self.integer(arg))
    }

    fn variable(&self, arg: Arg) -> Result<Value> {
        Ok(declaration(*self.0, self.argument(arg)?)?.result())
    }

    fn object<'a>(&self, object: &'a Object) -> Result<(&'a str, Option<Value>)> {
        Ok(match object {
            Object::Template(name) => (name, None),
            Object::Array { name, variable } => (name, Some(self.variable(*variable)?)),
        })
    }
}

fn declaration(directive: Op, variable: Value) -> Result<hlfir::Declare> {
    let found = memory::steps(variable).find_map(Op::cast);
    found.ok_or_else(|| directive.error("this directive needs a variable, but names a constant"))
}

/// The declaration of a variable, unless a call has made it a part of another.
pub(super) fn whole_variable(variable: Value) -> Option<hlfir::Declare> {
    let is_name = |op: &Op| op.is(hlfir::Declare) || op.is(hlfir::Designate);
    memory::steps(variable).find(is_name)?.cast()
}

impl hpf::Directive {
    /// Whether it is a DISTRIBUTE or an ALIGN, or their executable forms.
    pub(super) fn maps(self) -> bool {
        matches!(self.code(), hpf::DirectiveDistribute | hpf::DirectiveAlign)
    }

    /// The declaration of one of its variables.
    pub(super) fn declaration(self, variable: Value) -> Result<hlfir::Declare> {
        declaration(*self, variable)
    }

    /// The DO loop that follows it, and those directly inside that.
    pub(super) fn loops(self) -> impl Iterator<Item = fir::DoLoop> {
        let is_statement =
            |op: &Op| matches!(op.code(), fir::DoLoop | hlfir::Forall | fir::DoConcurrent);
        let next = self.later().find(is_statement);
        std::iter::successors(next.and_then(Op::cast), |op: &fir::DoLoop| {
            op.body().all().first().copied()
        })
    }
}
