/* The C ABI between compiled programs and the ccopt runtime.
 *
 * Every rank runs the same code and makes the same calls in the same order,
 * except where a function says "local". `where` is a NUL-terminated
 * "file:line" for error messages. `site` and `phase` index the tables of the
 * program description. A fault ends the whole run with a message.
 *
 * docs/reference/generate.sh writes this file from src/abi/table.rs.
 */
#ifndef CCOPT_H
#define CCOPT_H

#include <stdint.h>

/* Bounds and ownership of an array or template. Immutable and interned. */
typedef struct ccopt_mapping ccopt_mapping;
typedef struct ccopt_stream ccopt_stream;
typedef const int64_t *ccopt_scd;

/* ---- The run ------------------------------------------------------------ */

/* Starts the ranks and returns in each. `description` is the JSON program
 * description: ranks, network, sites and phases. */
void ccopt_start(const char *description, int64_t length);
/* The same over MPI, where the launcher has started the ranks. It is defined in
 * ccopt_mpi.c. A description with 0 ranks takes any number. */
void ccopt_mpi_start(const char *description, int64_t length);
/* Ends the ranks, before END or STOP. Returns on rank 0 alone. */
void ccopt_finish(void);
/* Local. */
int64_t ccopt_rank(void);
/* Local. */
int64_t ccopt_ranks(void);

/* ---- Mappings (all local) ----------------------------------------------- */

enum { CCOPT_COLLAPSED = 0, CCOPT_BLOCK = 1, CCOPT_BLOCK_K = 2, CCOPT_CYCLIC = 3 };
enum { CCOPT_CONSTANT = -1, CCOPT_REPLICATED = -2 };
enum { CCOPT_OUTSIDE = 0, CCOPT_REPLICA = 1, CCOPT_FIRST = 2 };
/* The values of v in [lower, upper] for which this rank's coordinate owns
 * index `stride * v + offset` of `dimension`, in increasing order. Run q, for
 * q in [0, runs), goes in steps of `step`
 *   from max(lower, ceil((base + q * pitch) / divisor))
 *   to   min(upper, floor((base + q * pitch + width - 1) / divisor)).
 * Collapsed, BLOCK and CYCLIC(1) dimensions give runs = 1 and divisor = 1, with
 * base >= lower and base + width - 1 <= upper (width is 0 if none is owned).
 * Only CYCLIC(1) gives a step other than 1. `stride` may be 0 or negative. */
typedef struct {
  int64_t runs;
  int64_t base;
  int64_t pitch;
  int64_t width;
  int64_t divisor;
  int64_t step;
} ccopt_runs;
/* Extent `axis` of the squarest grid of `axes` axes over all ranks. */
int64_t ccopt_default_extent(int64_t axes, int64_t axis);
/* `words`: for each dimension, {lower, upper, format, k, processors}.
 * With no distributed dimension, every rank owns everything. */
const ccopt_mapping *ccopt_distribute(const char *where, int64_t rank, const int64_t *words);
/* `words`: {lower, upper} for each of `rank` dimensions; then, for each
 * dimension of `target`, {dimension, stride, offset}. The target subscript is
 * stride * index[dimension] + offset; `dimension` may also be CCOPT_CONSTANT
 * (the subscript is `offset`) or CCOPT_REPLICATED. */
const ccopt_mapping *ccopt_align(
  const char *where,
  const ccopt_mapping *target,
  int64_t rank,
  const int64_t *words
);
void ccopt_owned_runs(
  const ccopt_mapping *mapping,
  int64_t dimension,
  int64_t lower,
  int64_t upper,
  int64_t stride,
  int64_t offset,
  ccopt_runs *out
);
/* 1 if this rank's coordinate owns `index` of `dimension`, else 0. */
int64_t ccopt_owns_index(const ccopt_mapping *mapping, int64_t dimension, int64_t index);
/* CCOPT_OUTSIDE if this rank is outside the grid or off an axis fixed by a
 * constant alignment; CCOPT_FIRST if it is the first replica (coordinate 0 on
 * every replicated axis; rank 0 when nothing is distributed); else CCOPT_REPLICA. */
int64_t ccopt_membership(const ccopt_mapping *mapping);

/* ---- Arrays (all local) ------------------------------------------------- */

