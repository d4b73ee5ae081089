//! One rank's part in an exchange, reduced to copies between walks.
//!
//! A plan depends on the shapes of its arrays and not on their addresses. What is
//! fetched lands as it arrives. What is stored waits in a staging area until
//! everything has been read, and then lands in the order of the SCDs and senders.

use crate::irregular::blocks;
use std::rc::Rc;

use ccopt_mapping::{ArrayId, Direction, Exchange, Landing, Message, Rank, Scd, Section, Side};

use crate::array::{Array, Kind, Shape};
use crate::cache::Footprint;
use crate::fault::{Result, fault};
use crate::transport::{Envelope, Payloads, Transfer};
use crate::walk::Walk;

/// A copy within a rank passes through about this many bytes, which stay in the cache.
const BOUNCE_BYTES: usize = 16 << 10;

/// Arrays are numbered by their place in the call: two for each SCD.
#[derive(Clone, Copy)]
enum Memory {
    Elements(usize),
    Written(usize),
    Staging,
}

struct Piece {
    memory: Memory,
    walk: Walk,
}

/// The elements of a section, and their `written` bytes if those travel.
struct Source {
    elements: Piece,
    written: Option<Piece>,
}

struct Move {
    from: Source,
    to: Piece,
}

#[derive(Default)]
struct Messages {
    envelopes: Vec<Envelope>,
    pieces: Vec<Vec<Piece>>,
}

impl Messages {
    fn push(&mut self, message: &Message, pieces: Vec<Piece>) {
        self.envelopes.push(message.into());
        self.pieces.push(pieces);
    }
}

#[derive(Default)]
pub struct Plan {
    /// Arrays whose halo is too small, and the shapes that they must take first.
    growth: Vec<(usize, Rc<Shape>)>,
    sends: Messages,
    receives: Messages,
    /// Made after the messages, in this order.
    moves: Vec<Move>,
    staging_bytes: usize,
}

/// The place at which the array at `place` first occurs.
pub fn first_place(arrays: &[*mut Array], place: usize) -> usize {
    let earlier = arrays[..place].iter().position(|&a| a == arrays[place]);
    earlier.unwrap_or(place)
}

struct Planner<'a> {
    scds: &'a [Scd],
    shapes: Vec<Rc<Shape>>,
    plan: Plan,
}

impl Planner<'_> {
    fn stores(&self, section: &Section) -> bool {
        self.scds[section.scd].direction == Direction::Store
    }

    fn elements(&self, section: &Section, side: Side) -> Piece {
        let place = 2 * section.scd + usize::from(side == Side::User);
        let shape = &self.shapes[place];
        Piece {
            memory: Memory::Elements(place),
            walk: Walk::new(shape.element_bytes, section.loops(side, &shape.in_bytes)),
        }
    }

    fn source(&self, section: &Section) -> Source {
        let buffer = 2 * section.scd + 1;
        let written = self.scds[section.scd].carries_flags().then(|| Piece {
            memory: Memory::Written(buffer),
            walk: Walk::new(
                1,
                section.loops(Side::User, &self.shapes[buffer].in_elements),
            ),
        });
        let side = [Side::Owner, Side::User][usize::from(self.stores(section))];
        Source {
            elements: self.elements(section, side),
            written,
        }
    }

    fn destination(&self, section: &Section) -> Piece {
        let side = [Side::User, Side::Owner][usize::from(self.stores(section))];
        self.elements(section, side)
    }

    /// Makes room for a section that arrives, and gives that room as a whole and as a source.
    fn stage(&mut self, section: &Section) -> (Piece, Source) {
        let piece = |first, bytes| Piece {
            memory: Memory::Staging,
            walk: Walk::contiguous(first, bytes),
        };
        let (first, bytes) = (self.plan.staging_bytes, section.bytes() as usize);
        self.plan.staging_bytes += bytes;
        let flagged = self.scds[section.scd].carries_flags();
        let flags = usize::from(flagged) * section.elements() as usize;
        let source = Source {
            elements: piece(first, bytes - flags),
            written: flagged.then(|| piece(first + bytes - flags, flags)),
        };
        (piece(first, bytes), source)
    }

    /// The copies trust the shapes, so arrays that are not those of the SCDs are refused.
    fn check(&self, exchange: &Exchange, rank: Rank, firsts: &[usize]) -> Result<()> {
        for (at, scd) in self.scds.iter().enumerate() {
            let (array, buffer) = (&self.shapes[2 * at], &self.shapes[2 * at + 1]);
            if matches!(array.kind, Kind::Buffer { .. })
                || *array.mapping != scd.array
                || array.element_bytes as u64 != scd.element_bytes
            {
                fault!("the array of SCD {at} has another mapping or element size");
            }
            let fits = match buffer.kind {
                _ if scd.landing.is_in_halo() => firsts[2 * at] == firsts[2 * at + 1],
                Kind::Buffer { flagged } => {
                    buffer.element_bytes == array.element_bytes
                        && buffer.layouts == exchange.buffer_layout(at, rank)
                        && (flagged || !scd.carries_flags())
                }
                Kind::Part | Kind::View => false,
            };
            if !fits {
                fault!("the buffer of SCD {at} was not made for it");
            }
        }
        Ok(())
    }

    fn make_room(&mut self, section: &Section, rank: Rank, firsts: &[usize]) -> Result<()> {
        let array = firsts[2 * section.scd];
        if self.scds[section.scd].landing == Landing::Halo
            && let Some(grown) = self.shapes[array].grown(&section.landing_bounds(rank)?)?
        {
            let grown = Rc::new(grown);
            for place in (0..firsts.len()).filter(|&place| firsts[place] == array) {
                self.shapes[place] = grown.clone();
            }
            self.plan.growth.retain(|(other, _)| *other != array);
            self.plan.growth.push((array, grown));
        }
        Ok(())
    }
}

