//! The C ABI between compiled programs and the runtime. Its comments are those of `ccopt.h`.

use super::model::{Function, Item, Section, Type, section};

pub(super) const SECTIONS: &[Section] = &[
    RUN, MAPPINGS, ARRAYS, HANDLES, SCDS, NETWORK, MESSAGES, INDIRECT, ARITHMETIC, TESTS, ALONE,
    CHECKS,
];

section! {
    RUN, "The run";
    functions {
        /// Starts the ranks and returns in each. `description` is the JSON program
        /// description: ranks, network, sites and phases.
        START = ccopt_start(description: Text, length: Word);
        /// The same over MPI, where the launcher has started the ranks. It is defined in
        /// ccopt_mpi.c. A description with 0 ranks takes any number.
        MPI_START = ccopt_mpi_start(description: Text, length: Word);
        /// Ends the ranks, before END or STOP. Returns on rank 0 alone.
        FINISH = ccopt_finish();
        /// Local.
        RANK = ccopt_rank() -> Word;
        /// Local.
        RANKS = ccopt_ranks() -> Word;
    }
}

section! {
    MAPPINGS, "Mappings (all local)";
    constants {
        format { COLLAPSED = 0, BLOCK = 1, BLOCK_K = 2, CYCLIC = 3 }
        subscript { CONSTANT = -1, REPLICATED = -2 }
        membership { OUTSIDE = 0, REPLICA = 1, FIRST = 2 }
    }
    structures {
        /// The values of v in [lower, upper] for which this rank's coordinate owns
        /// index `stride * v + offset` of `dimension`, in increasing order. Run q, for
        /// q in [0, runs), goes in steps of `step`
        ///   from max(lower, ceil((base + q * pitch) / divisor))
        ///   to   min(upper, floor((base + q * pitch + width - 1) / divisor)).
        /// Collapsed, BLOCK and CYCLIC(1) dimensions give runs = 1 and divisor = 1, with
        /// base >= lower and base + width - 1 <= upper (width is 0 if none is owned).
        /// Only CYCLIC(1) gives a step other than 1. `stride` may be 0 or negative.
        runs { RUNS: Word, BASE: Word, PITCH: Word, WIDTH: Word, DIVISOR: Word, STEP: Word }
    }
    functions {
        /// Extent `axis` of the squarest grid of `axes` axes over all ranks.
        DEFAULT_EXTENT = ccopt_default_extent(axes: Word, axis: Word) -> Word;
        /// `words`: for each dimension, {lower, upper, format, k, processors}.
        /// With no distributed dimension, every rank owns everything.
        DISTRIBUTE = ccopt_distribute(where: Text, rank: Word, words: Words) -> Mapping;
        /// `words`: {lower, upper} for each of `rank` dimensions; then, for each
        /// dimension of `target`, {dimension, stride, offset}. The target subscript is
        /// stride * index[dimension] + offset; `dimension` may also be CCOPT_CONSTANT
        /// (the subscript is `offset`) or CCOPT_REPLICATED.
        ALIGN = ccopt_align(where: Text, target: Mapping, rank: Word, words: Words) -> Mapping;
        OWNED_RUNS = ccopt_owned_runs(
            mapping: Mapping, dimension: Word, lower: Word, upper: Word, stride: Word, offset: Word,
            out: Runs
        );
        /// 1 if this rank's coordinate owns `index` of `dimension`, else 0.
        OWNS_INDEX = ccopt_owns_index(mapping: Mapping, dimension: Word, index: Word) -> Word;
        /// CCOPT_OUTSIDE if this rank is outside the grid or off an axis fixed by a
        /// constant alignment; CCOPT_FIRST if it is the first replica (coordinate 0 on
        /// every replicated axis; rank 0 when nothing is distributed); else CCOPT_REPLICA.
        MEMBERSHIP = ccopt_membership(mapping: Mapping) -> Word;
    }
}