/* The element with indices i lives at base[sum((slot(i) - origin) * stride)].
 * slot(i) = i where `block` is 0 (collapsed and BLOCK dimensions). Otherwise,
 * with cell = cell_stride * i + cell_offset and s = |cell_stride|,
 *   slot(i) = floor(cell / (block * processors)) * ceil(block / s)
 *           + floor((cell mod block) / s).
 * Strides count elements, and the first is 1. */
typedef struct {
  int64_t origin;
  int64_t stride;
  int64_t cell_stride;
  int64_t cell_offset;
  int64_t block;
  int64_t processors;
} ccopt_dimension;
/* `written`, in a flagged buffer, has one byte for each element of `base`. */
typedef struct {
  void *base;
  uint8_t *written;
  const ccopt_mapping *mapping;
  ccopt_dimension dimensions[15];
} ccopt_array;
/* This rank's part of an array, zeroed if `zeroed`. `halo` is {below, above}
 * for each dimension, in indices. It may reach past the array's bounds, and a
 * rank that owns no index has the halo around its template cells. */
ccopt_array *ccopt_allocate(
  const char *where,
  const ccopt_mapping *mapping,
  int64_t element_bytes,
  const int64_t *halo,
  int64_t zeroed
);
/* The same, but `base` is null if there is no memory for the average part. */
ccopt_array *ccopt_try_allocate(
  const char *where,
  const ccopt_mapping *mapping,
  int64_t element_bytes,
  const int64_t *halo,
  int64_t zeroed
);
/* For code that uses an allocatable array only if it is allocated. If the array
 * is null, ccopt_inherit gives a mapping of those bounds, {lower, upper} for each
 * dimension. If it is null or has no `base`, ccopt_bind gives zeros of that
 * mapping, which the caller does not free. Otherwise they give the array's own. */
const ccopt_mapping *ccopt_inherit(const ccopt_array *array, int64_t rank, const int64_t *bounds);
ccopt_array *ccopt_bind(ccopt_array *array, const ccopt_mapping *mapping, int64_t element_bytes);
/* Describes ordinary memory, held by every rank, as an array. `mapping`
 * distributes nothing, and `first` is the element at the lower bounds. Only
 * the runtime addresses through the result. */
ccopt_array *ccopt_view(
  const ccopt_mapping *mapping,
  int64_t element_bytes,
  void *first,
  const int64_t *byte_strides
);
/* The array may be null, and then so is the mapping. */
void ccopt_free(ccopt_array *array);
const ccopt_mapping *ccopt_mapping_of(const ccopt_array *array);
/* Copies a section, {lower, upper} for each dimension, between arrays of one
 * mapping by swapping their storage. That section of `from` and both halos are
 * then undefined. Other elements stay as they were or, if `all`, are copied too.
 * Only a dimension without CYCLIC may have such elements. */
void ccopt_move(ccopt_array *from, ccopt_array *to, const int64_t *ranges, int64_t all);
/* A dense copy of the elements of a section that this rank owns. `section` is n,
 * {lower, upper} for each of n variables, and then for each dimension of the
 * array {variable or CCOPT_CONSTANT, stride, offset}. The first variable goes
 * fastest. `extents` gets the number of owned values of each, or all zeros. */
void *ccopt_pack(
  const char *where,
  const ccopt_array *array,
  const int64_t *section,
  int64_t *extents
);
/* Frees the copy, after storing its elements in the section if `stores`. */
void ccopt_unpack(ccopt_array *array, const int64_t *section, void *copy, int64_t stores);

/* ---- Arrays that are found at run time (all local) ---------------------- */

enum { CCOPT_LOWER = 0, CCOPT_UPPER = 1, CCOPT_ORIGIN = 2, CCOPT_BLOCK_SIZE = 3 };
/* Makes `address` stand for the array until that is freed. */
void ccopt_attach(ccopt_array *array, int64_t address);
/* Null if the address stands for no array. */
ccopt_array *ccopt_attached(int64_t address);
/* Frees the array that the address stands for, if there is one. */
void ccopt_detach(int64_t address);
/* `registry` is the table of allocators in flang's runtime. From now on, that
 * runtime detaches each address before it frees it. */
void ccopt_watch_deallocations(void *registry);
/* A bound of a dimension, the index that lies on the first cell of its template,
 * or the cells in a block. It is `otherwise` if the array is null, and for the
 * last two unless the dimension is distributed with a stride of 1. */
