//! The sizes of HLO shapes, and the operations and the memory traffic of an instruction.

use super::text::{Computation, Fault, Instruction, Module, inside, items, numbers};

/// These only name values, or do their work elsewhere.
const FREE: [&str; 10] = [
    "parameter",
    "constant",
    "tuple",
    "get-tuple-element",
    "bitcast",
    "after-all",
    "opt-barrier",
    "partition-id",
    "replica-id",
    "add-dependency",
];
/// These move elements, and compute none.
const MOVING: [&str; 12] = [
    "copy",
    "broadcast",
    "reshape",
    "transpose",
    "slice",
    "dynamic-slice",
    "dynamic-update-slice",
    "concatenate",
    "pad",
    "gather",
    "iota",
    "reverse",
];

/// The arrays of a shape, each with the bits of an element and its extents.
fn arrays(shape: &str) -> Option<Vec<(u64, Vec<u64>)>> {
    let pieces = Vec::from_iter(shape.split(']'));
    let array = |piece: &&str| {
        let (kind, extents) = piece.rsplit_once('[')?;
        let kind = kind
            .rsplit(|own: char| !own.is_ascii_alphanumeric())
            .next()?;
        let digits = kind
            .trim_start_matches(char::is_alphabetic)
            .split(char::is_alphabetic)
            .next()?;
        let bits = match kind {
            "pred" => 8,
            "token" | "opaque" => 0,
            _ => digits.parse().ok()?,
        };
        Some((bits, numbers(&extents.replace("<=", ""))?))
    };
    pieces[..pieces.len() - 1].iter().map(array).collect()
}

fn product(extents: &[u64]) -> f64 {
    extents.iter().map(|&own| own as f64).product()
}

impl Instruction<'_> {
    fn arrays(&self) -> Result<Vec<(u64, Vec<u64>)>, Fault> {
        arrays(self.shape).ok_or_else(|| {
            (
                self.line,
                "its shape has an unknown type, or an extent without a bound".into(),
            )
        })
    }

    pub(super) fn bytes(&self) -> Result<f64, Fault> {
        Ok(self
            .arrays()?
            .iter()
            .map(|(bits, extents)| (product(extents) * *bits as f64 / 8.0).ceil())
            .sum())
    }

    /// Those of its first array.
    fn extents(&self) -> Result<Vec<u64>, Fault> {
        Ok(self
            .arrays()?
            .into_iter()
            .next()
            .map(|own| own.1)
            .unwrap_or_default())
    }
}

impl Computation<'_> {
    pub(super) fn operand_bytes(&self, own: &Instruction) -> Result<f64, Fault> {
        (0..own.operands.len())
            .map(|at| self.operand(own, at)?.bytes())
            .sum()
    }

    /// The bytes that an instruction reads and writes. A fusion keeps what is between in registers.
    pub(super) fn traffic(&self, own: &Instruction) -> Result<f64, Fault> {
        Ok(match own.opcode {
            opcode if FREE.contains(&opcode) => 0.0,
            "slice" | "dynamic-slice" | "gather" => 2.0 * own.bytes()?,
            "dynamic-update-slice" => 2.0 * self.operand(own, 1)?.bytes()?,
            _ => own.bytes()? + self.operand_bytes(own)?,
        })
    }
}

impl Module<'_> {
    /// A multiplication and an addition count one each, as does any other operation on an element.
    pub(super) fn flops(
        &self,
        within: &Computation,
        own: &Instruction,
        depth: usize,
    ) -> Result<f64, Fault> {
        let contracted = |dimensions: Vec<u64>| -> Result<f64, Fault> {
            let extents = within.operand(own, 0)?.extents()?;
            let length: f64 = dimensions
                .iter()
                .filter_map(|&at| extents.get(at as usize))
                .map(|&own| own as f64)
                .product();
            Ok(2.0 * product(&own.extents()?) * length)
        };
        match own.opcode {
            opcode if FREE.contains(&opcode) || MOVING.contains(&opcode) => Ok(0.0),
            "fusion" => {
                let fused = self.called(own, own.get("calls"))?.1;
                super::admit_depth(own, depth)?;
                fused
                    .instructions
                    .iter()
                    .map(|inner| self.flops(fused, inner, depth + 1))
                    .sum()
            }
            "dot" => contracted(
                own.get("lhs_contracting_dims")
                    .and_then(|own| numbers(inside(own, '{', '}')?))
                    .unwrap_or_default(),
            ),
            "custom-call"
                if let Some(dimensions) = own.configured("lhs_contracting_dimensions") =>
            {
                contracted(dimensions)
            }
            "convolution" | "custom-call" if let Some(labels) = own.get("dim_labels") => {
                // Each element of the result takes the whole kernel of its output feature.
                let kernel = labels
                    .split(['_', '-'])
                    .nth(1)
                    .unwrap_or_default()
                    .chars()
                    .zip(within.operand(own, 1)?.extents()?);
                Ok(2.0
                    * product(&own.extents()?)
                    * kernel
                        .filter(|own| own.0 != 'o')
                        .map(|own| own.1 as f64)
                        .product::<f64>())
            }
            "reduce" | "reduce-window" => Ok(product(&within.operand(own, 0)?.extents()?)),
            _ => Ok(product(&own.extents()?)),
        }
    }
}

/// The names in `{%a, %b}`.
pub(super) fn names(list: &str) -> Vec<&str> {
    items(inside(list, '{', '}').unwrap_or(list)).collect()
}
