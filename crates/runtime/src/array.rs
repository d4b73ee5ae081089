//! A rank's storage for an array or a buffer.
//!
//! All that a plan needs to know about the storage, except its address, is in its [`Shape`].

use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::atomic::{AtomicI64, AtomicUsize, Ordering};

use ccopt_mapping::{Addressing, Interval, Layout, Mapping, Rank, Runs, Slots};

use crate::abi::{array, dimension, runs};

use crate::cache::Footprint;
use crate::fault::{Fault, Result, fault};
use crate::irregular::Blocks;
use crate::walk::{Walk, span};

pub const MAX_DIMENSIONS: usize = 15;
const HUGE_PAGE: usize = 2 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A rank's own elements and their halo.
    Part,
    /// Memory that the program owns.
    View,
    Buffer {
        flagged: bool,
    },
}

pub struct Shape {
    /// No other shape of the run has it.
    pub id: i64,
    pub kind: Kind,
    pub mapping: &'static Mapping,
    pub element_bytes: usize,
    pub layouts: Vec<Layout>,
    /// With strides in elements, as compiled code and the `written` bytes have them.
    pub in_elements: Vec<Addressing>,
    pub in_bytes: Vec<Addressing>,
    pub elements: usize,
}

impl Shape {
    pub fn new(
        kind: Kind,
        mapping: &'static Mapping,
        element_bytes: usize,
        layouts: Vec<Layout>,
    ) -> Result<Self> {
        static SHAPES: AtomicI64 = AtomicI64::new(0);
        let (mut in_elements, mut in_bytes) = (Vec::new(), Vec::new());
        let mut elements = 1usize;
        for &Layout { slots, held } in &layouts {
            let addressing = |stride: usize| Addressing {
                origin: held.lower,
                stride: stride as i64,
                slots,
            };
            in_elements.push(addressing(elements));
            in_bytes.push(addressing(elements.saturating_mul(element_bytes)));
            elements = elements.saturating_mul(held.len() as usize);
        }
        if elements.saturating_mul(element_bytes.max(1)) > isize::MAX as usize {
            fault!("a rank's part of the array has more than 2^63 bytes");
        }
        Ok(Self {
            id: SHAPES.fetch_add(1, Ordering::Relaxed),
            kind,
            mapping,
            element_bytes,
            layouts,
            in_elements,
            in_bytes,
            elements,
        })
    }

    pub fn view(mapping: &'static Mapping, element_bytes: usize, strides: &[i64]) -> Result<Self> {
        if (0..mapping.rank()).any(|dimension| mapping.is_distributed(dimension)) {
            fault!("a view cannot have a distributed dimension");
        }
        let layouts = (0..mapping.rank()).map(|d| Layout::dense(mapping.bounds(d)));
        let mut shape = Self::new(Kind::View, mapping, element_bytes, layouts.collect())?;
        for (dimension, &stride) in shape.in_bytes.iter_mut().zip(strides) {
            dimension.stride = stride;
        }
        Ok(shape)
    }

    /// A shape that also holds `indices`, unless this one does.
    pub fn grown(&self, indices: &[Interval]) -> Result<Option<Self>> {
        let grow = |(&Layout { slots, held }, indices): (&Layout, &Interval)| {
            let (a, b) = (slots.slot(indices.lower), slots.slot(indices.upper));
            let held = held.hull(Interval::new(a.min(b), a.max(b)));
            Layout { slots, held }
        };
        let layouts: Vec<_> = self.layouts.iter().zip(indices).map(grow).collect();
        if layouts == self.layouts {
            return Ok(None);
        }
        if self.kind != Kind::Part {
            fault!("an array that the runtime did not allocate has no room for a halo");
        }
        Self::new(self.kind, self.mapping, self.element_bytes, layouts).map(Some)
    }

    /// The lowest rank that owns an element.
    pub fn first_owner(&self, indices: &[i64]) -> Result<Rank> {
        (self.mapping.first_owner(indices)).ok_or_else(|| self.outside(indices))
    }

    #[cold]
    pub fn outside(&self, indices: &[i64]) -> Fault {
        let bounds = (0..indices.len()).map(|d| self.mapping.bounds(d).to_string());
        let bounds = bounds.collect::<Vec<_>>().join(",");
        let indices: Vec<_> = indices.iter().map(i64::to_string).collect();
        let indices = indices.join(",");
        format!("the element ({indices}) is outside the bounds ({bounds})").into()
    }

