//! Rewrites the copy of a program, so that it says all that the analysis needs in plain calls.
//!
//! A call that leaves the program becomes one of a model in the prelude, or of a marker whose first
//! argument numbers an entry of [`Marks::actions`]. Fortran's scalar arguments to MPI are loaded, so
//! that their variables can live in registers.

use super::calls::{self, Modelled, Outgoing};
use super::foreign::{self, Behaviour};
use super::names::{self, Names};
use super::{handlers, models};
use crate::analysis::memory::entries;
use crate::ir::llvm::{Inserter, Item, Kind, Shape, Unit};
use ccopt_mpi::program::{Action, Foreign, THROW};
use ccopt_mpi::{Effect, Passing, Type};
use indexmap::IndexSet;

/// Its first argument is a number in [`Marks::actions`].
pub(super) const ACTION: &str = "ccopt.action";
pub(super) const STOP: &str = "ccopt.stop";
pub(super) const ABORT: &str = "ccopt.abort";
/// The input that says how many ranks share a node.
pub(crate) const RANKS_PER_NODE: &str = "ranks_per_node";
/// Calls its argument, with arguments that are unknown.
pub(super) const CALLBACK: &str = "ccopt.callback";

pub(crate) struct Marks {
    pub(super) actions: Vec<Action>,
    pub(super) inputs: IndexSet<String>,
    pub(super) names: Names,
    /// The number of tags that calls have.
    pub(super) tags: u32,
    /// Whether the program sets an error handler, so that a call may fail and return.
    calls_may_fail: bool,
    /// Whether the program may go on sending after it has caught an exception.
    catches: bool,
    /// The procedures without source that neither send nor assign anything but their arguments.
    local: Vec<String>,
}

/// The calls of a program, found before the models are linked into it.
pub(crate) struct Survey(Vec<Outgoing>);

/// Marks the points of a program, and gives their actions. It comes first, while they are where the program has them.
pub(crate) fn points(unit: Unit) -> Vec<Action> {
    let mark = |(point, place): (u32, Item)| {
        unit.before(place).tell(ACTION, &[unit.int(point.into())]);
        Action::Point(point)
    };
    (0..).zip(calls::points(unit)).map(mark).collect()
}

/// Has the main program run C++'s static constructors, and take any arguments that the models have.
fn start(unit: Unit) -> Option<()> {
    let main = calls::main(unit)?;
    let inserter = unit.before(*calls::points_of(main).first()?);
    for (parameter, name) in main.parameters().into_iter().zip(models::ARGUMENTS) {
        unit.global(name)
            .and_then(Item::contents)
            .inspect(|&given| parameter.wrap(|| given));
    }
    let constructors = unit.global("llvm.global_ctors")?.contents()?;
    for constructor in (0..).map_while(|at| constructors.element(at)) {
        inserter.call(constructor.element(1)?, unit.void(), &[]);
    }
    Some(())
}

/// Whether MPI_Finalize is followed at once by an end with a status other than 0.
fn fails_next(finalize: Item) -> bool {
    let later = std::iter::successors(finalize.next(), |own| own.next());
    later.filter_map(Item::call).any(|(callee, arguments)| {
        let name = callee.name();
        let is_error = name.contains("StopStatement")
            && arguments
                .iter()
                .rev()
                .nth(1)
                .is_some_and(|own| !own.is_zero());
        let has_status = matches!(&*name, "exit" | "_FortranAExit" | "_FortranAStopStatement");
        is_error
            || has_status
                && arguments
                    .first()
                    .and_then(|own| own.integer())
                    .is_some_and(|own| own != 0)
    })
}

impl Survey {
    pub(crate) fn of(unit: Unit) -> Self {
        let mut calls = calls::outgoing(unit);
        calls.retain(|own| own.name != ACTION);
        Self(calls)
    }

    /// Whether the program opens a file, or asks about one.
    pub(crate) fn opens_files(&self) -> bool {
        self.0.iter().any(|call| {
            call.name == "fopen"
                || call.name.contains("ioBeginOpen")
                || call.name.contains("ioBeginInquireFile")
        })
    }

    /// The calls of the program's functions that may give a number which they have read.
    fn readings(&self) -> Vec<(Item, String)> {
        let reads = |call: &&Outgoing| {
            let name = foreign::plain_name(&call.name);
            name.contains("ioInput")
                || name.contains("scanf")
                || name.starts_with("ato")
                || name.starts_with("strto")
        };
        let mut readers = IndexSet::<Item>::from_iter(
            self.0
                .iter()
                .filter(reads)
                .map(|own| own.instruction.function()),
        );
        let (mut calls, mut next) = (Vec::new(), 0);
        while let Some(&function) = readers.get_index(next) {
            next += 1;
            let gives = |own: &Item| {
                own.call().is_some_and(|call| call.0 == function) && !own.users().is_empty()
            };
            for call in function.users().into_iter().rev().filter(gives) {
                readers.insert(call.function());
                calls.push((call, function.name()));
            }
        }
        calls
    }

