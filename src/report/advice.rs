//! How to mend what a remark complains of.

/// The kinds of remark that cost time, and whose message does not end with its own cure.
const COSTLY: [&str; 4] = ["fallback", "serial", "widened", "buffered"];

const INDEPENDENT: &str = "If no iteration needs another's result, mark the loop INDEPENDENT. Otherwise distribute a \
     dimension along which the iterations do not depend on each other.";
const PURE: &str = "Give ccopt the procedure's source and make it PURE, with scalars or local sections as \
     arguments; or move the call out of the loop.";
const LINEAR: &str = "Make the subscript one loop index times a constant plus a constant, or leave that dimension \
     undistributed with *.";
const DIRECT: &str = "Refer to the array by its own name, and map it in the procedure of the loop.";

/// A phrase of a message, and what to do about it. The first that matches counts.
const ADVICE: [(&str, &str); 20] = [
    (
        "--reproducible",
        "Only a long sum into a scalar is exact in any order. Write one such sum for each result, or drop the option.",
    ),
    (
        "flattened or reshaped",
        "Declare a separate array with one dimension for each index, and give it that shape in every procedure.",
    ),
    (
        "gains anything",
        "Give its arrays DISTRIBUTE directives, and follow the remarks that they get.",
    ),
    (
        "gets a whole copy",
        "Write the operation as a loop or an array assignment, or give ccopt the source of the \
         procedure. EXTRINSIC(HPF_LOCAL) passes each rank only its own part.",
    ),
    (
        "use the value of",
        "Set the variable before it is used in each iteration and list it in NEW, or list it in \
         REDUCTION if it accumulates.",
    ),
    ("use an element of", INDEPENDENT),
    (
        "recurrence",
        "Distribute a dimension along which the iterations do not depend on each other.",
    ),
    (
        "input or output",
        "Move the input or output out of the loop, and transfer whole sections.",
    ),
    (
        "may stop",
        "Count the failures in a REDUCTION variable, and stop after the loop.",
    ),
    (
        "rank 0 alone",
        "Move the call out of the loop. Random numbers can be drawn for a whole array before it.",
    ),
    ("calls a procedure", PURE),
    (
        "different ranks",
        "Split the loop so that each part assigns arrays that are aligned, or choose one with ON HOME.",
    ),
    (
        "is not known when it starts",
        "Write it as a counted DO loop, with no EXIT or GOTO that leaves it.",
    ),
    (
        "among jumps",
        "Replace the GOTOs around the inner loop by IF blocks.",
    ),
    ("only at run time", DIRECT),
    ("subscript", LINEAR),
    ("mapping of", DIRECT),
    ("another name", DIRECT),
    (
        "whole",
        "Move the whole-array operation out of the loop, or give it only a section that one rank holds.",
    ),
    (
        "would need all",
        "Align the arrays, so that an iteration reads what lies near the element that it sets.",
    ),
];

pub(super) fn on(kind: &str, message: &str) -> Option<&'static str> {
    // A name in the message is the user's, and may be any word.
    let words: String = message
        .split(" '")
        .flat_map(|part| part.rsplit('\'').next())
        .collect();
    let found = ADVICE.iter().find(|(phrase, _)| words.contains(phrase));
    COSTLY
        .contains(&kind)
        .then(|| found.map_or(INDEPENDENT, |advice| advice.1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_does_not_choose_the_advice() {
        let message = "a subscript of 'recurrence' depends on data in a distributed dimension";
        assert_eq!(on("fallback", message), Some(LINEAR));
        assert_eq!(on("optimised", message), None);
    }
}