    /// The first byte of an element that this rank holds.
    pub fn offset(&self, indices: &[i64]) -> isize {
        let offsets = self.in_bytes.iter().zip(indices);
        let offset: i64 = offsets.map(|(memory, &index)| memory.offset(index)).sum();
        offset as isize
    }
}

impl Footprint for Shape {
    fn footprint(&self) -> usize {
        self.layouts.footprint() + 2 * self.in_bytes.footprint()
    }
}

/// Has the build fail unless each field lies at the word that the ABI's table gives it.
macro_rules! laid_out {
    ($($ty:ident.$($field:ident).+ = $word:expr;)*) => {
        $(const _: () = assert!(std::mem::offset_of!($ty, $($field).+) == 8 * $word as usize);)*
    };
}

laid_out! {
    Array.base = array::BASE;
    Array.written = array::WRITTEN;
    Array.mapping = array::MAPPING;
    Array.dimensions = array::DIMENSIONS;
    Addressing.origin = dimension::ORIGIN;
    Addressing.stride = dimension::STRIDE;
    Addressing.slots.cell_stride = dimension::CELL_STRIDE;
    Addressing.slots.cell_offset = dimension::CELL_OFFSET;
    Addressing.slots.block = dimension::BLOCK;
    Addressing.slots.processors = dimension::PROCESSORS;
    Runs.runs = runs::RUNS;
    Runs.base = runs::BASE;
    Runs.pitch = runs::PITCH;
    Runs.width = runs::WIDTH;
    Runs.divisor = runs::DIVISOR;
    Runs.step = runs::STEP;
}
const _: () = assert!(size_of::<Addressing>() == 8 * dimension::WORDS as usize);

/// `ccopt_array`, and then what only the runtime sees.
#[repr(C)]
pub struct Array {
    pub base: *mut u8,
    pub written: *mut u8,
    mapping: &'static Mapping,
    dimensions: [Addressing; MAX_DIMENSIONS],
    pub shape: Rc<Shape>,
    /// What `base` lies in, unless this is a view: a block of `malloc`, or pages of its own.
    block: *mut u8,
    pages: Option<memmap2::MmapMut>,
    /// It changes on all ranks whenever an element may.
    pub version: i64,
    pub blocks: Option<Box<Blocks>>,
    /// The address that stands for it in Fortran's descriptors, or 0.
    pub address: i64,
}

impl Array {
    pub fn at(base: *mut u8, shape: Rc<Shape>) -> Self {
        let unused = Addressing {
            origin: 0,
            stride: 0,
            slots: Slots::IDENTITY,
        };
        let mut dimensions = [unused; MAX_DIMENSIONS];
        dimensions[..shape.in_elements.len()].copy_from_slice(&shape.in_elements);
        let mut array = Self {
            base,
            written: null_mut(),
            mapping: shape.mapping,
            dimensions,
            shape,
            block: null_mut(),
            pages: None,
            version: 0,
            blocks: None,
            address: 0,
        };
        array.touch();
        array
    }

    pub fn allocate(shape: Rc<Shape>, zeroed: bool) -> Result<Self> {
        let (block, base) = allocate_elements(shape.elements * shape.element_bytes, zeroed)?;
        let mut array = Self::at(base, shape);
        array.block = block;
        if array.shape.kind == (Kind::Buffer { flagged: true }) {
            array.written = allocate(array.shape.elements, true)?;
        }
        Ok(array)
    }

    /// Makes an array a new one, of a shape that is as large.
    pub fn reuse(&mut self, shape: Rc<Shape>, zeroed: bool) {
        (self.address, self.blocks) = (0, None);
        if zeroed {
            self.bytes().0.fill(0);
        }
        self.dimensions[..shape.in_elements.len()].copy_from_slice(&shape.in_elements);
        (self.mapping, self.shape) = (shape.mapping, shape);
        self.bytes().1.fill(0);
        self.touch();
    }

    /// Storage that mostly lies within a few gigabytes of the arrays of its size. `malloc` maps
    /// large ones at first, but takes later ones from the heap, which is far away.
    pub fn allocate_beside_arrays(shape: Rc<Shape>) -> Result<Self> {
        const LARGE: usize = 128 << 10;
        let bytes = shape.elements * shape.element_bytes;
        if bytes < LARGE {
            return Self::allocate(shape, false);
        }
        let mut pages = memmap2::MmapMut::map_anon(bytes).map_err(|_| out_of_memory(bytes))?;
        let mut array = Self::at(pages.as_mut_ptr(), shape);
        array.pages = Some(pages);
        Ok(array)
    }