int64_t ccopt_inquire(
  const ccopt_array *array,
  int64_t question,
  int64_t dimension,
  int64_t otherwise
);
/* 1 if the array is null or has that mapping, else 0. */
int64_t ccopt_fits(const ccopt_array *array, const ccopt_mapping *mapping);

/* ---- Section communication descriptors ---------------------------------- */

enum { CCOPT_FETCH = 0, CCOPT_STORE = 1 };
/* An SCD is an array of words that the caller owns. It says: for each point v
 * of a box, the ranks that own home(v) use the element array(v).
 *
 *   this head, where `length` counts all the words and `variables` is n,
 *   {lower, upper} for each variable,
 *   a subscript for each dimension of the array, then for each of the home.
 *
 * A subscript is {constant, n coefficients, modulus, scale, base}. With
 * x = constant + sum(coefficient * v), it is x if modulus is 0, and otherwise
 * base + scale * (x mod modulus), with a remainder that is never negative.
 * A home subscript has at most one variable and no modulus. Those of collapsed
 * home dimensions are ignored. Points whose element or home is out of bounds
 * are left out.
 *
 * A FETCH moves elements from an owner to the users. A STORE moves them from
 * one user (the first replica of the home) to every owner; if `flagged`, only
 * the elements whose `written` byte is set are stored.
 *
 * HALO (FETCH only): the element lands in the user's part of the same array,
 * at the index that the subscript has without its modulus (base + scale * x).
 * Storage grows if its halo is too small. An element that is already in that
 * place does not move, and one exchange sends no halo element to a rank twice.
 *
 * HELD: like HALO, but the element is there already. It does not move, and the
 * later SCDs of the exchange leave it out.
 *
 * BESIDE: like HALO, but the `tracked` words (below) are distances. What moves
 * is the place that far from the element, which may be in its owner's halo, and
 * it lands as far from where the element would.
 *
 * BUFFER: the element lands in a ccopt_buffer of the array's rank. A variable
 * is partitioned if it occurs in a distributed dimension of the home. In each
 * dimension, the buffer's index is:
 *   - 0, if the subscript has no variable with a nonzero coefficient;
 *   - v, if `tracked` (below) names the variable v. If v is partitioned, the
 *     dimension is laid out like the first home dimension that v occurs in;
 *   - else the element's own index (a window: slot(i) = i).
 * After the subscripts come the `tracked` words, one for each dimension of the
 * array: a variable, which must be the only one in that subscript, or -1. Two
 * dimensions may track one variable; the later one then has index 0.
 *
 * STREAM: the home is rank 0, and the elements pass through it in the order of
 * the box, first variable fastest. Each variable is tracked by one dimension,
 * in the order of the dimensions. */
enum { CCOPT_HALO = 0, CCOPT_BUFFER = 1, CCOPT_STREAM = 2, CCOPT_HELD = 3, CCOPT_BESIDE = 4 };
typedef struct {
  int64_t length;
  int64_t direction;
  int64_t landing;
  int64_t element_bytes;
  int64_t flagged;
  const ccopt_mapping *array;
  const ccopt_mapping *home;
  int64_t variables;
} ccopt_scd_head;
/* Local. Room for this rank's side of a BUFFER SCD. SCDs that differ only in
 * direction and `flagged` have the same layout. If `flagged`, `written` is
 * allocated and zeroed. Free it with ccopt_free. */
ccopt_array *ccopt_buffer(ccopt_scd scd);

/* ---- Network configuration ---------------------------------------------- */

/* Makes `phase` current: its compiled connections, and those of `scds`, which
 * are known only now. It costs nothing if that is the loaded configuration. */
void ccopt_setup(int64_t phase, int64_t count, const ccopt_scd *scds);
/* Ends the current phase. A message before the next set-up is an error. */
void ccopt_flush(void);
/* Local. Notes that a loop would take so many femtoseconds, in each of its trips,
 * on a node of the simulated network. */
void ccopt_compute(int64_t femtoseconds, int64_t trips);

/* ---- Communication ------------------------------------------------------ */

enum {
  CCOPT_FLAT = 0,
  CCOPT_TREE = 1,
  CCOPT_BUTTERFLY = 2,
  CCOPT_RING = 3,
  CCOPT_HALVING = 4,
  CCOPT_TORUS = 5
};
enum { CCOPT_INTEGER = 0, CCOPT_REAL = 1, CCOPT_COMPLEX = 2, CCOPT_LOGICAL = 3 };
/* AND to EQV are bitwise on integers. With KEEP_NAN added to MAX or MIN of reals, a NaN
 * on any rank is the result. */
