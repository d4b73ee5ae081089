//! Random time loops over small grids, with so small a `--cache` that they are tiled.
//!
//! All values are integers below a prime, so every element of every step counts in the answer.

use crate::Case;
use fastrand::Rng;
use std::fmt::Write;

const ARRAYS: [&str; 3] = ["u", "v", "w"];
const INDICES: [&str; 3] = ["i", "j", "k"];

struct Writer {
    rng: Rng,
    rank: usize,
    /// The farthest that a stencil reaches, and so the thickness of the rim.
    radius: i64,
    lower: i64,
}

pub fn time_loop(seed: u64) -> Case {
    let mut rng = Rng::with_seed(seed);
    let writer = Writer {
        rank: rng.choice([1, 2, 2, 3, 3]).unwrap_or(1),
        radius: rng.choice([1, 1, 2]).unwrap_or(1),
        lower: rng.i64(-1..=1),
        rng,
    };
    Case::new(&format!("time{seed}.f90"), &writer.program()).expect("the header is well formed")
}

impl Writer {
    fn each(&mut self, mut item: impl FnMut(&mut Self, usize) -> String) -> String {
        Vec::from_iter((0..self.rank).map(|at| item(self, at))).join(", ")
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())]
    }

    fn program(mut self) -> String {
        let (ranks, cache) = (self.pick(&[1, 2, 3, 4, 6, 8]), self.pick(&[16, 200, 900]));
        let least = [0, 300, 26, 13][self.rank];
        let sizes = self.each(|own, at| format!("n{at} = {}", own.rng.i64(least..least + 9)));
        let spread = self.rng.usize(1..1 << self.rank);
        let formats = self.each(|_, at| if spread >> at & 1 == 1 { "BLOCK" } else { "*" }.into());
        let bounds = self.each(|own, at| format!("{}:n{at}", own.lower));
        let mut text =
            format!("! ranks: {ranks}; options: --cache={cache}\nimplicit integer (a-z)\n");
        let steps = self.rng.i64(4..20);
        let is_allocated = self.rng.bool();
        let shape = if is_allocated {
            self.each(|_, _| ":".into())
        } else {
            bounds.clone()
        };
        _ = match is_allocated {
            true => writeln!(
                text,
                "integer :: {sizes}, steps = {steps}\nallocatable u, v, w, c"
            ),
            false => writeln!(text, "parameter ({sizes}, steps = {steps})"),
        };
        _ = writeln!(
            text,
            "integer, dimension({shape}) :: u, v, w, c\n!HPF$ DISTRIBUTE ({formats}) :: u, v, w, c"
        );
        if is_allocated {
            _ = writeln!(
                text,
                "allocate (u({bounds}), v({bounds}), w({bounds}), c({bounds}))"
            );
        }
        let (at, ranges) = (
            INDICES[..self.rank].join(", "),
            self.each(|own, at| format!("{} = {}:n{at}", INDICES[at], own.lower)),
        );
        let place = INDICES[..self.rank].join(" + 37 * ");
        for (factor, array) in (3..).zip(["u", "v", "w", "c"]) {
            _ = writeln!(
                text,
                "forall ({ranges}) {array}({at}) = modulo({factor} * ({place}) + i * i, 1009)"
            );
        }
        _ = writeln!(
            text,
            "clock = 5\ndo t = 2, steps + 1, {}",
            self.pick(&[1, 1, 1, 2])
        );
        for _ in 0..self.rng.usize(1..4) {
            text += &self.statement();
        }
        let interludes = [
            "",
            "",
            "if (mod(t, 5) == 0) print *, t, clock, sum(u)\n",
            "if (t == 7) then\nprint *, maxval(w)\nc = c + 1\nv = v + 2\nend if\n",
        ];
        _ = writeln!(text, "{}end do\nprint *, t, clock", self.pick(&interludes));
        // An array that nothing reads afterwards may lose its values.
        for array in &ARRAYS[..self.pick(&[1, 3])] {
            _ = writeln!(text, "print '(20i5)', {array}");
        }
        text + "end\n"
    }

    fn statement(&mut self) -> String {
        let to = self.pick(&ARRAYS);
        let from = self.pick(&Vec::from_iter(ARRAYS.into_iter().filter(|&own| own != to)));
        let inner = self.section(false);
        match self.rng.u32(0..12) {
            0 | 1 => self.sweep("u", "v", "0") + &format!("u({inner}) = v({inner})\n"),
            2 => self.sweep("u", "v", "0") + &self.sweep("v", "u", "0"),
            3 => self.sweep("u", "v", "w(@)") + "w = u\nu = v\n",
            4 => self.sweep(from, to, &format!("{to}(@) + c(@)")),
            5 => self.sweep(from, to, "clock") + &self.sweep(to, from, &format!("{from}(@)")),
            6 => format!(
                "{to}({inner}) = mod({to}({}) + 3 * {to}({}) + t, 1009)\n",
                self.section(true),
                self.section(true)
            ),
            7 => self.boundary(to),
            8 => {
                let at = self.each(|own, _| own.rng.i64(2..12).to_string());
                format!("if (t < 9) {to}({at}) = mod({to}({at}) + t * t, 1009)\n")
            }
            9 => "clock = mod(3 * clock + t, 101)\n".into(),
            10 => self.sweep(to, to, "c(@)"),
            _ => self.red_black(to),
        }
    }

    /// The interior, or a shift of it.
    fn section(&mut self, is_shifted: bool) -> String {
        self.each(|own, at| {
            let shift = own.rng.i64(-own.radius..=own.radius) * i64::from(is_shifted);
            format!(
                "{}:n{at} - {}",
                own.lower + own.radius + shift,
                own.radius - shift
            )
        })
    }

    /// `@` in `term` stands for the indices.
    fn sweep(&mut self, from: &str, to: &str, term: &str) -> String {
        let (at, is_star) = (INDICES[..self.rank].join(", "), self.rng.bool());
        let mut sum = term.replace('@', &at);
        for factor in 1..self.rng.i64(3..7) {
            let along = self.rng.usize(..self.rank);
            let offset = |own: &mut Self, at: usize| {
                own.rng.i64(-own.radius..=own.radius) * i64::from(!is_star || at == along)
            };
            let subscripts =
                self.each(|own, at| format!("{} + ({})", INDICES[at], offset(own, at)));
            _ = write!(sum, " &\n+ {factor} * {from}({subscripts})");
        }
        self.nest("", &format!("{to}({at}) = mod({sum}, 1009)\n"))
    }

    /// `parity` moves the first index of the innermost loop, whose step is then 2.
    fn nest(&self, parity: &str, body: &str) -> String {
        let (first, radius) = (self.lower + self.radius, self.radius);
        INDICES[..self.rank]
            .iter()
            .enumerate()
            .fold(body.to_owned(), |body, (at, index)| {
                let (start, step) = if at == 0 && !parity.is_empty() {
                    (parity, 2)
                } else {
                    ("", 1)
                };
                format!("do {index} = {first}{start}, n{at} - {radius}, {step}\n{body}end do\n")
            })
    }

    fn red_black(&mut self, array: &str) -> String {
        let at = INDICES[..self.rank].join(", ");
        let mut sum = format!("c({at})");
        for (along, sign) in (0..self.rank).flat_map(|along| [(along, "+"), (along, "-")]) {
            let subscripts = self.each(|_, at| {
                INDICES[at].to_owned()
                    + &if at == along {
                        format!("{sign} 1")
                    } else {
                        String::new()
                    }
            });
            _ = write!(sum, " &\n+ {array}({subscripts})");
        }
        let parity = format!(
            " + modulo({}, 2)",
            [&["colour"], &INDICES[1..self.rank]].concat().join(" + ")
        );
        let nest = self.nest(&parity, &format!("{array}({at}) = mod({sum}, 1009)\n"));
        format!("do colour = 0, 1\n!HPF$ INDEPENDENT\n{nest}end do\n")
    }

    /// A face takes the values beside it.
    fn boundary(&mut self, array: &str) -> String {
        let (along, is_low) = (self.rng.usize(..self.rank), self.rng.bool());
        let [face, beside] = [0, 1].map(|depth| {
            self.each(|own, at| match (at == along, is_low) {
                (false, _) => ":".into(),
                (true, true) => (own.lower + depth).to_string(),
                (true, false) => format!("n{at} - {depth}"),
            })
        });
        format!("{array}({face}) = {array}({beside})\n")
    }
}