    /// Moves the contents to storage of a shape that was [`Shape::grown`] from this one.
    pub fn grow(&mut self, shape: Rc<Shape>) -> Result<()> {
        let (old, mut grown) = (&self.shape, Self::allocate(shape, true)?);
        (grown.version, grown.address) = (self.version, self.address);
        if old.elements * old.element_bytes > 0 {
            let held = |(old, new): (&Layout, &Addressing)| {
                let first = (old.held.lower - new.origin) * new.stride;
                vec![span(first, old.held.len() as i64, new.stride)]
            };
            let loops = old.layouts.iter().zip(&grown.shape.in_bytes).map(held);
            let walk = Walk::new(old.element_bytes, loops.collect());
            // SAFETY: the old storage is dense, and the new one holds every slot of it.
            unsafe { walk.copy::<false>(grown.base, 0, self.base, walk.bytes()) };
        }
        *self = grown;
        Ok(())
    }

    /// The address of an element that this rank holds.
    pub fn element(&self, indices: &[i64]) -> *mut u8 {
        self.base.wrapping_offset(self.shape.offset(indices))
    }

    /// The storage, which must not be a view's, and its flags if it has any.
    pub fn bytes(&mut self) -> (&mut [u8], &mut [u8]) {
        let (count, size) = (self.shape.elements, self.shape.element_bytes);
        // SAFETY: both were allocated with those sizes.
        unsafe {
            let flags = match self.written.is_null() {
                true => &mut [],
                false => std::slice::from_raw_parts_mut(self.written, count),
            };
            (
                std::slice::from_raw_parts_mut(self.base, count * size),
                flags,
            )
        }
    }

    /// Lets the system have the pages of a large array, whose elements become undefined.
    pub fn discard(&mut self) {
        let storage = self.bytes().0;
        let skipped = storage.as_ptr().align_offset(HUGE_PAGE);
        let pages = storage.get_mut(skipped..).unwrap_or_default();
        let bytes = pages.len() / HUGE_PAGE * HUGE_PAGE;
        if bytes > 0 {
            // SAFETY: the pages are private, and lie in the storage.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), bytes, libc::MADV_DONTNEED) };
        }
    }

    /// Gives the array a version that none has had.
    pub fn touch(&mut self) {
        static VERSIONS: AtomicI64 = AtomicI64::new(0);
        self.version = VERSIONS.fetch_add(1, Ordering::Relaxed);
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: both are null or come from `allocate`.
        unsafe {
            libc::free(self.block.cast());
            libc::free(self.written.cast());
        }
    }
}

/// A block of memory, and the place in it for so many bytes.
///
/// A large array asks for huge pages. Each starts at another place in a page, or else the equal
/// elements of all arrays would compete for one set of the cache.
fn allocate_elements(bytes: usize, zeroed: bool) -> Result<(*mut u8, *mut u8)> {
    const PAGE: usize = 4 << 10;
    const STAGGER: usize = PAGE + 5 * 64;
    static ARRAYS: AtomicUsize = AtomicUsize::new(0);
    if bytes < 2 * HUGE_PAGE {
        return allocate(bytes, zeroed).map(|block| (block, block));
    }
    let offset = ARRAYS.fetch_add(1, Ordering::Relaxed) % 32 * STAGGER;
    let block = allocate(bytes + offset + HUGE_PAGE, zeroed)?;
    let first = block.wrapping_add(block.align_offset(HUGE_PAGE));
    let whole_pages = (bytes + offset) / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the pages lie in the block. Advice that is not taken does no harm.
    unsafe { libc::madvise(first.cast(), whole_pages, libc::MADV_HUGEPAGE) };
    Ok((block, first.wrapping_add(offset)))
}

pub fn allocate(bytes: usize, zeroed: bool) -> Result<*mut u8> {
    // SAFETY: neither call has a precondition.
    let memory = unsafe {
        match zeroed {
            true => libc::calloc(bytes.max(1), 1),
            false => libc::malloc(bytes.max(1)),
        }
    };
    if memory.is_null() {
        return Err(out_of_memory(bytes));
    }
    Ok(memory.cast())
}

fn out_of_memory(bytes: usize) -> Fault {
    format!("out of memory: a rank needs {bytes} bytes for its part of the array").into()
}