enum {
  CCOPT_SUM = 0,
  CCOPT_PRODUCT = 1,
  CCOPT_MAX = 2,
  CCOPT_MIN = 3,
  CCOPT_AND = 4,
  CCOPT_OR = 5,
  CCOPT_XOR = 6,
  CCOPT_EQV = 7,
  CCOPT_KEEP_NAN = 8
};
enum { CCOPT_EARLY = 0, CCOPT_RELAY = 1 };
enum { CCOPT_MET_NAN = 2 };
/* Carries out `count` SCDs with at most one message between two ranks.
 * `arrays` holds two for each SCD: the array, then its buffer (for HALO, the
 * array again). Stores to one element take effect in the order of the SCDs. */
void ccopt_exchange(int64_t site, int64_t count, const ccopt_scd *scds, ccopt_array *const *arrays);
/* Starts an exchange of fetches, which ccopt_complete ends. Between the two, no
 * other call communicates. An EARLY one sends at once, and its elements have
 * landed at the end. A RELAY has received when it returns, and sends at the end;
 * its connections must have no cycle. */
void ccopt_begin(
  int64_t site,
  int64_t order,
  int64_t count,
  const ccopt_scd *scds,
  ccopt_array *const *arrays
);
/* It does nothing if no exchange is under way. */
void ccopt_complete(void);
/* An exchange in which one rank sends all the others the same message, or none does.
 * With RING, HALVING or TORUS, every rank may send such a message. */
void ccopt_broadcast_sections(
  int64_t site,
  int64_t algorithm,
  int64_t count,
  const ccopt_scd *scds,
  ccopt_array *const *arrays
);
/* Local. Sets the values to the operator's identity on every rank but 0. */
void ccopt_reduce_begin(void *values, int64_t count, int64_t category, int64_t kind, int64_t op);
/* Combines the ranks' values and gives every rank the result. A rank with
 * `contributes` = 0 gives the identity. Values combine in one order (adjacent
 * pairs of ranks, then pairs of pairs), except by RING and TORUS. A short vector of
 * reals takes BUTTERFLY in place of RING. `kind` is the
 * Fortran kind. MAX and MIN of reals ignore a NaN unless all are NaN. Under
 * CCOPT_KEEP_NAN, `contributes` may be CCOPT_MET_NAN for a single real: in this
 * rank's part of a loop a NaN displaced all that came before, so lower ranks do
 * not count. */
void ccopt_reduce(
  int64_t site,
  int64_t algorithm,
  void *values,
  int64_t count,
  int64_t category,
  int64_t kind,
  int64_t op,
  int64_t contributes
);
/* Gives every rank the data of the rank with the greatest key, compared word by
 * word (the lowest such rank). It uses the connections of a reduction. */
void ccopt_select(
  int64_t site,
  int64_t algorithm,
  int64_t *key,
  int64_t key_words,
  void *data,
  int64_t bytes
);
/* Gives every rank the bytes of rank 0. */
void ccopt_broadcast(int64_t site, int64_t algorithm, void *data, int64_t bytes);
/* One element, by its indices. An index out of bounds is a fault. The first
 * owner broadcasts it; nothing is sent if every rank owns it. */
void ccopt_broadcast_element(
  int64_t site,
  int64_t algorithm,
  const ccopt_array *array,
  const int64_t *indices,
  void *out
);
/* The first owner sends it straight to rank 0. Other ranks get zeros. */
void ccopt_collect_element(
  int64_t site,
  const ccopt_array *array,
  const int64_t *indices,
  void *out
);
/* Local. Owners store it. */
void ccopt_store_element(
  const char *where,
  ccopt_array *array,
  const int64_t *indices,
  const void *in
);
/* Passes the elements of a STREAM SCD through rank 0 in bounded chunks.
 * ccopt_stream_next gives, on every rank, the elements in the next chunk, and on
 * rank 0 its address. A FETCH fills the chunk before it returns. A STORE
 * delivers the chunk in the following call; if `flagged`, it first fills the
 * chunk as a FETCH does, for input that may leave elements as they were. At
 * the end it returns 0 and frees the stream. */
ccopt_stream *ccopt_stream_open(int64_t site, ccopt_scd scd, ccopt_array *array);
int64_t ccopt_stream_next(ccopt_stream *stream, void **chunk);

