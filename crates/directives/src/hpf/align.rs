//! Matches the dimensions of an alignee to the subscripts of its target.

use super::expression::Value;
use super::lower::Arguments;
use super::syntax::{Alignment, Entity, Name, Subscript};
use crate::error::Fault;
use crate::{AlignSource, AlignSubscript};

type Lists = (Option<Vec<AlignSource>>, Option<Vec<AlignSubscript>>);

fn dummy(source: &Subscript) -> Option<&Name> {
    match &source.value {
        Value::Expr(expr) => expr
            .as_call()
            .filter(|call| call.1.is_empty())
            .map(|call| call.0),
        _ => None,
    }
}

/// The lists of the marker for one alignee. `siblings` are all the alignees of the directive: the
/// alignee is replicated where the target has a dummy that only they have.
pub fn lists(
    written: Option<&[Subscript]>,
    alignment: &Alignment,
    siblings: &[Entity],
    arguments: &mut Arguments<'_>,
) -> Result<Lists, Fault> {
    let mut sources = written.map(sources).transpose()?;
    let Some(targets) = &alignment.target.list else {
        return Ok((sources, None));
    };
    if let Some(sources) = &sources {
        let colons = sources
            .iter()
            .filter(|&&source| source == AlignSource::Colon)
            .count();
        let triplets = targets
            .iter()
            .filter(|t| matches!(t.value, Value::Triplet(_)))
            .count();
        if colons != triplets {
            let message = format!(
                "each `:` of the alignee needs one triplet in the target, \
                 but the alignee has {colons} and the target has {triplets}"
            );
            return Err(Fault::new(alignment.target.name.place, message));
        }
    }
    let colons: Vec<usize> = match &sources {
        Some(sources) => (0..sources.len())
            .filter(|&d| sources[d] == AlignSource::Colon)
            .collect(),
        None => (0..targets.len()).collect(),
    };
    let mut colons = colons.into_iter();
    let written = written.unwrap_or_default();
    let all = written.iter().chain(
        siblings
            .iter()
            .flat_map(|entity| entity.list.iter().flatten()),
    );
    let dummies: Vec<&str> = all
        .filter_map(dummy)
        .map(|name| name.text.as_str())
        .collect();
    let mut subscripts = Vec::new();
    for target in targets {
        let used = dummy_in(target, &dummies)?;
        subscripts.push(match (&target.value, used) {
            (Value::Star, _) => AlignSubscript::Replicated,
            (Value::Triplet(parts), _) => {
                let [lower, upper, stride] = parts.each_ref().map(|part| arguments.optional(part));
                let dimension = colons.next().expect("the colons have been counted");
                AlignSubscript::Triplet {
                    dimension,
                    lower: lower?,
                    upper: upper?,
                    stride: stride?,
                }
            }
            (Value::Expr(expr), None) => AlignSubscript::Constant(arguments.value(expr, None)?),
            (Value::Expr(expr), Some(name)) => {
                let is_it = |source| dummy(source).is_some_and(|d| d.text == name.text);
                match written.iter().position(is_it).zip(sources.as_mut()) {
                    None => AlignSubscript::Replicated,
                    Some((dimension, sources)) => {
                        if sources[dimension] == AlignSource::Dummy {
                            let message =
                                format!("the align dummy `{}` is in two subscripts", name.text);
                            return Err(Fault::new(name.place, message));
                        }
                        sources[dimension] = AlignSource::Dummy;
                        let at_zero = arguments.value(expr, Some((&name.text, "0")))?;
                        let at_one = arguments.value(expr, Some((&name.text, "1")))?;
                        AlignSubscript::Affine {
                            dimension,
                            at_zero,
                            at_one,
                        }
                    }
                }
            }
        });
    }
    Ok((sources, Some(subscripts)))
}

/// A dummy counts as collapsed until a subscript uses it.
fn sources(written: &[Subscript]) -> Result<Vec<AlignSource>, Fault> {
    let convert = |(d, source): (usize, &Subscript)| match (&source.value, dummy(source)) {
        (Value::Star, _) => Ok(AlignSource::Collapsed),
        (Value::Triplet([None, None, None]), _) => Ok(AlignSource::Colon),
        (_, Some(name))
            if written[..d]
                .iter()
                .filter_map(dummy)
                .any(|n| n.text == name.text) =>
        {
            Err(Fault::new(
                name.place,
                format!("the align dummy `{}` appears twice", name.text),
            ))
        }
        (_, Some(_)) => Ok(AlignSource::Collapsed),
        (_, None) => Err(Fault::new(
            source.place,
            "a dimension of an alignee must be a name, `:` or `*`",
        )),
    };
    written.iter().enumerate().map(convert).collect()
}

/// The one dummy that `target` uses, if it uses any.
fn dummy_in<'a>(target: &'a Subscript, dummies: &[&str]) -> Result<Option<&'a Name>, Fault> {
    let mut used = target
        .variables()
        .into_iter()
        .filter(|n| dummies.contains(&n.text.as_str()));
    let Some(first) = used.next() else {
        return Ok(None);
    };
    let (text, name) = (target.fortran(None), &first.text);
    let message = match (&target.value, used.find(|other| other.text != *name)) {
        (Value::Expr(expr), None) if expr.is_linear_in(name) => return Ok(Some(first)),
        (Value::Expr(_), None) => format!("the subscript `{text}` is not of the form a*{name}+b"),
        (Value::Expr(_), Some(other)) => {
            format!(
                "the subscript `{text}` has two align dummies, `{name}` and `{}`",
                other.text
            )
        }
        _ => format!("the triplet `{text}` cannot use the align dummy `{name}`"),
    };
    Err(Fault::new(target.place, message))
}