impl Plan {
    /// `shapes` and `firsts` (see [`first_place`]) have two entries for each SCD.
    /// With `block_bytes`, messages are padded to the blocks of shared memory that hold their elements.
    pub fn new(
        rank: Rank,
        scds: &[Scd],
        shapes: Vec<Rc<Shape>>,
        firsts: &[usize],
        block_bytes: Option<usize>,
    ) -> Result<Self> {
        let ids = firsts.iter().step_by(2).map(|&first| ArrayId(first));
        let exchange = Exchange::new(scds.iter().zip(ids))?;
        let mut planner = Planner {
            scds,
            shapes,
            plan: Self::default(),
        };
        planner.check(&exchange, rank, firsts)?;
        let part = exchange.plan(rank);
        let arriving = part.receives.iter().flat_map(|message| &message.sections);
        for section in arriving.chain(&part.local) {
            planner.make_room(section, rank, firsts)?;
        }

        for message in &part.sends {
            let sources = message.sections.iter().map(|s| planner.source(s));
            let pieces = sources.flat_map(|s| [Some(s.elements), s.written]);
            let pieces = pieces.flatten().collect();
            planner.plan.sends.push(message, pieces);
        }
        let mut moves: Vec<_> = (part.local.iter())
            .map(|section| (section, rank, planner.source(section)))
            .collect();
        for message in &part.receives {
            let piece = |section| {
                if !planner.stores(section) {
                    return planner.destination(section);
                }
                let (room, source) = planner.stage(section);
                moves.push((section, message.peer, source));
                room
            };
            let pieces = message.sections.iter().map(piece).collect();
            planner.plan.receives.push(message, pieces);
        }
        moves.sort_by_key(|&(section, peer, _)| (planner.stores(section), section.scd, peer));
        for (section, _, from) in moves {
            let to = planner.destination(section);
            planner.plan.moves.push(Move { from, to });
        }
        let mut plan = planner.plan;
        if let Some(block_bytes) = block_bytes {
            let envelopes = plan
                .sends
                .envelopes
                .iter_mut()
                .chain(&mut plan.receives.envelopes);
            for (envelope, message) in envelopes.zip(part.sends.iter().chain(&part.receives)) {
                envelope.bytes =
                    envelope
                        .bytes
                        .max(blocks::bytes(message, scds, firsts, block_bytes));
            }
        }
        Ok(plan)
    }

    pub fn transfer(&self, site: usize) -> Transfer<'_> {
        Transfer {
            site,
            sends: &self.sends.envelopes,
            receives: &self.receives.envelopes,
        }
    }

    /// # Safety
    /// `arrays` must have the shapes and repeats that the plan was made for, and outlive the result.
    pub unsafe fn bind(self: Rc<Self>, arrays: &[*mut Array]) -> Result<Bound> {
        for (place, shape) in &self.growth {
            // SAFETY: the array is live, and nothing else refers to it now.
            unsafe { (*arrays[*place]).grow(shape.clone())? };
        }
        let mut staging = Vec::new();
        staging.try_reserve_exact(self.staging_bytes)?;
        Ok(Bound {
            plan: self,
            arrays: arrays.to_vec(),
            staging: staging.as_mut_ptr(),
            _staging: staging,
        })
    }
}