/* ---- Indirect subscripts ------------------------------------------------ */

/* `uses` is a sum of these. `combines` is null, or the {category, kind, op} of a
 * reduction: a rank's copies then start as its identity, and owners combine them.
 * Of the ranks that run one iteration under `home`, only the first stores, and
 * owners take the stores in the order of their ranks. CCOPT_BORROWS promises that
 * the array is neither set nor exchanged from a gather to the last use of its
 * buffer. Each gather may then make the tables point into the array itself. */
enum {
  CCOPT_FETCHES = 1,
  CCOPT_STORES = 2,
  CCOPT_FLAGGED = 4,
  CCOPT_SNAPSHOT = 8,
  CCOPT_BORROWS = 16
};
typedef struct { int64_t lower; int64_t extent; int64_t stride; } ccopt_span;
typedef struct { char *first; ccopt_span spans[]; } ccopt_window;
/* Local. An array's version differs from every earlier one of any array. A
 * program that inspects or shares memory touches an array, on all ranks, each
 * time that it may write to it. The array may be null. */
void ccopt_touch(ccopt_array *array);
int64_t ccopt_version(const ccopt_array *array);
/* Local. A fault, unless the element is in bounds. */
void ccopt_require(const char *where, const ccopt_array *array, const int64_t *indices);
/* Local. A fault for an index into an array without a mapping: {index, lower, upper}. */
void ccopt_outside(const char *where, const char *name, const int64_t *limits);
/* An inspection finds the elements that each rank will use. Its `key` is all
 * that those depend on: `values` words, and then `versions` words. A site keeps
 * inspections for several values, but only for the last versions of each.
 *
 * ccopt_inspect_begin gives the buffer of an inspection with that key, or null.
 * If null, each rank notes its elements, and ccopt_inspect_end gives the buffer.
 * It has one dimension, from 0, and holds each noted element once, in array
 * element order. It is valid until the site begins again, and is never freed.
 *
 * ccopt_note (local) takes `count` notes. Each is a number of elements along the
 * first dimension, and then the indices of the first. The table of the reference
 * gets the place of that in the buffer, or INT32_MIN if there is no element.
 * Indices out of bounds are a fault, unless `is_guess`. */
ccopt_array *ccopt_inspect_begin(
  int64_t site,
  const ccopt_array *array,
  int64_t references,
  int64_t values,
  int64_t versions,
  const int64_t *key
);
void ccopt_note(
  const char *where,
  int64_t reference,
  const int64_t *notes,
  int64_t count,
  int64_t is_guess
);
ccopt_array *ccopt_inspect_end(
  int64_t site,
  const ccopt_mapping *home,
  int64_t uses,
  const int64_t *combines
);
/* Local. */
const int32_t *ccopt_table(const ccopt_array *buffer, int64_t reference);
/* Fills the buffer, unless it holds this version of the array, or gives it to
 * the owners. Both add their connections to the current phase, where they stay
 * until the site uses another inspection. */
void ccopt_gather(int64_t site, ccopt_array *array, ccopt_array *buffer);
void ccopt_scatter(int64_t site, ccopt_array *array, ccopt_array *buffer);
/* ccopt_share (local) puts an array in shared memory, in blocks of 32 to 512
 * bytes. ccopt_shared_element (local) then gives the address of this rank's copy
 * of any element, with the value that it had at the start. With CCOPT_SNAPSHOT,
 * the rank may write its own elements in place meanwhile. ccopt_release is the
 * next call that communicates. It is a barrier, after which the owners of all
 * shared arrays have the elements that were got with `writes`.
 *
 * A `window` that is not null gets a box around the element, with a span for each
 * dimension. Until the barrier, the elements with 0 <= i - lower < extent in each
 * may be read at first + sum((i - lower) * stride), without a call. A rank answers
 * the misses of others in its own, in the barrier, and in ccopt_attend (local). */
void ccopt_share(ccopt_array *array, int64_t block_bytes, int64_t uses, const int64_t *combines);
void *ccopt_shared_element(
  const char *where,
  ccopt_array *array,
  const int64_t *indices,
  int64_t writes,
  ccopt_window *window
);
void ccopt_attend(void);
/* An exchange that only fetches, before the first miss of a loop. Each message is as
 * long as the blocks that hold its elements, and counts for the site of the loop's
 * ccopt_release. */
