//! Runs the passes of the table: one alone, or all in their order.

use super::definitions::*;
use super::import::{self, Setbacks};
use super::{Options, PASSES, disabled, option, simplify};
use crate::analysis::memory::exposure;
use crate::analysis::{arguments, poly, program};
use crate::ir::{Definition, Op, Result, hpf, phase};
use std::ops::ControlFlow::{self, Break, Continue};

/// For the option `disable`: every optimisation.
pub(crate) const ALL: &str = "all";

pub(super) struct Pass(pub Definition, pub When, pub Body);

/// When a pass is in the pipeline.
pub(super) enum When {
    Always,
    /// Unless the option `disable` names it.
    Optional,
    /// Unless `disable` names it, or is [`ALL`].
    Optimisation,
    /// If this option is `true`.
    Asked(&'static str),
    If(fn(Op) -> bool),
    /// Only `ccopt-opt` runs it, by its name.
    Alone,
}

pub(super) enum Body {
    Plain(fn(Op) -> Result<()>),
    Module(fn(Op, Options) -> Result<()>),
    /// It tells whether it changed the function.
    Function(fn(Op) -> bool),
    /// One of the passes that [`Body::Imports`] runs, perhaps more than once.
    Import(fn(Op, Options, &mut Setbacks) -> Result<()>),
    Imports,
}

pub(crate) fn definitions() -> impl Iterator<Item = Definition> + Clone {
    PASSES.iter().map(|pass| pass.0)
}

/// The passes after which a pipeline can stop.
pub(crate) fn stages() -> impl Iterator<Item = &'static str> {
    let passes = PASSES.iter().filter(|pass| !matches!(pass.1, When::Alone));
    passes.map(|pass| pass.0.name)
}

/// What the option `disable` may name.
pub(crate) fn switches() -> impl Iterator<Item = &'static str> {
    let passes = PASSES
        .iter()
        .filter(|pass| matches!(pass.1, When::Optional | When::Optimisation));
    // Without `copy-procedures`, only the procedures that must be are copied.
    passes
        .map(|pass| pass.0.name)
        .chain([COPY_PROCEDURES.name, ALL])
}

/// Runs the pass of that name on a module.
pub(crate) fn run_one(name: &str, module: Op, options: Options) -> Result<()> {
    let pass = PASSES.iter().find(|pass| pass.0.name == name);
    let pass = pass.ok_or_else(|| module.error(format!("there is no pass named {name}")))?;
    if let Some(unknown) = disabled(options).find(|&own| !switches().any(|known| known == own)) {
        let known = Vec::from_iter(switches()).join(", ");
        return Err(module.error(format!(
            "cannot disable `{unknown}`; expected some of {known}"
        )));
    }
    check_order(module, pass)?;
    let mut setbacks = Setbacks::default();
    pass.run(module, options, &mut setbacks)?;
    setbacks.refuse()
}

/// The passes that each need the one before. Between them, `hpf.stage` names the last that ran.
fn chained() -> impl Iterator<Item = Definition> + Clone {
    let passes = definitions().skip_while(|&pass| pass != READ_DIRECTIVES);
    passes.take_while(|&pass| pass != FORWARD_SCALARS)
}

fn check_order(module: Op, pass: &Pass) -> Result<()> {
    let last = module.get(hpf::STAGE);
    let done = last.and_then(|last| chained().position(|own| own.name == last));
    let next = chained()
        .nth(done.map_or(0, |done| done + 1))
        .unwrap_or(READ_DIRECTIVES);
    let is_free = match pass.0 {
        IMPORT_HPF | HPF_PIPELINE => true,
        CHECK_INDEPENDENT | SPLIT_OBJECTS | CHOOSE_MAPPINGS => done < Some(1),
        own => own == next || last.is_none() && !chained().any(|other| other == own),
    };
    let (own, next) = (pass.0.name, next.name);
    let message =
        || format!("--{own} cannot run yet or again: the next pass of import is --{next}");
    is_free.then_some(()).ok_or_else(|| module.error(message()))
}

