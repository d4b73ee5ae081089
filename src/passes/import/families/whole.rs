//! Whether a descriptor describes all of an array, under that array's own bounds.

use super::place;
use crate::analysis::memory;
use crate::analysis::poly::Poly;
use crate::analysis::variable::is_in_interface;
use crate::ir::{Flag, Is, Op, Value, fir, hlfir, hpf};

/// A lower bound or an extent.
#[derive(Clone, PartialEq)]
enum Size {
    /// That result of `fir.box_dims`, for that dimension of a loaded descriptor.
    Loaded(Value, usize, usize),
    Given(Poly),
}

/// The lower bound and the extent of each dimension.
type Sizes = Vec<[Size; 2]>;

/// The pointer, the allocatable or the TARGET whose whole array a descriptor describes.
pub(in crate::passes::import) fn source(descriptor: Value) -> Option<hlfir::Declare> {
    let origin = origin(descriptor)?;
    let declare = match origin.cast::<fir::Load>() {
        Some(load) => place(load.memref())?,
        None => origin.cast().filter(|&op| is_target(op))?,
    };
    (sizes(descriptor)? == sizes(origin.result())?).then_some(declare)
}

/// The load or the declaration from which a descriptor is made, if no step picks a part.
fn origin(descriptor: Value) -> Option<Op> {
    let is_step = |op: &Op| {
        matches!(
            op.code(),
            fir::Convert | fir::Embox | fir::Rebox | fir::BoxAddr
        )
    };
    memory::steps(descriptor).find(|op| !is_step(op))
}

fn is_target(declare: hlfir::Declare) -> bool {
    let variable = declare.result();
    declare.has_flag(Flag::Target)
        && !declare.has(hpf::DUMMY)
        && (declare.has_flag(Flag::HostAssoc)
            || memory::root(variable) == variable && !is_in_interface(declare))
}

fn sizes(array: Value) -> Option<Sizes> {
    let op = array.def()?;
    match op.view() {
        Is::FirLoad(_) => {
            let dimension = |at| [0, 1].map(|result| Size::Loaded(array, at, result));
            Some((0..array.ty().rank()).map(dimension).collect())
        }
        Is::FirConvert(op) => sizes(op.value()),
        Is::FirRebox(op) if op.slice().is_some() => None,
        Is::FirEmbox(op) if op.slice().is_some() => None,
        _ => {
            let described = op.cast::<fir::Described>()?;
            let shape = described.shape().and_then(Value::def);
            let given = Vec::from_iter(shape.into_iter().flat_map(Op::operands).map(size));
            let one = || std::iter::repeat(Size::Given(1.into()));
            let extents = || {
                Some(
                    sizes(described.source())?
                        .into_iter()
                        .map(|[_, extent]| extent),
                )
            };
            Some(match shape.map(Op::code) {
                Some(fir::ShapeShift) => given.as_chunks().0.to_vec(),
                Some(fir::Shape) => one().zip(given).map(Into::into).collect(),
                Some(_) => given.into_iter().zip(extents()?).map(Into::into).collect(),
                None => one().zip(extents()?).map(Into::into).collect(),
            })
        }
    }
}

fn size(value: Value) -> Size {
    let asked = || {
        let op = value.def_as::<fir::BoxDims>()?;
        let result = op.results().iter().position(|&own| own == value)?;
        let all = sizes(op.val())?;
        all.get(op.dim().constant()? as usize)?.get(result).cloned()
    };
    asked().unwrap_or_else(|| Size::Given(Poly::of(value).unclamped()))
}