section! {
    ARRAYS, "Arrays (all local)";
    structures {
        /// The element with indices i lives at base[sum((slot(i) - origin) * stride)].
        /// slot(i) = i where `block` is 0 (collapsed and BLOCK dimensions). Otherwise,
        /// with cell = cell_stride * i + cell_offset and s = |cell_stride|,
        ///   slot(i) = floor(cell / (block * processors)) * ceil(block / s)
        ///           + floor((cell mod block) / s).
        /// Strides count elements, and the first is 1.
        dimension {
            ORIGIN: Word, STRIDE: Word, CELL_STRIDE: Word, CELL_OFFSET: Word, BLOCK: Word,
            PROCESSORS: Word
        }
        /// `written`, in a flagged buffer, has one byte for each element of `base`.
        array { BASE: Memory, WRITTEN: Flags, MAPPING: Mapping, DIMENSIONS: Dimensions }
    }
    functions {
        /// This rank's part of an array, zeroed if `zeroed`. `halo` is {below, above}
        /// for each dimension, in indices. It may reach past the array's bounds, and a
        /// rank that owns no index has the halo around its template cells.
        ALLOCATE = ccopt_allocate(
            where: Text, mapping: Mapping, element_bytes: Word, halo: Words, zeroed: Word
        ) -> Array;
        /// The same, but `base` is null if there is no memory for the average part.
        TRY_ALLOCATE = ccopt_try_allocate(
            where: Text, mapping: Mapping, element_bytes: Word, halo: Words, zeroed: Word
        ) -> Array;
        /// For code that uses an allocatable array only if it is allocated. If the array
        /// is null, ccopt_inherit gives a mapping of those bounds, {lower, upper} for each
        /// dimension. If it is null or has no `base`, ccopt_bind gives zeros of that
        /// mapping, which the caller does not free. Otherwise they give the array's own.
        INHERIT = ccopt_inherit(array: ReadArray, rank: Word, bounds: Words) -> Mapping;
        BIND = ccopt_bind(array: Array, mapping: Mapping, element_bytes: Word) -> Array;
        /// Describes ordinary memory, held by every rank, as an array. `mapping`
        /// distributes nothing, and `first` is the element at the lower bounds. Only
        /// the runtime addresses through the result.
        VIEW = ccopt_view(
            mapping: Mapping, element_bytes: Word, first: Memory, byte_strides: Words
        ) -> Array;
        /// The array may be null, and then so is the mapping.
        FREE = ccopt_free(array: Array);
        MAPPING_OF = ccopt_mapping_of(array: ReadArray) -> Mapping;
        /// Copies a section, {lower, upper} for each dimension, between arrays of one
        /// mapping by swapping their storage. That section of `from` and both halos are
        /// then undefined. Other elements stay as they were or, if `all`, are copied too.
        /// Only a dimension without CYCLIC may have such elements.
        MOVE = ccopt_move(from: Array, to: Array, ranges: Words, all: Word);
        /// A dense copy of the elements of a section that this rank owns. `section` is n,
        /// {lower, upper} for each of n variables, and then for each dimension of the
        /// array {variable or CCOPT_CONSTANT, stride, offset}. The first variable goes
        /// fastest. `extents` gets the number of owned values of each, or all zeros.
        PACK = ccopt_pack(
            where: Text, array: ReadArray, section: Words, extents: WordsOut
        ) -> Memory;
        /// Frees the copy, after storing its elements in the section if `stores`.
        UNPACK = ccopt_unpack(array: Array, section: Words, copy: Memory, stores: Word);
    }
}

section! {
    HANDLES, "Arrays that are found at run time (all local)";
    constants {
        question { LOWER = 0, UPPER = 1, ORIGIN = 2, BLOCK_SIZE = 3 }
    }
    functions {
        /// Makes `address` stand for the array until that is freed.
        ATTACH = ccopt_attach(array: Array, address: Word);
        /// Null if the address stands for no array.
        ATTACHED = ccopt_attached(address: Word) -> Array;
        /// Frees the array that the address stands for, if there is one.
        DETACH = ccopt_detach(address: Word);
        /// `registry` is the table of allocators in flang's runtime. From now on, that
        /// runtime detaches each address before it frees it.
        WATCH_DEALLOCATIONS = ccopt_watch_deallocations(registry: Memory);
        /// A bound of a dimension, the index that lies on the first cell of its template,
        /// or the cells in a block. It is `otherwise` if the array is null, and for the
        /// last two unless the dimension is distributed with a stride of 1.
        INQUIRE = ccopt_inquire(
            array: ReadArray, question: Word, dimension: Word, otherwise: Word
        ) -> Word;
        /// 1 if the array is null or has that mapping, else 0.
        FITS = ccopt_fits(array: ReadArray, mapping: Mapping) -> Word;
    }
}