void ccopt_prefetch(
  int64_t site,
  int64_t block_bytes,
  int64_t count,
  const ccopt_scd *scds,
  ccopt_array *const *arrays
);
void ccopt_release(int64_t site, const ccopt_mapping *home);

/* ---- Arithmetic (all local) --------------------------------------------- */

/* An exact sum of doubles is an array of WORDS words. Two sums add word by word. */
enum { CCOPT_WORDS = 71, CCOPT_TERMS = 512 };
/* C += A B, for reals of 4 or 8 bytes. `extents` has the rows of A, its columns, and
 * the columns of B. For each of C, A and B, `matrices` has the addresses of the
 * elements (1,1), (2,1) and (1,2). */
void ccopt_multiply(int64_t bytes, const int64_t *extents, const int64_t *matrices);
void ccopt_sum_clear(int64_t *sum);
/* Adds at most TERMS doubles, and leaves them undefined. */
void ccopt_sum_add(int64_t *sum, void *terms, int64_t count);
/* Stores the double that is nearest to the sum. */
void ccopt_sum_round(const int64_t *sum, void *value);

/* ---- Testing what a parallel loop presumes (all local) ------------------ */

/* A test fails if it sets a byte that it has read unset, updates one that it
 * has not set, or touches one outside its arrays. */
enum { CCOPT_READS = 0, CCOPT_SETS = 1, CCOPT_UPDATES = 2 };
/* The verdict of an earlier run of the test with this key, 0 or 1. If there is
 * none, it returns -1, and the caller must run the test and end it. */
int64_t ccopt_test_begin(int64_t test, int64_t count, const int64_t *key);
/* Every touch of the array must cover whole grains, whose size is a power of 2. */
void ccopt_test_array(const void *first, int64_t bytes, int64_t grain);
void ccopt_test_touch(const void *first, int64_t bytes, int64_t touch);
/* The verdict, which is 0 if `holds` is. */
int64_t ccopt_test_end(int64_t holds);
/* Rank 0 prints a line on standard error, unless it has printed the same. */
void ccopt_warn(const char *line);

/* ---- Code that rank 0 runs alone (all local) ---------------------------- */

/* Every rank lends the variables that such code may set, in one order. A
 * descriptor is flang's. That of an allocatable stands for whatever it holds at
 * the time. ccopt_reclaim takes back the last `count` variables. The target of a
 * pointer is lent after its ALLOCATE, and reclaimed before its DEALLOCATE. */
void ccopt_lend(void *first, int64_t bytes);
void ccopt_lend_allocatable(const void *descriptor);
void ccopt_reclaim(int64_t count);
void ccopt_lend_target(const void *descriptor);
void ccopt_reclaim_target(const void *descriptor);
/* Rank 0 calls these around the code, and they nest. In between, ccopt_setup,
 * ccopt_broadcast, ccopt_reduce and ccopt_finish do nothing. ccopt_return gives
 * the size of the changes to all that is lent, and ccopt_changes their address.
 * Another rank copies them to its own ccopt_changes, and calls ccopt_follow. */
void ccopt_leave(void);
int64_t ccopt_return(void);
void *ccopt_changes(int64_t bytes);
void ccopt_follow(void);
/* Between these a rank does its own I/O: ccopt_rank gives 0, standard output is
 * open, and the same calls do nothing. Both flush Fortran's standard output. */
void ccopt_enter_local(void);
void ccopt_leave_local(void);
/* Every rank but 0 finishes and exits. */
void ccopt_leave_to_root(void);

/* ---- Checking INDEPENDENT loops (all local) ----------------------------- */

/* Between a begin and its end, it is a fault if an iteration reads what another
 * has written, or writes an array element that another has used. CREATE and NEW
 * clear an element's past, and REDUCE exempts it from the innermost loop and
 * those that begin in it. An event is for `parts` addresses, `step` bytes apart.
 * `name` may be empty. */
enum {
  CCOPT_READ = 0,
  CCOPT_WRITE = 1,
  CCOPT_WRITE_SCALAR = 2,
  CCOPT_CREATE = 3,
  CCOPT_NEW = 4,
  CCOPT_REDUCE = 5
};
void ccopt_check_begin(const char *where);
void ccopt_check_iteration(int64_t index);
void ccopt_check(
  const char *where,
  const char *name,
  const void *element,
  int64_t parts,
  int64_t step,
  int64_t event
);
void ccopt_check_end(void);

#endif
