//! Phases, exchanges, collectives and streams: the calls that every rank makes.

use crate::abi::{self, contribution::MET_NAN};
use std::time::Instant;

use ccopt_mapping::Rank;
use ccopt_network::collective::Algorithm;

use super::loans::is_alone;
use super::{Place, call, items, items_mut, scd};
use crate::array::Array;
use crate::fault::{Result, fault};
use crate::operator::Operator;
use crate::plan::Bound;
use crate::runtime::Runtime;
use crate::stream::Stream;
use crate::transport::Order;

pub(super) fn at_site<T>(site: i64, body: impl FnOnce(&mut Runtime, usize) -> Result<T>) -> T {
    call(Place::Site(site), |runtime| {
        if site as usize >= runtime.program.sites.len() {
            fault!("the program description has no site {site}");
        }
        let start = runtime.program.profile.then(Instant::now);
        let result = body(runtime, site as usize);
        if let Some(start) = start {
            runtime.seconds[site as usize] += start.elapsed().as_secs_f64();
        }
        result
    })
}

fn algorithm(number: i64) -> Result<Algorithm> {
    match number {
        abi::algorithm::FLAT => Ok(Algorithm::Flat),
        abi::algorithm::TREE => Ok(Algorithm::Tree),
        abi::algorithm::BUTTERFLY => Ok(Algorithm::Butterfly),
        abi::algorithm::RING => Ok(Algorithm::Ring),
        abi::algorithm::HALVING => Ok(Algorithm::Halving),
        abi::algorithm::TORUS => Ok(Algorithm::Torus),
        _ => fault!("the collective algorithm {number} is unknown"),
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_setup(phase: i64, count: i64, scds: *const *const i64) {
    if is_alone() {
        return;
    }
    // SAFETY: there are `count` SCDs.
    let scds = unsafe { items(scds, count).iter().map(|&words| scd(words)) };
    call(Place::Phase(phase), |runtime| {
        if phase as usize >= runtime.program.phases.len() {
            fault!("the program description has no phase {phase}");
        }
        runtime.setup(phase as usize, scds)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_flush() {
    call(Place::Unknown, |runtime| {
        runtime.transport.flush();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_compute(femtoseconds: i64, trips: i64) {
    call(Place::Unknown, |runtime| {
        (runtime.transport).compute(femtoseconds as f64 * trips.max(0) as f64 / 1000.0);
        Ok(())
    })
}

/// The plan of `count` SCDs, with two arrays for each.
unsafe fn bind(
    runtime: &mut Runtime,
    count: i64,
    scds: *const *const i64,
    arrays: *const *mut Array,
) -> Result<Bound> {
    // SAFETY: the caller of the ABI keeps the arrays until the exchange has ended.
    unsafe {
        let scds = items(scds, count).iter().map(|&words| scd(words));
        runtime.bind(scds, items(arrays, 2 * count), None)
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_exchange(
    site: i64,
    count: i64,
    scds: *const *const i64,
    arrays: *const *mut Array,
) {
    at_site(site, |runtime, site| {
        // SAFETY: the conditions are the caller's.
        let bound = unsafe { bind(runtime, count, scds, arrays)? };
        runtime.exchange(site, bound)
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_prefetch(
    site: i64,
    block_bytes: i64,
    count: i64,
    scds: *const *const i64,
    arrays: *const *mut Array,
) {
    at_site(site, |runtime, site| {
        // SAFETY: the conditions are the caller's.
        let bound = unsafe {
            let scds = items(scds, count).iter().map(|&words| scd(words));
            runtime.bind(scds, items(arrays, 2 * count), Some(block_bytes as usize))?
        };
        runtime.prefetch(site, bound)
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_begin(
    site: i64,
    order: i64,
    count: i64,
    scds: *const *const i64,
    arrays: *const *mut Array,
) {
    at_site(site, |runtime, site| {
        let order = match order {
            abi::order::EARLY => Order::Early,
            abi::order::RELAY => Order::Relay,
            _ => fault!("the order is unknown"),
        };
        // SAFETY: the conditions are the caller's.
        let bound = unsafe { bind(runtime, count, scds, arrays)? };
        runtime.begin(site, order, bound)
    })
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn ccopt_complete() {
    if let Some(site) = call(Place::Unknown, |runtime| Ok(runtime.pending_site())) {
        at_site(site as i64, |runtime, _| runtime.complete());
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_broadcast_sections(
    site: i64,
    how: i64,
    count: i64,
    scds: *const *const i64,
    arrays: *const *mut Array,
) {
    at_site(site, |runtime, site| {
        // SAFETY: the conditions are the caller's.
        let bound = unsafe { bind(runtime, count, scds, arrays)? };
        runtime.broadcast(site, algorithm(how)?, bound)
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_reduce_begin(
    values: *mut u8,
    count: i64,
    category: i64,
    kind: i64,
    op: i64,
) {
    call(Place::Unknown, |runtime| {
        let operator = Operator::new(category, kind, op)?;
        if runtime.rank != 0 {
            // SAFETY: there are `count` values.
            operator.set_identity(unsafe { items_mut(values, count * operator.bytes as i64) });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_reduce(
    site: i64,
    how: i64,
    values: *mut u8,
    count: i64,
    category: i64,
    kind: i64,
    op: i64,
    contributes: i64,
) {
    if is_alone() {
        return;
    }
    at_site(site, |runtime, site| {
        let operator = Operator::new(category, kind, op)?;
        // SAFETY: there are `count` values.
        let values = unsafe { items_mut(values, count * operator.bytes as i64) };
        if contributes == 0 {
            operator.abstain(values);
        }
        let (transport, mut how) = (&mut *runtime.transport, algorithm(how)?);
        // A program for any number of ranks learns only now whether its vector is long.
        let rounds = matches!(category, abi::category::REAL | abi::category::COMPLEX);
        if how == Algorithm::Ring
            && rounds
            && !Algorithm::rings_reals(runtime.program.ranks, values.len() as u64)
        {
            how = Algorithm::Butterfly;
        }
        let (is_search, mut stretch) = (operator.keeps_nan() && count == 1, [0; 17]);
        if is_search {
            stretch[..values.len()].copy_from_slice(values);
            if contributes == MET_NAN {
                stretch[values.len()] = 1;
                operator.poison(values);
            }
        }
        let combine = |left: &mut [u8], right: &[u8]| operator.combine(left, right);
        (runtime.collectives).all_reduce(transport, site, how, values, operator.bytes, &combine)?;
        if is_search && operator.is_nan(values) {
            let combine = |left: &mut [u8], right: &[u8]| operator.combine_stretches(left, right);
            (runtime.collectives).all_reduce(
                transport,
                site,
                how,
                &mut stretch[..=values.len()],
                values.len() + 1,
                &combine,
            )?;
            values.copy_from_slice(&stretch[..values.len()]);
        }
        operator.conclude(values);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_select(
    site: i64,
    how: i64,
    key: *mut i64,
    key_words: i64,
    data: *mut u8,
    bytes: i64,
) {
    // SAFETY: the key and the data are that long, and apart.
    let (key, data) = unsafe { (items_mut(key.cast(), 8 * key_words), items_mut(data, bytes)) };
    fn words(key: &[u8]) -> impl Iterator<Item = i64> {
        key.as_chunks().0.iter().copied().map(i64::from_ne_bytes)
    }
    let (mut both, split) = ([&*key, &*data].concat(), key.len());
    let combine = |left: &mut [u8], right: &[u8]| {
        if words(&right[..split]).gt(words(&left[..split])) {
            left.copy_from_slice(right);
        }
    };
    at_site(site, |runtime, site| {
        let transport = &mut *runtime.transport;
        let whole = both.len();
        (runtime.collectives).all_reduce(
            transport,
            site,
            algorithm(how)?,
            &mut both,
            whole,
            &combine,
        )
    });
    key.copy_from_slice(&both[..split]);
    data.copy_from_slice(&both[split..]);
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_broadcast(site: i64, how: i64, data: *mut u8, bytes: i64) {
    if is_alone() {
        return;
    }
    // SAFETY: the data is that long.
    let data = unsafe { items_mut(data, bytes) };
    at_site(site, |runtime, site| {
        (runtime.collectives).broadcast(&mut *runtime.transport, site, algorithm(how)?, 0, data)
    })
}

/// Copies an element to `out` on its owners. Gives the first of them, and `out`.
unsafe fn read_element<'a>(
    rank: Rank,
    array: &Array,
    indices: *const i64,
    out: *mut u8,
) -> Result<(Rank, &'a mut [u8])> {
    let shape = &array.shape;
    // SAFETY: there is an index for each dimension, and `out` has room for an element.
    unsafe {
        let indices = items(indices, shape.mapping.rank() as i64);
        let owner = shape.first_owner(indices)?;
        if shape.mapping.owns(rank, indices) {
            out.copy_from(array.element(indices), shape.element_bytes);
        }
        Ok((owner, items_mut(out, shape.element_bytes as i64)))
    }
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_broadcast_element(
    site: i64,
    how: i64,
    array: &Array,
    indices: *const i64,
    out: *mut u8,
) {
    at_site(site, |runtime, site| {
        // SAFETY: the conditions are the caller's.
        let (owner, out) = unsafe { read_element(runtime.rank, array, indices, out)? };
        if array.shape.mapping.copies() == runtime.program.ranks {
            return Ok(());
        }
        (runtime.collectives).broadcast(&mut *runtime.transport, site, algorithm(how)?, owner, out)
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_collect_element(
    site: i64,
    array: &Array,
    indices: *const i64,
    out: *mut u8,
) {
    at_site(site, |runtime, site| {
        // SAFETY: the conditions are the caller's.
        let (owner, out) = unsafe { read_element(runtime.rank, array, indices, out)? };
        (runtime.collectives).collect(&mut *runtime.transport, site, owner, out)?;
        if runtime.rank != 0 {
            out.fill(0);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_stream_open(
    site: i64,
    words: *const i64,
    array: *mut Array,
) -> Box<Stream> {
    // SAFETY: the words are an SCD.
    let words = unsafe { scd(words) };
    Box::new(at_site(site, |_, site| Stream::open(site, words, array)))
}

#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn ccopt_stream_next(stream: *mut Stream, chunk: *mut *mut u8) -> i64 {
    // SAFETY: the stream is open, its array is live, and `chunk` has room for an address.
    unsafe {
        let site = (*stream).site as i64;
        let Some((elements, address)) = at_site(site, |runtime, _| (*stream).advance(runtime))
        else {
            drop(Box::from_raw(stream));
            return 0;
        };
        chunk.write(address);
        elements
    }
}