section! {
    SCDS, "Section communication descriptors";
    constants {
        direction { FETCH = 0, STORE = 1 }
        /// An SCD is an array of words that the caller owns. It says: for each point v
        /// of a box, the ranks that own home(v) use the element array(v).
        ///
        ///   this head, where `length` counts all the words and `variables` is n,
        ///   {lower, upper} for each variable,
        ///   a subscript for each dimension of the array, then for each of the home.
        ///
        /// A subscript is {constant, n coefficients, modulus, scale, base}. With
        /// x = constant + sum(coefficient * v), it is x if modulus is 0, and otherwise
        /// base + scale * (x mod modulus), with a remainder that is never negative.
        /// A home subscript has at most one variable and no modulus. Those of collapsed
        /// home dimensions are ignored. Points whose element or home is out of bounds
        /// are left out.
        ///
        /// A FETCH moves elements from an owner to the users. A STORE moves them from
        /// one user (the first replica of the home) to every owner; if `flagged`, only
        /// the elements whose `written` byte is set are stored.
        ///
        /// HALO (FETCH only): the element lands in the user's part of the same array,
        /// at the index that the subscript has without its modulus (base + scale * x).
        /// Storage grows if its halo is too small. An element that is already in that
        /// place does not move, and one exchange sends no halo element to a rank twice.
        ///
        /// HELD: like HALO, but the element is there already. It does not move, and the
        /// later SCDs of the exchange leave it out.
        ///
        /// BESIDE: like HALO, but the `tracked` words (below) are distances. What moves
        /// is the place that far from the element, which may be in its owner's halo, and
        /// it lands as far from where the element would.
        ///
        /// BUFFER: the element lands in a ccopt_buffer of the array's rank. A variable
        /// is partitioned if it occurs in a distributed dimension of the home. In each
        /// dimension, the buffer's index is:
        ///   - 0, if the subscript has no variable with a nonzero coefficient;
        ///   - v, if `tracked` (below) names the variable v. If v is partitioned, the
        ///     dimension is laid out like the first home dimension that v occurs in;
        ///   - else the element's own index (a window: slot(i) = i).
        /// After the subscripts come the `tracked` words, one for each dimension of the
        /// array: a variable, which must be the only one in that subscript, or -1. Two
        /// dimensions may track one variable; the later one then has index 0.
        ///
        /// STREAM: the home is rank 0, and the elements pass through it in the order of
        /// the box, first variable fastest. Each variable is tracked by one dimension,
        /// in the order of the dimensions.
        landing { HALO = 0, BUFFER = 1, STREAM = 2, HELD = 3, BESIDE = 4 }
    }
    structures {
        scd_head {
            LENGTH: Word, DIRECTION: Word, LANDING: Word, ELEMENT_BYTES: Word, FLAGGED: Word,
            ARRAY: Mapping, HOME: Mapping, VARIABLES: Word
        }
    }
    functions {
        /// Local. Room for this rank's side of a BUFFER SCD. SCDs that differ only in
        /// direction and `flagged` have the same layout. If `flagged`, `written` is
        /// allocated and zeroed. Free it with ccopt_free.
        BUFFER = ccopt_buffer(scd: Scd) -> Array;
    }
}

section! {
    NETWORK, "Network configuration";
    functions {
        /// Makes `phase` current: its compiled connections, and those of `scds`, which
        /// are known only now. It costs nothing if that is the loaded configuration.
        SETUP = ccopt_setup(phase: Word, count: Word, scds: Scds);
        /// Ends the current phase. A message before the next set-up is an error.
        FLUSH = ccopt_flush();
        /// Local. Notes that a loop would take so many femtoseconds, in each of its trips,
        /// on a node of the simulated network.
        COMPUTE = ccopt_compute(femtoseconds: Word, trips: Word);
    }
}

