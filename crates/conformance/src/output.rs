//! Compares what two runs printed.

/// Describes the first difference, if there is one. Unless `tolerance` is 0, reals may differ by
/// that share, and the blanks between words do not count.
pub fn difference(expected: &str, actual: &str, tolerance: f64) -> Option<String> {
    let rounded = tolerance > 0.0;
    let (mut expected, mut actual) = (expected.lines(), actual.lines());
    let mut number = 0;
    loop {
        number += 1;
        let (want, got) = match (expected.next(), actual.next()) {
            (None, None) => return None,
            (Some(want), None) => return Some(format!("line {number} is missing: {want:.60}")),
            (None, Some(got)) => return Some(format!("line {number} is extra: {got:.60}")),
            (Some(want), Some(got)) => (without_negative_zero(want), without_negative_zero(got)),
        };
        if want == got {
            continue;
        }
        let (wants, gots) = (words(&want), words(&got));
        let same = |i: &usize| match (wants.get(*i), gots.get(*i)) {
            (Some(a), Some(b)) => a == b || rounded && close(a, b, tolerance),
            _ => false,
        };
        match (0..wants.len().max(gots.len())).find(|i| !same(i)) {
            Some(i) => {
                let [label, want, got] = [wants.first(), wants.get(i), gots.get(i)]
                    .map(|word| word.copied().unwrap_or("nothing"));
                return Some(format!(
                    "line {number} ({label:.20} …), word {}: expected {want:.40}, got {got:.40}",
                    i + 1
                ));
            }
            None if rounded => {}
            None => return Some(format!("line {number} differs in its blanks")),
        }
    }
}

/// The sign of a zero depends on the order of a reduction, which Fortran leaves open.
fn without_negative_zero(line: &str) -> String {
    let words = line.split(' ');
    let words: Vec<_> = words
        .map(|word| if word == "-0.0" { " 0.0" } else { word })
        .collect();
    words.join(" ")
}

/// The parts of a complex number are words too.
fn words(line: &str) -> Vec<&str> {
    let words = line.split_inclusive(['(', ',', ')', '=']);
    let split = words.flat_map(|word| {
        let (text, mark) = word.split_at(word.trim_end_matches(['(', ',', ')', '=']).len());
        text.split_whitespace().chain([mark])
    });
    split.filter(|word| !word.is_empty()).collect()
}

fn close(a: &str, b: &str, tolerance: f64) -> bool {
    let value = |word: &str| word.replace('D', "E").parse::<f64>();
    match (a.contains('.'), value(a), value(b)) {
        (true, Ok(a), Ok(b)) => (a - b).abs() <= tolerance * a.abs().max(b.abs()),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::difference;

    #[test]
    fn exact_output_may_differ_only_in_the_sign_of_zero() {
        assert_eq!(difference("a   0.0 1.0\n", "a  -0.0 1.0\n", 0.0), None);
        for other in ["a 1.0000001\n", "a  1.0\n", "a\n", "", "a 1.0\nb\n"] {
            assert!(difference("a 1.0\n", other, 0.0).is_some(), "{other}");
        }
    }

    #[test]
    fn rounding_applies_to_reals_only() {
        assert_eq!(difference("1.0 7", " 1.0000001 7", 1e-6), None);
        assert_eq!(difference("z=(1.,.2D1)", "z=(1.,2.000001)", 1e-6), None);
        assert!(difference("(1.,2.)", "1. 2.", 1e-6).is_some());
        assert!(difference("1.0", "1.001", 1e-6).is_some());
        assert!(difference("100000000", "100000001", 1e-6).is_some());
    }
}