    pub(crate) fn has_mpi(&self) -> bool {
        self.0
            .iter()
            .any(|call| calls::mpi_name(&call.name).is_some())
    }

    pub(crate) fn has_directives(&self) -> bool {
        self.0
            .iter()
            .any(|call| ccopt_directives::is_marker(&call.name))
    }

    /// `actions` are those of the [`points`].
    pub(crate) fn mark(
        self,
        unit: Unit,
        actions: Vec<Action>,
        names: Names,
        local: &[String],
    ) -> Marks {
        let mut marks = Marks {
            actions,
            catches: self.0.iter().any(handlers::goes_on),
            local: local.to_vec(),
            inputs: IndexSet::new(),
            names,
            tags: self.0.len() as u32,
            calls_may_fail: self
                .0
                .iter()
                .filter_map(|own| calls::mpi_name(&own.name))
                .any(|own| own.1.contains("errhandler")),
        };
        // Names follow the uses of results, which the rewriting changes.
        let name = |call: &Outgoing| marks.names.next(call.instruction, &call.name);
        let variables: Vec<_> = self.0.iter().map(name).collect();
        for (call, callee) in self.readings() {
            let ty = scalar(unit, call.shape()).filter(|&own| own != Type::Pointer);
            if let (Some(ty), Some(next), Some(name)) =
                (ty, call.next(), marks.names.next(call, &callee))
            {
                let action = Action::Input(marks.input(&name), ty);
                call.wrap(|| marks.action(unit, &unit.before(next), action, call.shape(), &[call]));
            }
        }
        start(unit);
        handlers::run_at_exits(unit, &self.0);
        let is_idle = Vec::from_iter(self.0.iter().map(handlers::is_idle));
        for ((tag, call), variable) in (0..).zip(self.0).zip(variables) {
            // Earlier rewriting may have replaced its arguments.
            let arguments = call.instruction.call().map(|own| own.1).unwrap_or_default();
            let call = Outgoing { arguments, ..call };
            let result = match is_idle[tag as usize] {
                true => Some(None),
                false => marks.rewrite(unit, tag, &call, variable),
            };
            if let Some(result) = result {
                let is_void = matches!(unit.kind(call.instruction.shape()), Kind::Void);
                call.instruction.replace(
                    (!is_void).then(|| result.unwrap_or_else(|| call.instruction.shape().zero())),
                );
            }
        }
        marks
    }
}

impl Marks {
    pub(super) fn input(&mut self, name: &str) -> u32 {
        self.inputs.insert_full(name.to_owned()).0 as u32
    }

    fn action(
        &mut self,
        unit: Unit,
        inserter: &Inserter,
        action: Action,
        result: Shape,
        arguments: &[Item],
    ) -> Item {
        let number = unit.int(self.actions.len() as i64);
        self.actions.push(action);
        inserter.call(
            unit.declare(ACTION),
            result,
            &[&[number], arguments].concat(),
        )
    }