section! {
    MESSAGES, "Communication";
    constants {
        algorithm { FLAT = 0, TREE = 1, BUTTERFLY = 2, RING = 3, HALVING = 4, TORUS = 5 }
        category { INTEGER = 0, REAL = 1, COMPLEX = 2, LOGICAL = 3 }
        /// AND to EQV are bitwise on integers. With KEEP_NAN added to MAX or MIN of reals, a NaN
        /// on any rank is the result.
        operator {
            SUM = 0, PRODUCT = 1, MAX = 2, MIN = 3, AND = 4, OR = 5, XOR = 6, EQV = 7,
            KEEP_NAN = 8
        }
        order { EARLY = 0, RELAY = 1 }
        contribution { MET_NAN = 2 }
    }
    functions {
        /// Carries out `count` SCDs with at most one message between two ranks.
        /// `arrays` holds two for each SCD: the array, then its buffer (for HALO, the
        /// array again). Stores to one element take effect in the order of the SCDs.
        EXCHANGE = ccopt_exchange(site: Word, count: Word, scds: Scds, arrays: Arrays);
        /// Starts an exchange of fetches, which ccopt_complete ends. Between the two, no
        /// other call communicates. An EARLY one sends at once, and its elements have
        /// landed at the end. A RELAY has received when it returns, and sends at the end;
        /// its connections must have no cycle.
        BEGIN = ccopt_begin(site: Word, order: Word, count: Word, scds: Scds, arrays: Arrays);
        /// It does nothing if no exchange is under way.
        COMPLETE = ccopt_complete();
        /// An exchange in which one rank sends all the others the same message, or none does.
        /// With RING, HALVING or TORUS, every rank may send such a message.
        BROADCAST_SECTIONS = ccopt_broadcast_sections(
            site: Word, algorithm: Word, count: Word, scds: Scds, arrays: Arrays
        );
        /// Local. Sets the values to the operator's identity on every rank but 0.
        REDUCE_BEGIN = ccopt_reduce_begin(
            values: Memory, count: Word, category: Word, kind: Word, op: Word
        );
        /// Combines the ranks' values and gives every rank the result. A rank with
        /// `contributes` = 0 gives the identity. Values combine in one order (adjacent
        /// pairs of ranks, then pairs of pairs), except by RING and TORUS. A short vector of
        /// reals takes BUTTERFLY in place of RING. `kind` is the
        /// Fortran kind. MAX and MIN of reals ignore a NaN unless all are NaN. Under
        /// CCOPT_KEEP_NAN, `contributes` may be CCOPT_MET_NAN for a single real: in this
        /// rank's part of a loop a NaN displaced all that came before, so lower ranks do
        /// not count.
        REDUCE = ccopt_reduce(
            site: Word, algorithm: Word, values: Memory, count: Word, category: Word, kind: Word,
            op: Word, contributes: Word
        );
        /// Gives every rank the data of the rank with the greatest key, compared word by
        /// word (the lowest such rank). It uses the connections of a reduction.
        SELECT = ccopt_select(
            site: Word, algorithm: Word, key: WordsOut, key_words: Word, data: Memory, bytes: Word
        );
        /// Gives every rank the bytes of rank 0.
        BROADCAST = ccopt_broadcast(site: Word, algorithm: Word, data: Memory, bytes: Word);
        /// One element, by its indices. An index out of bounds is a fault. The first
        /// owner broadcasts it; nothing is sent if every rank owns it.
        BROADCAST_ELEMENT = ccopt_broadcast_element(
            site: Word, algorithm: Word, array: ReadArray, indices: Words, out: Memory
        );
        /// The first owner sends it straight to rank 0. Other ranks get zeros.
        COLLECT_ELEMENT = ccopt_collect_element(
            site: Word, array: ReadArray, indices: Words, out: Memory
        );
        /// Local. Owners store it.
        STORE_ELEMENT = ccopt_store_element(where: Text, array: Array, indices: Words, in: Bytes);
        /// Passes the elements of a STREAM SCD through rank 0 in bounded chunks.
        /// ccopt_stream_next gives, on every rank, the elements in the next chunk, and on
        /// rank 0 its address. A FETCH fills the chunk before it returns. A STORE
        /// delivers the chunk in the following call; if `flagged`, it first fills the
        /// chunk as a FETCH does, for input that may leave elements as they were. At
        /// the end it returns 0 and frees the stream.
        STREAM_OPEN = ccopt_stream_open(site: Word, scd: Scd, array: Array) -> Stream;
        STREAM_NEXT = ccopt_stream_next(stream: Stream, chunk: AddressOut) -> Word;
    }
}