/// `--hpf-pipeline`.
pub(super) fn run_all(module: Op, options: Options) -> Result<()> {
    let (mut options, mut nodes) = (options.to_vec(), None);
    for (name, value) in &mut options {
        match (*name, *value) {
            ("until", "schedule") => *value = SCHEDULE_OCS.name,
            ("until", last) if !stages().any(|known| known == last) => {
                return Err(module.error(format!("the pipeline has no pass named {last}")));
            }
            ("auto" | "check" | "place" | "reproducible", truth)
                if truth.parse::<bool>().is_err() =>
            {
                return Err(module.error(format!("`{name}` must be true or false, but is {truth}")));
            }
            // The trials of `--choose-mappings` need it too.
            ("network", spec) => {
                module.set(phase::NETWORK, spec);
                nodes = program::named_network(module)?.map(|network| network.nodes().to_string());
            }
            _ => {}
        }
    }
    options.retain(|own| own.0 != "network");
    let nodes = nodes.as_deref().filter(|_| !module.has(hpf::RANKS));
    options.extend(nodes.map(|nodes| ("ranks", nodes)));
    Pipeline::new(&options)
        .run_through(module, EMIT_SPMD)
        .map(drop)
}

impl Pass {
    fn is_wanted(&self, module: Op, options: Options) -> bool {
        match self.1 {
            When::Always => true,
            When::Optional => !disabled(options).any(|name| name == self.0.name),
            When::Optimisation => !disabled(options).any(|name| name == self.0.name || name == ALL),
            When::Asked(name) => option(options, name) == Some("true"),
            When::If(holds) => holds(module),
            When::Alone => false,
        }
    }

    fn run(&self, module: Op, options: Options, setbacks: &mut Setbacks) -> Result<()> {
        let _span = tracing::info_span!("pass", name = self.0.name).entered();
        poly::reset();
        exposure::reset();
        arguments::reset();
        match self.2 {
            Body::Plain(run) => run(module),
            Body::Module(run) => run(module, options),
            Body::Function(optimise) => {
                let changed = module.functions().filter(|&op| optimise(op));
                changed.for_each(simplify::sweep);
                Ok(())
            }
            Body::Import(run) => {
                let is_followed = chained().any(|own| own == self.0) && self.0 != LOWER_STATEMENTS;
                module.put(hpf::STAGE, is_followed.then_some(self.0.name));
                run(module, options, setbacks)
            }
            Body::Imports => run_imports(module, options),
        }
    }
}

fn run_imports(module: Op, options: Options) -> Result<()> {
    let mut passes = Vec::from_iter(PASSES.iter().filter(|own| matches!(own.2, Body::Import(_))));
    let done = (passes.iter()).position(|pass| module.get(hpf::STAGE) == Some(pass.0.name));
    passes.drain(..done.map_or(0, |done| done + 1));
    let last = passes
        .iter()
        .position(|pass| option(options, "until") == Some(pass.0.name));
    let step = |pass: &'static Pass| {
        move |module, setbacks: &mut Setbacks| match pass.is_wanted(module, options) {
            true => pass.run(module, options, setbacks),
            false => Ok(()),
        }
    };
    let shown = last.map_or(passes.len(), |last| last + 1);
    import::run(module, &Vec::from_iter(passes.into_iter().map(step)), shown)
}

/// A module on its way through the passes.
pub(crate) struct Pipeline<'a> {
    options: Options<'a>,
    rest: &'static [Pass],
    pub verifies: bool,
}

impl<'a> Pipeline<'a> {
    pub(crate) fn new(options: Options<'a>) -> Self {
        Self {
            options,
            rest: PASSES,
            verifies: true,
        }
    }

    /// Leaves out the passes up to `last`.
    pub(crate) fn after(mut self, last: Definition) -> Self {
        self.rest = &PASSES[PASSES.iter().take_while(|pass| pass.0 != last).count() + 1..];
        self
    }

    /// Runs the passes that are left, up to `last`. It breaks at the one that the option `until` names.
    pub(crate) fn run_through(&mut self, module: Op, last: Definition) -> Result<ControlFlow<()>> {
        let mut stops = false;
        while let Some(pass) = self.rest.split_off_first() {
            stops |= option(self.options, "until") == Some(pass.0.name);
            if matches!(pass.2, Body::Import(_)) {
                continue;
            } else if pass.is_wanted(module, self.options) {
                pass.run(module, self.options, &mut Setbacks::default())?;
                // The pass after an optimisation finds any fault of it, and import finds its own.
                if self.verifies
                    && !stops
                    && !matches!(pass.1, When::Optimisation)
                    && pass.0 != IMPORT_HPF
                {
                    let _span = tracing::debug_span!("verify").entered();
                    module
                        .verify()
                        .map_err(|fault| fault.internal(pass.0.name))?;
                }
            }
            if stops || pass.0 == last {
                break;
            }
        }
        Ok(if stops { Break(()) } else { Continue(()) })
    }
}