    /// `None` leaves the call. Otherwise it is replaced by the value, or else by zero.
    fn rewrite(
        &mut self,
        unit: Unit,
        tag: u32,
        call: &Outgoing,
        variable: Option<String>,
    ) -> Option<Option<Item>> {
        let (inserter, result) = (unit.before(call.instruction), call.instruction.shape());
        if self.catches && foreign::may_throw(&call.name) {
            let action = Action::Foreign(Foreign::Missing(THROW.into(), tag));
            self.action(unit, &inserter, action, unit.void(), &[]);
        }
        let fallback = entries::name_of(&call.name).map_or(
            foreign::plain_name(&call.name).to_owned(),
            |name| {
                name.replace("ioEndIoStatement", "iostat")
                    .replace("ioInputNamelist", "namelist")
            },
        );
        let variable = variable.unwrap_or(fallback);
        let model = |prefix| unit.function(&format!("{prefix}{}", foreign::plain_name(&call.name)));
        let known = model("ccopt_known_").filter(|_| is_followed(call));
        if let (None, Some(number), Some(writes)) = (
            known,
            written_unit(call),
            unit.function("ccopt_writes_unit"),
        ) {
            inserter.call(writes, unit.void(), &[number]);
        }
        let reads = known
            .or(model("ccopt_reads_"))
            .map(|own| (own, vec![unit.int(self.input(&variable).into())]));
        if let Some((model, mut arguments)) =
            reads.or(model("ccopt_model_").map(|own| (own, Vec::new())))
        {
            arguments.extend(&call.arguments);
            arguments.resize(model.parameters().len(), unit.null());
            return Some(Some(inserter.call(model, result, &arguments)));
        }
        if let Some(modelled) =
            Modelled::of(call).filter(|own| own.call.effect != Effect::Unmodelled)
        {
            let positions = 0..modelled.arguments.len();
            let mut arguments =
                Vec::from_iter(positions.map(|at| modelled.argument(at, unit, &inserter)));
            // Only the machine knows its nodes, so their size is input. It takes the place of the hints.
            if let (Some(at), "comm_split_type") =
                (modelled.call.position(&["info"]), &*modelled.call.name)
            {
                arguments[at] = self.ask(unit, &inserter, RANKS_PER_NODE, unit.integer(32))?;
            }
            let action = Action::Mpi(modelled.call, modelled.language, tag);
            match modelled.call.effect {
                Effect::Abort => inserter.tell(ABORT, &[]),
                Effect::Finalize if fails_next(call.instruction) => inserter.tell(ABORT, &[]),
                Effect::Finalize => inserter.tell(STOP, &[]),
                _ => _ = self.action(unit, &inserter, action, unit.void(), &arguments),
            }
            self.retained(unit, &inserter, &modelled);
            let failure = self.calls_may_fail.then(|| {
                self.action(
                    unit,
                    &inserter,
                    Action::Foreign(Foreign::Library { links: false }),
                    unit.integer(32),
                    &[],
                )
            });
            let code = failure.unwrap_or(unit.int(0));
            modelled
                .error
                .filter(|own| !own.is_zero())
                .inspect(|&own| inserter.store(code, own));
            return Some(matches!(unit.kind(result), Kind::Integer(32)).then_some(code));
        }
        let gives_result = !matches!(unit.kind(result), Kind::Void);
        let pointers = |arguments: &[Item]| {
            let is_written = |own: &&Item| {
                matches!(unit.kind(own.shape()), Kind::Pointer) && !own.is_read_only()
            };
            Vec::from_iter(arguments.iter().filter(is_written).copied())
        };
        let first = |count: usize| &call.arguments[..count.min(call.arguments.len())];
        let source_name = || call.name.trim_end_matches('_').to_owned();
        let is_named = |own: &String| match own.strip_suffix('*') {
            Some(prefix) => call.name.to_lowercase().contains(&prefix.to_lowercase()),
            None => names::is_procedure(&call.name, own),
        };
        let (foreign, written) = match foreign::behaviour(&call.name, gives_result) {
            Behaviour::Plain => return None,
            Behaviour::Missing if self.local.iter().any(is_named) => {
                (Foreign::Library { links: true }, pointers(&call.arguments))
            }
            Behaviour::Throws if self.catches => return Some(None),
            Behaviour::Stops | Behaviour::Throws => {
                inserter.tell(ABORT, &[]);
                return Some(None);
            }
            Behaviour::Succeeds => {
                let is_flag = matches!(unit.kind(result), Kind::Integer(1));
                return Some(is_flag.then(|| inserter.number(unit.int(1), 1)));
            }
            Behaviour::Asks => return Some(self.ask(unit, &inserter, &variable, result)),
            Behaviour::Scans(format) => {
                self.scan(unit, &inserter, call.arguments.get(format..)?);
                return Some(self.ask(unit, &inserter, &variable, result));
            }
            Behaviour::Reads(skipped) => {
                let written = pointers(&call.arguments[first(skipped).len()..]);
                let action = Action::Foreign(Foreign::Reads(self.input(&variable)));
                self.action(unit, &inserter, action, unit.void(), &written);
                return Some(self.ask(unit, &inserter, &variable, result));
            }
            Behaviour::ReadsAll => {
                // A constant, such as the table of a NAMELIST group, may hold pointers to variables.
                let is_pointer = |own: &&Item| matches!(unit.kind(own.shape()), Kind::Pointer);
                let all = Vec::from_iter(call.arguments.iter().filter(is_pointer).copied());
                let action = Action::Foreign(Foreign::ReadsAll(self.input(&variable)));
                self.action(unit, &inserter, action, unit.void(), &all);
                let is_flag = matches!(unit.kind(result), Kind::Integer(1));
                return Some(if is_flag {
                    Some(inserter.number(unit.int(1), 1))
                } else {
                    self.ask(unit, &inserter, &variable, result)
                });
            }
            Behaviour::Computes(count) => {
                (Foreign::Library { links: false }, pointers(first(count)))
            }
            Behaviour::Links => (Foreign::Library { links: true }, pointers(&call.arguments)),
            Behaviour::Unmodelled => (
                Foreign::Unmodelled(source_name(), tag),
                pointers(&call.arguments),
            ),
            Behaviour::Missing => {
                for &callback in call.arguments.iter().filter(|own| own.is_function()) {
                    inserter.tell(CALLBACK, &[callback]);
                }
                (
                    Foreign::Missing(source_name(), tag),
                    pointers(&call.arguments),
                )
            }
        };
        Some(Some(self.action(
            unit,
            &inserter,
            Action::Foreign(foreign),
            result,
            &written,
        )))
    }