section! {
    INDIRECT, "Indirect subscripts";
    constants {
        /// `uses` is a sum of these. `combines` is null, or the {category, kind, op} of a
        /// reduction: a rank's copies then start as its identity, and owners combine them.
        /// Of the ranks that run one iteration under `home`, only the first stores, and
        /// owners take the stores in the order of their ranks. CCOPT_BORROWS promises that
        /// the array is neither set nor exchanged from a gather to the last use of its
        /// buffer. Each gather may then make the tables point into the array itself.
        uses { FETCHES = 1, STORES = 2, FLAGGED = 4, SNAPSHOT = 8, BORROWS = 16 }
    }
    structures {
        span { LOWER: Word, EXTENT: Word, STRIDE: Word }
        window { FIRST: Characters, SPANS: Spans }
    }
    functions {
        /// Local. An array's version differs from every earlier one of any array. A
        /// program that inspects or shares memory touches an array, on all ranks, each
        /// time that it may write to it. The array may be null.
        TOUCH = ccopt_touch(array: Array);
        VERSION = ccopt_version(array: ReadArray) -> Word;
        /// Local. A fault, unless the element is in bounds.
        REQUIRE = ccopt_require(where: Text, array: ReadArray, indices: Words);
        /// Local. A fault for an index into an array without a mapping: {index, lower, upper}.
        OUTSIDE = ccopt_outside(where: Text, name: Text, limits: Words);
        /// An inspection finds the elements that each rank will use. Its `key` is all
        /// that those depend on: `values` words, and then `versions` words. A site keeps
        /// inspections for several values, but only for the last versions of each.
        ///
        /// ccopt_inspect_begin gives the buffer of an inspection with that key, or null.
        /// If null, each rank notes its elements, and ccopt_inspect_end gives the buffer.
        /// It has one dimension, from 0, and holds each noted element once, in array
        /// element order. It is valid until the site begins again, and is never freed.
        ///
        /// ccopt_note (local) takes `count` notes. Each is a number of elements along the
        /// first dimension, and then the indices of the first. The table of the reference
        /// gets the place of that in the buffer, or INT32_MIN if there is no element.
        /// Indices out of bounds are a fault, unless `is_guess`.
        INSPECT_BEGIN = ccopt_inspect_begin(
            site: Word, array: ReadArray, references: Word, values: Word, versions: Word, key: Words
        ) -> Array;
        NOTE = ccopt_note(where: Text, reference: Word, notes: Words, count: Word, is_guess: Word);
        INSPECT_END = ccopt_inspect_end(
            site: Word, home: Mapping, uses: Word, combines: Words
        ) -> Array;
        /// Local.
        TABLE = ccopt_table(buffer: ReadArray, reference: Word) -> Places;
        /// Fills the buffer, unless it holds this version of the array, or gives it to
        /// the owners. Both add their connections to the current phase, where they stay
        /// until the site uses another inspection.
        GATHER = ccopt_gather(site: Word, array: Array, buffer: Array);
        SCATTER = ccopt_scatter(site: Word, array: Array, buffer: Array);
        /// ccopt_share (local) puts an array in shared memory, in blocks of 32 to 512
        /// bytes. ccopt_shared_element (local) then gives the address of this rank's copy
        /// of any element, with the value that it had at the start. With CCOPT_SNAPSHOT,
        /// the rank may write its own elements in place meanwhile. ccopt_release is the
        /// next call that communicates. It is a barrier, after which the owners of all
        /// shared arrays have the elements that were got with `writes`.
        ///
        /// A `window` that is not null gets a box around the element, with a span for each
        /// dimension. Until the barrier, the elements with 0 <= i - lower < extent in each
        /// may be read at first + sum((i - lower) * stride), without a call. A rank answers
        /// the misses of others in its own, in the barrier, and in ccopt_attend (local).
        SHARE = ccopt_share(array: Array, block_bytes: Word, uses: Word, combines: Words);
        SHARED_ELEMENT = ccopt_shared_element(
            where: Text, array: Array, indices: Words, writes: Word, window: Window
        ) -> Memory;
        ATTEND = ccopt_attend();
        /// An exchange that only fetches, before the first miss of a loop. Each message is as
        /// long as the blocks that hold its elements, and counts for the site of the loop's
        /// ccopt_release.
        PREFETCH = ccopt_prefetch(site: Word, block_bytes: Word, count: Word, scds: Scds, arrays: Arrays);
        RELEASE = ccopt_release(site: Word, home: Mapping);
    }
}

