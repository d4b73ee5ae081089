//! Products of matrices, and exact sums.

use super::items;
use crate::exact::Sum;

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_multiply(
    bytes: i64,
    extents: *const i64,
    matrices: *const i64,
) {
    // SAFETY: there are three extents, and three words for each of three matrices.
    let (extents, matrices) = unsafe { (items(extents, 3), items(matrices, 9)) };
    let [m, k, n] = [0, 1, 2].map(|at| extents[at] as usize);
    let [c, a, b] = [0, 3, 6].map(|at| {
        let stride = |next: usize| ((matrices[at + next] - matrices[at]) / bytes) as isize;
        (
            std::ptr::with_exposed_provenance_mut::<u8>(matrices[at] as usize),
            stride(1),
            stride(2),
        )
    });
    macro_rules! multiply {
        ($kernel:ident) => {
            matrixmultiply::$kernel(
                m,
                k,
                n,
                1.0,
                a.0.cast(),
                a.1,
                a.2,
                b.0.cast(),
                b.1,
                b.2,
                1.0,
                c.0.cast(),
                c.1,
                c.2,
            )
        };
    }
    // SAFETY: the matrices have those extents and strides, and the product overlaps neither factor.
    unsafe {
        match bytes {
            4 => multiply!(sgemm),
            _ => multiply!(dgemm),
        }
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_sum_clear(sum: *mut i64) {
    // SAFETY: a sum has room for its words.
    unsafe { sum.cast::<Sum>().write(Sum::ZERO) }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_sum_add(sum: *mut i64, terms: *mut u8, count: i64) {
    // SAFETY: the sum has been cleared, and there are so many terms.
    unsafe {
        (*sum.cast::<Sum>()).add_all(std::slice::from_raw_parts_mut(terms.cast(), count as usize))
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_sum_round(sum: *const i64, value: *mut u8) {
    // SAFETY: the sum has been cleared, and the value is a double.
    unsafe { value.cast::<f64>().write((*sum.cast::<Sum>()).rounded()) }
}