    /// Notes the addresses that MPI keeps past a call, and the calls that may receive into those.
    fn retained(
        &mut self,
        unit: Unit,
        inserter: &Inserter,
        Modelled {
            call, arguments, ..
        }: &Modelled,
    ) {
        let has_buffer = call.parameters.iter().any(|own| own.0 == Passing::Filled)
            && call.effect != Effect::Local;
        let is_derived = call
            .position(&["recvtype", "datatype"])
            .is_some_and(|at| !arguments[at].is_constant());
        let (kind, given) = match call.effect {
            _ if matches!(&*call.name, "recv_init" | "get_address" | "address") => {
                (Foreign::Keeps, &arguments[..1])
            }
            Effect::Start => (Foreign::Fills, &[][..]),
            _ if is_derived && (has_buffer || call.name == "unpack") => (Foreign::Fills, &[][..]),
            _ => return,
        };
        self.action(unit, inserter, Action::Foreign(kind), unit.void(), given);
    }

    fn ask(
        &mut self,
        unit: Unit,
        inserter: &Inserter,
        variable: &str,
        result: Shape,
    ) -> Option<Item> {
        let action = match scalar(unit, result) {
            Some(ty) => Action::Input(self.input(variable), ty),
            None => Action::Foreign(Foreign::Library { links: false }),
        };
        Some(self.action(unit, inserter, action, result, &[]))
    }

    /// Reads a value for each pointer after a format.
    fn scan(&mut self, unit: Unit, inserter: &Inserter, arguments: &[Item]) {
        let format = arguments
            .first()
            .and_then(|format| format.string())
            .unwrap_or_default();
        let format = format.replace("%%", "");
        let mut conversions = format
            .split('%')
            .skip(1)
            .filter(|own| !own.starts_with('*'));
        for &pointer in arguments.iter().skip(1) {
            let input = self.input(&names::pointed(pointer).unwrap_or("scanf".into()));
            let letters = conversions
                .next()
                .unwrap_or_default()
                .trim_start_matches(char::is_numeric);
            let starts =
                |prefixes: &[&str]| prefixes.iter().any(|prefix| letters.starts_with(prefix));
            let ty = match () {
                _ if starts(&["d", "i", "u"]) => Some(Type::Integer(32)),
                _ if starts(&["ld", "li", "lu", "lld", "llu", "zu"]) => Some(Type::Integer(64)),
                _ if starts(&["f", "e", "g"]) => Some(Type::Single),
                _ if starts(&["lf", "le", "lg"]) => Some(Type::Double),
                _ => None,
            };
            match ty.map(|ty| {
                (
                    Action::Input(input, ty),
                    unit.real_or_integer(ty.is_real(), ty.bytes()),
                )
            }) {
                Some((action, shape)) => {
                    inserter.store(self.action(unit, inserter, action, shape, &[]), pointer)
                }
                None => {
                    _ = self.action(
                        unit,
                        inserter,
                        Action::Foreign(Foreign::Reads(input)),
                        unit.void(),
                        &[pointer],
                    )
                }
            }
        }
    }
}

/// The unit of an output statement, unless that is a standard stream.
fn written_unit(call: &Outgoing) -> Option<Item> {
    let position = match entries::name_of(&call.name)? {
        "ioBeginExternalFormattedOutput" => 3,
        "ioBeginExternalListOutput" | "ioBeginUnformattedOutput" | "ioBeginEndfile" => 0,
        _ => return None,
    };
    call.arguments
        .get(position)
        .copied()
        .filter(|own| !matches!(own.integer(), Some(0 | 6)))
}

/// Whether a call is of a statement that the models of real input follow. Any other statement has become a null pointer.
fn is_followed(call: &Outgoing) -> bool {
    match entries::name_of(&call.name) {
        Some("ioBeginExternalFormattedOutput") => {
            written_unit(call).is_some()
                && call.arguments[0]
                    .string()
                    .is_some_and(|own| own.trim().eq_ignore_ascii_case("(a)"))
        }
        Some(name) if name.starts_with("io") && !name.starts_with("ioBegin") => {
            call.arguments.first().is_some_and(|own| !own.is_zero())
        }
        _ => true,
    }
}

pub(super) fn scalar(unit: Unit, shape: Shape) -> Option<Type> {
    Some(match unit.kind(shape) {
        Kind::Integer(bits @ ..=64) => Type::Integer(bits as u8),
        Kind::Single => Type::Single,
        Kind::Double => Type::Double,
        Kind::Pointer => Type::Pointer,
        _ => return None,
    })
}