section! {
    ALONE, "Code that rank 0 runs alone (all local)";
    functions {
        /// Every rank lends the variables that such code may set, in one order. A
        /// descriptor is flang's. That of an allocatable stands for whatever it holds at
        /// the time. ccopt_reclaim takes back the last `count` variables. The target of a
        /// pointer is lent after its ALLOCATE, and reclaimed before its DEALLOCATE.
        LEND = ccopt_lend(first: Memory, bytes: Word);
        LEND_ALLOCATABLE = ccopt_lend_allocatable(descriptor: Bytes);
        RECLAIM = ccopt_reclaim(count: Word);
        LEND_TARGET = ccopt_lend_target(descriptor: Bytes);
        RECLAIM_TARGET = ccopt_reclaim_target(descriptor: Bytes);
        /// Rank 0 calls these around the code, and they nest. In between, ccopt_setup,
        /// ccopt_broadcast, ccopt_reduce and ccopt_finish do nothing. ccopt_return gives
        /// the size of the changes to all that is lent, and ccopt_changes their address.
        /// Another rank copies them to its own ccopt_changes, and calls ccopt_follow.
        LEAVE = ccopt_leave();
        RETURN = ccopt_return() -> Word;
        CHANGES = ccopt_changes(bytes: Word) -> Memory;
        FOLLOW = ccopt_follow();
        /// Between these a rank does its own I/O: ccopt_rank gives 0, standard output is
        /// open, and the same calls do nothing. Both flush Fortran's standard output.
        ENTER_LOCAL = ccopt_enter_local();
        LEAVE_LOCAL = ccopt_leave_local();
        /// Every rank but 0 finishes and exits.
        LEAVE_TO_ROOT = ccopt_leave_to_root();
    }
}

section! {
    CHECKS, "Checking INDEPENDENT loops (all local)";
    constants {
        /// Between a begin and its end, it is a fault if an iteration reads what another
        /// has written, or writes an array element that another has used. CREATE and NEW
        /// clear an element's past, and REDUCE exempts it from the innermost loop and
        /// those that begin in it. An event is for `parts` addresses, `step` bytes apart.
        /// `name` may be empty.
        event { READ = 0, WRITE = 1, WRITE_SCALAR = 2, CREATE = 3, NEW = 4, REDUCE = 5 }
    }
    functions {
        CHECK_BEGIN = ccopt_check_begin(where: Text);
        CHECK_ITERATION = ccopt_check_iteration(index: Word);
        CHECK = ccopt_check(
            where: Text, name: Text, element: Bytes, parts: Word, step: Word, event: Word
        );
        CHECK_END = ccopt_check_end();
    }
}

section! {
    TESTS, "Testing what a parallel loop presumes (all local)";
    constants {
        /// A test fails if it sets a byte that it has read unset, updates one that it
        /// has not set, or touches one outside its arrays.
        touch { READS = 0, SETS = 1, UPDATES = 2 }
    }
    functions {
        /// The verdict of an earlier run of the test with this key, 0 or 1. If there is
        /// none, it returns -1, and the caller must run the test and end it.
        TEST_BEGIN = ccopt_test_begin(test: Word, count: Word, key: Words) -> Word;
        /// Every touch of the array must cover whole grains, whose size is a power of 2.
        TEST_ARRAY = ccopt_test_array(first: Bytes, bytes: Word, grain: Word);
        TEST_TOUCH = ccopt_test_touch(first: Bytes, bytes: Word, touch: Word);
        /// The verdict, which is 0 if `holds` is.
        TEST_END = ccopt_test_end(holds: Word) -> Word;
        /// Rank 0 prints a line on standard error, unless it has printed the same.
        WARN = ccopt_warn(line: Text);
    }
}

section! {
    ARITHMETIC, "Arithmetic (all local)";
    constants {
        /// An exact sum of doubles is an array of WORDS words. Two sums add word by word.
        exact_sum { WORDS = 71, TERMS = 512 }
    }
    functions {
        /// C += A B, for reals of 4 or 8 bytes. `extents` has the rows of A, its columns, and
        /// the columns of B. For each of C, A and B, `matrices` has the addresses of the
        /// elements (1,1), (2,1) and (1,2).
        MULTIPLY = ccopt_multiply(bytes: Word, extents: Words, matrices: Words);
        SUM_CLEAR = ccopt_sum_clear(sum: WordsOut);
        /// Adds at most TERMS doubles, and leaves them undefined.
        SUM_ADD = ccopt_sum_add(sum: WordsOut, terms: Memory, count: Word);
        /// Stores the double that is nearest to the sum.
        SUM_ROUND = ccopt_sum_round(sum: Words, value: Memory);
    }
}
