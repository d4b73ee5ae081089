//! Decides exactly whether a small problem fits in a number of slots, with a SAT solver.
//!
//! A variable says that a connection holds a slot, and another that it uses an edge of its corridor
//! there. An edge in use needs a next edge, and a resource has at most one user in a slot.

use std::collections::BTreeMap;
use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};

use super::corridor::{Corridors, Edge, stations};
use super::problem::{Plan, Problem, Routes};

/// The most corridor edges times slots.
const MOST_VARIABLES: u64 = 40_000;
/// Longer lists of rivals get a ladder of extra variables in place of a clause for each pair.
const MOST_PAIRWISE: usize = 12;

pub(super) enum Answer {
    Fits(Plan),
    Impossible,
    Unknown,
}

/// Stops the solver after a number of conflicts.
struct Conflicts(u64);

impl Callbacks for Conflicts {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        if matches!(kind, ClauseKind::Learnt) {
            self.0 = self.0.saturating_sub(1);
        }
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

/// A connection in one slot.
struct Choice {
    held: Lit,
    /// One for each edge of the corridor.
    edges: Vec<Lit>,
}

pub(super) fn decide(
    problem: &Problem,
    corridors: &Corridors,
    slots: u32,
    conflicts: u64,
) -> Answer {
    if !corridors.complete || corridors.size() * u64::from(slots) > MOST_VARIABLES {
        return Answer::Unknown;
    }
    let mut formula = Formula(Solver::new(SolverOpts::default(), Conflicts(conflicts)));
    let choices: Vec<Vec<Choice>> = (0..problem.len())
        .map(|connection| formula.connection(corridors.of(connection), slots))
        .collect();
    formula.share_ports(problem, &choices, slots as usize);
    formula.share_links(corridors, &choices);
    let answer = formula.0.solve_limited(&[]);
    if answer == lbool::FALSE {
        Answer::Impossible
    } else if answer == lbool::TRUE {
        Answer::Fits(formula.plan(corridors, &choices))
    } else {
        Answer::Unknown
    }
}

struct Formula(Solver<Conflicts>);

impl Formula {
    fn variable(&mut self) -> Lit {
        Lit::new(self.0.new_var_default(), true)
    }

    fn any(&mut self, literals: impl IntoIterator<Item = Lit>) {
        self.0.add_clause_reuse(&mut literals.into_iter().collect());
    }

    fn at_most_one(&mut self, literals: &[Lit]) {
        if literals.len() > MOST_PAIRWISE {
            let (head, tail) = literals.split_at(3);
            let in_head = self.variable();
            self.at_most_one(&[head, &[!in_head]].concat());
            return self.at_most_one(&[tail, &[in_head]].concat());
        }
        for (i, &a) in literals.iter().enumerate() {
            literals[..i].iter().for_each(|&b| self.any([!a, !b]));
        }
    }

    fn connection(&mut self, corridor: &[Edge], slots: u32) -> Vec<Choice> {
        let choices: Vec<Choice> = (0..slots).map(|_| self.choice(corridor)).collect();
        let held: Vec<Lit> = choices.iter().map(|choice| choice.held).collect();
        self.at_most_one(&held);
        self.any(held);
        choices
    }

    fn choice(&mut self, corridor: &[Edge]) -> Choice {
        let held = self.variable();
        if stations(corridor) == corridor.len() + 1 {
            let edges = vec![held; corridor.len()];
            return Choice { held, edges };
        }
        let edges: Vec<Lit> = corridor.iter().map(|_| self.variable()).collect();
        let mut leaving = vec![Vec::new(); stations(corridor)];
        let mut entering = leaving.clone();
        for (edge, &used) in corridor.iter().zip(&edges) {
            leaving[usize::from(edge.from)].push(used);
            entering[usize::from(edge.to)].push(used);
        }
        entering[0].push(held);
        leaving[stations(corridor) - 1].push(held);
        // Paths continue backwards as well as forwards, so that dead ends show from either side.
        for (entering, leaving) in entering.iter().zip(&leaving) {
            for (these, those) in [(entering, leaving), (leaving, entering)] {
                for &used in these {
                    self.any(those.iter().copied().chain([!used]));
                }
            }
        }
        Choice { held, edges }
    }

    fn share_ports(&mut self, problem: &Problem, choices: &[Vec<Choice>], slots: usize) {
        let mut users = BTreeMap::<u32, Vec<&[Choice]>>::new();
        for (connection, choices) in choices.iter().enumerate() {
            for port in problem.ports(connection) {
                users.entry(port).or_default().push(choices);
            }
        }
        for (users, slot) in users.values().flat_map(|u| (0..slots).map(move |s| (u, s))) {
            let held: Vec<Lit> = users.iter().map(|choices| choices[slot].held).collect();
            self.at_most_one(&held);
            // This follows by counting, which a solver cannot do: a full port is never idle.
            if users.len() == slots {
                self.any(held);
            }
        }
        // Slots are alike, so the users of one port may as well take them in order.
        let busiest = users.values().max_by_key(|users| users.len());
        for (slot, choices) in busiest.into_iter().flatten().take(slots).enumerate() {
            self.any([choices[slot].held]);
        }
    }

    fn share_links(&mut self, corridors: &Corridors, choices: &[Vec<Choice>]) {
        let mut users = BTreeMap::<(u32, usize), Vec<Lit>>::new();
        for (connection, choices) in choices.iter().enumerate() {
            for (slot, choice) in choices.iter().enumerate() {
                for (edge, &used) in corridors.of(connection).iter().zip(&choice.edges) {
                    users.entry((edge.link, slot)).or_default().push(used);
                }
            }
        }
        users.values().for_each(|users| self.at_most_one(users));
    }

    fn plan(&self, corridors: &Corridors, choices: &[Vec<Choice>]) -> Plan {
        let holds = |literal: Lit| self.0.value_lit(literal) == lbool::TRUE;
        let (mut slots, mut routes) = (Vec::new(), Routes::new(choices.len()));
        for (connection, choices) in choices.iter().enumerate() {
            let slot = choices.iter().take_while(|c| !holds(c.held)).count();
            let mut at = 0;
            let edges = corridors.of(connection).iter().zip(&choices[slot].edges);
            let mut path = Vec::new();
            for (edge, &used) in edges {
                if edge.from == at && holds(used) {
                    at = edge.to;
                    path.push(edge.link);
                }
            }
            routes.set(connection, path.into_iter());
            slots.push(slot as u32);
        }
        Plan::new(slots, Rc::new(routes))
    }
}
