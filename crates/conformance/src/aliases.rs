//! Random programs whose pointers change targets in each step, so that two names are now one array and now two.
//!
//! All values are small integers, and every element is printed.

use crate::Case;
use fastrand::Rng;

const FORMATS: [&str; 7] = [
    "(*, BLOCK)",
    "(*, BLOCK)",
    "(*, BLOCK)",
    "(*, BLOCK)",
    "(BLOCK, *)",
    "(BLOCK, BLOCK)",
    "(*, CYCLIC)",
];

/// In a statement, `X`, `Y`, `Z` and `U` stand for arrays, `F` and `G` for those or a function's result, `P` for a pointer and `T` for
/// a target. `S` and `R` are shifts.
const STATEMENTS: [&str; 27] = [
    "F = G",
    "F = mod(G + X * Y, 97)",
    "X = cshift(F, 0 S, 2)",
    "X = eoshift(F, 0 S, dim=1) + Y / 2",
    "X = Y(:, n:1:-1)",
    "X = transpose(Y)",
    "X(:, 2:n - 1) = mod(Y(:, 2 S:n - 1 S) + Z(:, 2 R:n - 1 R), 89)",
    "X(:, 1) = Y(:, n - 1); Z(n, :) = U(2, :)",
    "w = X; X = Y; Y = w",
    "w = cshift(X, 1, 2); Y = mod(Z + 1, 61); U = mod(w + Y, 67)",
    "forall (j=2:n - 1) X(:, j) = mod(Y(:, j S) + Z(:, j R), 83)",
    "where (cshift(Y, 1, 2) > 20) X = Z + 1",
    "where (Y > 20)\nX = Z / 2\nelsewhere\nU = X + 1\nend where",
    "do j = 2, n - 1; do i = 2, n - 1\nX(i, j) = mod(Y(i R, j S) + Z(i, j), 79)\nend do; end do",
    "do j = 2, n - 1; do i = 1, n\nX(i, j) = mod(Y(i, j) + Z(i, j), 79)\nend do; end do",
    "do j = 2, n - 1; do i = 1, n\nX(i, j) = Y(i, j) + 1\nU(i, j) = mod(Z(i, j S), 71)\nend do; end do",
    "do j = 2, n - 1; do i = 1, n\nX(i, 2) = mod(Y(i, 2) + w(i, j), 73)\nend do; end do",
    "do j = 2, n - 1\nk = sum(Y(:, j S))\nX(:, j) = mod(Z(:, j) + k, 59)\nend do",
    "do k = 1, 3\nX(:, 2:n - 1) = mod(Y(:, :n - 2) + Y(:, 3:), 53)\nZ(:, 2:n - 1) = X(:, 2:n - 1)\nend do",
    "do k = 1, 2\nw(:, 2:) = mod(w(:, 2:) + X(:, :n - 1), 47)\nY(3, 4 + k) = k\nend do",
    "X(2, n / 2) = Y(3, n) + 1",
    "call smooth(P, T)",
    "call relax(w, T)",
    "P => T",
    "P => pick(t + 1 S)",
    "associate (v => X(:, 2:))\nv = mod(Y(:, :n - 1) + 3, 43)\nend associate",
    "print *, sum(X * Y), Z(2, n), maxloc(U)",
];

const PROCEDURES: &str = "
function pick(k) result(r)
  integer, pointer :: r(:, :)
  r => A
  if (mod(k, 3) == 1) r => B
  if (mod(k, 3) == 2) r => C
end function
subroutine smooth(to, from)
  integer, pointer :: to(:, :)
  integer, target :: from(:, :)
  to(:, 2:n - 1) = mod(from(:, :n - 2) + 2 * from(:, 3:), 41)
end subroutine
subroutine relax(to, from)
  integer :: to(n, n), from(:, :)
  to(:, 2:) = mod(to(:, 2:) + from(:, :n - 1), 37)
end subroutine
";

