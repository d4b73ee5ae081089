//! The workload of a scheduled program, without running it.
//!
//! The forecast follows the program's integers and its control flow, as rank 0 would, and leaves out its
//! arrays and its reals. Where those or the input decide, it guesses, and says so.

mod calls;
mod control;

pub(crate) use calls::settle;
mod loops;
mod sites;
mod values;

use crate::analysis::memory::Memory;
use crate::analysis::outline::{Outline, main_program};
use crate::analysis::work::Work;
use crate::ir::{Op, comm};
use anyhow::{Result, anyhow};
use ccopt_network::sim::Step;
use ccopt_runtime::{Program, Replay, Request, Run};
use indexmap::IndexMap;
use serde::Serialize;
use std::collections::HashMap;

/// The ops and connections that a forecast may look at before it samples the iterations of loops.
const EFFORT: u64 = 2_000_000;

/// Something that a forecast could not know.
#[derive(Clone, Serialize)]
pub(crate) struct Guess {
    pub location: String,
    pub assumed: String,
    /// The variable whose value would settle it, if the program reads that as input.
    pub input: Option<&'static str>,
    /// Otherwise it affects only times.
    pub affects_traffic: bool,
}

pub(crate) struct Forecast {
    pub run: Run,
    pub steps: Vec<Step>,
    pub guesses: Vec<Guess>,
    /// The variables that the program reads as input, as far as it was followed.
    pub inputs: Vec<&'static str>,
}

struct Interpreter<'a> {
    program: &'a Program,
    outline: &'a Outline,
    memory: Memory,
    state: values::State,
    sites: sites::Sites<'a>,
    /// If computing takes time.
    work: Option<Work>,
    flow: control::Flow,
    loops: loops::Loops,
    steps: Vec<Step>,
    effort: u64,
    guesses: IndexMap<Op, Guess>,
}

/// `given` has values for variables that the program reads. A program for MPI gets no times.
pub(crate) fn forecast(
    module: Op,
    program: &Program,
    given: &[(String, i64)],
    request: &Request,
) -> Result<Forecast> {
    let outline = Outline::of(module);
    let mut values = HashMap::from_iter(
        given
            .iter()
            .map(|(name, value)| (name.to_lowercase(), *value)),
    );
    let mut guesses = Vec::new();
    loop {
        let speed = program.network.speed();
        let mut interpreter = Interpreter {
            program,
            outline: &outline,
            memory: Memory::default(),
            state: values::State::new(module, values.clone()),
            sites: sites::Sites::new(module, Replay::new(program, request)),
            work: speed.is_given().then(|| Work::new(speed)),
            flow: control::Flow::default(),
            loops: loops::Loops::new(EFFORT),
            steps: Vec::new(),
            effort: 0,
            guesses: IndexMap::new(),
        };
        main_program(module)
            .map(|main| interpreter.call(main, Vec::new()))
            .transpose()?;
        interpreter.flush();
        let Interpreter {
            state,
            sites,
            steps,
            guesses: own,
            ..
        } = interpreter;
        let (extents, inputs) = (state.extents, Vec::from_iter(state.inputs));
        // An input that sizes an array gets one value for the whole program.
        if extents.keys().any(|&name| !values.contains_key(name)) {
            for (name, (value, guess)) in extents {
                values.insert(name.to_owned(), value);
                guesses.push(guess);
            }
            continue;
        }
        guesses.extend(own.into_values());
        let mut replay = sites.replay;
        let run = match module.has(comm::MPI) {
            true => Ok(Run::untimed(program.sites.len(), &steps)),
            false => replay
                .play(&steps)
                .and_then(|()| replay.finish(&mut |_, _, _| ())),
        };
        return Ok(Forecast {
            run: run.map_err(|cause| anyhow!("{cause}"))?,
            steps,
            guesses,
            inputs,
        });
    }
}

impl Interpreter<'_> {
    fn guess(
        &mut self,
        op: Op,
        assumed: impl FnOnce() -> String,
        input: Option<&'static str>,
        affects_traffic: bool,
    ) {
        if affects_traffic || self.work.is_some() {
            let guess = || Guess {
                location: op.location().label(),
                assumed: assumed(),
                input,
                affects_traffic,
            };
            self.guesses.entry(op).or_insert_with(guess);
        }
    }
}