impl Footprint for Plan {
    fn footprint(&self) -> usize {
        let messages = self.sends.pieces.iter().chain(&self.receives.pieces);
        let moved = self.moves.iter().flat_map(|m| [&m.from.elements, &m.to]);
        let pieces = messages.flatten().chain(moved);
        pieces
            .map(|piece| size_of::<Piece>() + piece.walk.footprint())
            .sum()
    }
}

/// A plan with the memory that it was made for.
pub struct Bound {
    pub plan: Rc<Plan>,
    arrays: Vec<*mut Array>,
    staging: *mut u8,
    _staging: Vec<u8>,
}

impl Bound {
    /// Makes the copies that follow the messages.
    pub fn conclude(self, bounce: &mut Vec<u8>) {
        for step in &self.plan.moves {
            self.carry_out(step, bounce);
        }
    }

    fn base(&self, piece: &Piece) -> *mut u8 {
        // SAFETY: the arrays are live while the plan runs.
        unsafe {
            match piece.memory {
                Memory::Elements(place) => (*self.arrays[place]).base,
                Memory::Written(place) => (*self.arrays[place]).written,
                Memory::Staging => self.staging,
            }
        }
    }

    /// Copies `bytes` of consecutive pieces, from their `skip`-th, to or from `packed`.
    unsafe fn copy<const PACK: bool>(
        &self,
        pieces: &[Piece],
        mut skip: usize,
        mut packed: *mut u8,
        mut bytes: usize,
    ) {
        for piece in pieces {
            let part = bytes.min(piece.walk.bytes().saturating_sub(skip));
            if part > 0 {
                // SAFETY: the piece lies within its memory, and the caller vouches for `packed`.
                unsafe { (piece.walk).copy::<PACK>(self.base(piece), skip, packed, part) };
            }
            skip = skip.saturating_sub(piece.walk.bytes());
            (packed, bytes) = (packed.wrapping_add(part), bytes - part);
        }
    }

    fn carry_out(&self, Move { from, to }: &Move, bounce: &mut Vec<u8>) {
        let (source, target) = (self.base(&from.elements), self.base(to));
        let (reads, writes, bytes) = (&from.elements.walk, &to.walk, to.walk.bytes());
        // SAFETY: both walks lie within their memory, share no element and are equally long,
        // and `bounce` has room for a batch of units and their flags.
        unsafe {
            match (&from.written, reads.run(source), writes.run(target)) {
                (None, Some(run), _) => return writes.copy::<false>(target, 0, run, bytes),
                (None, _, Some(run)) => return reads.copy::<true>(source, 0, run, bytes),
                _ => {}
            }
            let units = from.written.as_ref().map_or(bytes, |w| w.walk.bytes());
            let unit = bytes / units;
            let batch = (BOUNCE_BYTES / unit).max(1);
            bounce.resize(bounce.len().max(batch * (unit + 1)), 0);
            let (flags, packed) = bounce.split_at_mut(batch);
            for first in (0..units).step_by(batch) {
                let (count, packed) = (batch.min(units - first), packed.as_mut_ptr());
                reads.copy::<true>(source, first * unit, packed, count * unit);
                let store = |at: usize, count: usize| {
                    let packed = packed.add(at * unit);
                    writes.copy::<false>(target, (first + at) * unit, packed, count * unit);
                };
                let Some(written) = &from.written else {
                    store(0, count);
                    continue;
                };
                (written.walk).copy::<true>(self.base(written), first, flags.as_mut_ptr(), count);
                let mut at = 0;
                for alike in flags[..count].chunk_by(|a, b| a == b) {
                    if alike[0] != 0 {
                        store(at, alike.len());
                    }
                    at += alike.len();
                }
            }
        }
    }
}

impl Payloads for Bound {
    fn pack(&mut self, send: usize, offset: usize, out: &mut [u8]) {
        let pieces = &self.plan.sends.pieces[send];
        // SAFETY: `out` is that long.
        unsafe { self.copy::<true>(pieces, offset, out.as_mut_ptr(), out.len()) }
    }

    fn unpack(&mut self, receive: usize, offset: usize, bytes: &[u8]) {
        let pieces = &self.plan.receives.pieces[receive];
        // SAFETY: `bytes` is that long, and is only read.
        unsafe { self.copy::<false>(pieces, offset, bytes.as_ptr().cast_mut(), bytes.len()) }
    }
}