fn one_of<'a>(rng: &mut Rng, all: &[&'a str]) -> &'a str {
    all[rng.usize(..all.len())]
}

fn filled(template: &str, words: &[(char, &str)]) -> String {
    let word = |letter: char| {
        words
            .iter()
            .find(|own| own.0 == letter)
            .map_or(letter.into(), |own| own.1.to_owned())
    };
    template.chars().map(word).collect::<Vec<String>>().concat()
}

fn statement(rng: &mut Rng, targets: [&str; 3]) -> String {
    let arrays = [&targets[..], &["p", "q", "p", "q", "w"]].concat();
    let values = [&arrays[..], &["pick(t)", "pick(t + 2)"]].concat();
    let choices: [(&str, &[&str]); 5] = [
        ("XYZU", &arrays),
        ("FG", &values),
        ("P", &["p", "q"]),
        ("T", &targets),
        ("SR", &["+ 1", "- 1", ""]),
    ];
    let letters = choices
        .iter()
        .flat_map(|&(letters, all)| letters.chars().map(move |letter| (letter, all)));
    let words = Vec::from_iter(letters.map(|(letter, all)| (letter, one_of(rng, all))));
    filled(one_of(rng, &STATEMENTS), &words) + "\n"
}

pub fn aliases(seed: u64) -> Case {
    let rng = &mut Rng::with_seed(seed);
    let (usual, are_alike) = (one_of(rng, &FORMATS), rng.u8(..10) < 6);
    let mut format = || {
        if are_alike {
            usual
        } else {
            one_of(rng, &FORMATS)
        }
    };
    let [first, second, third, fourth] = [(); 4].map(|()| format());
    let variables = |declaration: &str| {
        format!(
            "integer, {declaration} :: a, b, c\n!HPF$ DISTRIBUTE a{first}\n!HPF$ DISTRIBUTE b{second}\n!HPF$ DISTRIBUTE c{third}"
        )
    };
    let components = |attribute: &str| {
        format!(
            "type cell\ninteger, {attribute} :: u(:, :)\n!HPF$ DISTRIBUTE u{first}\nend type\ntype(cell), target :: g(2), h"
        )
    };
    let (plain, held) = (["a", "b", "c"], ["g(1)%u", "g(2)%u", "h%u"]);
    let (declarations, targets) = match rng.u8(..5) {
        0 => (variables("target, dimension(n, n)"), plain),
        1 => (variables("target, allocatable, dimension(:, :)"), plain),
        2 => (variables("pointer, dimension(:, :)"), plain),
        3 => (components("allocatable"), held),
        _ => (components("pointer"), held),
    };
    let procedures = filled(PROCEDURES, &Vec::from_iter("ABC".chars().zip(targets)));
    let mut text = format!(
        "! ranks: {}; fallback: allowed\nmodule fields\ninteger, parameter :: n = {}\n{declarations}\n\
         integer, pointer :: p(:, :), q(:, :)\ninteger :: w(n, n)\n!HPF$ DISTRIBUTE w{fourth}\ncontains{procedures}end module\n\
         use fields\ninteger :: t\n",
        rng.u8(2..=4),
        rng.u8(12..=13),
    );
    for array in targets.iter().filter(|_| !declarations.contains("(n, n)")) {
        text += &format!("allocate ({array}(n, n))\n");
    }
    for array in targets.iter().chain(&["w"]) {
        text += &format!(
            "forall (i=1:n, j=1:n) {array}(i, j) = mod({} * i + j * j, {})\n",
            rng.u8(2..9),
            rng.u8(11..40)
        );
    }
    text += &format!(
        "do t = 1, 4\np => pick(t)\nq => pick(t * t + {})\n",
        rng.u8(..3)
    );
    for _ in 0..rng.u8(3..10) {
        text += &statement(rng, targets);
    }
    text += &format!("end do\nprint *, {}, w\nend\n", targets.join(", "));
    Case::new(&format!("aliases{seed}.f90"), &text).expect("the header is well formed")
}
