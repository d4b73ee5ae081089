/* Derived datatypes. It follows smpi.c in one file.
 *
 * SMPI 3.32 steps wrongly from one element of most derived types to the next. So each is flattened here, and SMPI gets the
 * one form that it handles at any count: a structure of basic types, between a marker at 0 and one at the extent.
 */

struct type {
    MPI_Datatype handle;
    /* `lb` and `ub` are its bounds, and `first` and `end` those of its data. */
    MPI_Aint size, lb, ub, first, end;
    int alignment, is_resized, has_bounds, count, room;
    struct block {
        MPI_Aint at, end;
        int count;
        MPI_Datatype basic;
    } *blocks;
};

static void *types;
static int by_handle(const void *a, const void *b) { return by_address(*(void *const *)a, *(void *const *)b); }

/* A basic type is described in `block`. */
static struct type type_of(MPI_Datatype handle, struct block *block) {
    struct type **found = tfind(&handle, &types, by_handle);
    if (found) return **found;
    int size = 0;
    SMPI(PMPI_Type_size)(handle, &size);
    int is_pair = handle == MPI_C_FLOAT_COMPLEX || handle == MPI_2INT || handle == MPI_2FLOAT || handle == MPI_FLOAT_INT;
    *block = (struct block){0, size, 1, handle};
    return (struct type){handle, size, 0, size, 0, size, is_pair ? 4 : handle == MPI_LONG_DOUBLE ? 16 : size > 8 ? 8 : size, 0, 1, 1, 1, block};
}

static void add_block(struct type *type, struct block block) {
    struct block *last = type->count ? &type->blocks[type->count - 1] : NULL;
    if (!last || block.at < type->first) type->first = block.at;
    if (!last || block.end > type->end) type->end = block.end;
    type->size += block.end - block.at;
    if (last && last->basic == block.basic && last->end == block.at) return (void)(last->count += block.count, last->end = block.end);
    if (type->count == type->room) type->blocks = realloc(type->blocks, (type->room = 2 * type->room + 4) * sizeof block);
    type->blocks[type->count++] = block;
}

/* Adds `count` elements of `old`, from `at` bytes on. */
static void add(struct type *type, MPI_Aint at, int count, MPI_Datatype handle) {
    struct block basic;
    struct type old = type_of(handle, &basic);
    MPI_Aint extent = old.ub - old.lb, span = (count - 1) * extent;
    if (count <= 0) return;
    int is_dense = old.count == 1 && old.size == extent;
    for (int element = 0; element < (is_dense ? 1 : count); element++)
        for (struct block *own = old.blocks; own < old.blocks + old.count; own++) {
            MPI_Aint shift = at + element * extent;
            add_block(type, (struct block){own->at + shift, own->end + shift + is_dense * span, own->count * (is_dense ? count : 1), own->basic});
        }
    /* Bounds that were set outrank those of data. */
    if (type->is_resized && !old.is_resized) return;
    if (old.is_resized && !type->is_resized) type->has_bounds = 0, type->is_resized = 1;
    MPI_Aint lb = at + old.lb + (span < 0 ? span : 0), ub = at + old.ub + (span > 0 ? span : 0);
    if (!type->has_bounds || lb < type->lb) type->lb = lb;
    if (!type->has_bounds || ub > type->ub) type->ub = ub;
    if (old.alignment > type->alignment) type->alignment = old.alignment;
    type->has_bounds = 1;
}

static int finish(struct type type, MPI_Datatype *made) {
    int count = type.count + 2, *lengths = calloc(count, sizeof *lengths), error;
    MPI_Aint *places = calloc(count, sizeof *places);
    MPI_Datatype *basics = calloc(count, sizeof *basics);
    for (int at = 0; at < type.count; at++) lengths[at + 1] = type.blocks[at].count, places[at + 1] = type.blocks[at].at, basics[at + 1] = type.blocks[at].basic;
    lengths[0] = lengths[count - 1] = 1, basics[0] = MPI_LB, basics[count - 1] = MPI_UB, places[count - 1] = type.ub - type.lb;
    if (type.count == 1 && type.first == 0 && type.size == type.ub - type.lb) error = SMPI(PMPI_Type_contiguous)(lengths[1], basics[1], made);
    else error = SMPI(PMPI_Type_create_struct)(count, lengths, places, basics, made);
    free(lengths), free(places), free(basics);
    type.handle = *made;
    if (!error) tsearch(memcpy(malloc(sizeof type), &type, sizeof type), &types, by_handle);
    return error;
}

static int type_free(MPI_Datatype *handle) {
    struct type **found = tfind(handle, &types, by_handle), *type = found ? *found : NULL;
    if (type) tdelete(handle, &types, by_handle), free(type->blocks), free(type);
    return SMPI(PMPI_Type_free)(handle);
}

#define TYPE(handle) type_of(handle, &(struct block){0})
static MPI_Aint extent_of(MPI_Datatype handle) {
    struct type type = TYPE(handle);
    return type.ub - type.lb;
}

static int type_size(MPI_Datatype handle, int *size) { return *size = TYPE(handle).size, MPI_SUCCESS; }
static int type_size_x(MPI_Datatype handle, MPI_Count *size) { return *size = TYPE(handle).size, MPI_SUCCESS; }
static int type_get_extent(MPI_Datatype handle, MPI_Aint *lb, MPI_Aint *extent) { return *lb = TYPE(handle).lb, *extent = extent_of(handle), MPI_SUCCESS; }
static int type_get_true_extent(MPI_Datatype handle, MPI_Aint *lb, MPI_Aint *extent) { return *lb = TYPE(handle).first, *extent = TYPE(handle).end - *lb, MPI_SUCCESS; }

/* A constructor whose block `at` has `length` elements of `old`, from `place` on. */
#define BLOCKS(name, length, place, ...) \
    static int name(int count, __VA_ARGS__, MPI_Datatype old, MPI_Datatype *made) { \
        struct type type = {0}; \
        MPI_Aint extent = extent_of(old); \
        for (int at = 0; at < count; at++) add(&type, place, length, old); \
        return finish(type, made); \
    }
BLOCKS(type_vector, length, at * extent * stride, int length, int stride)
BLOCKS(type_create_hvector, length, at * stride, int length, MPI_Aint stride)
BLOCKS(type_indexed, lengths[at], extent * places[at], const int *lengths, const int *places)
BLOCKS(type_create_hindexed, lengths[at], places[at], const int *lengths, const MPI_Aint *places)
BLOCKS(type_create_indexed_block, length, extent * places[at], int length, const int *places)
BLOCKS(type_create_hindexed_block, length, places[at], int length, const MPI_Aint *places)

static int type_contiguous(int count, MPI_Datatype old, MPI_Datatype *made) { return type_vector(1, count, 0, old, made); }
static int type_dup(MPI_Datatype old, MPI_Datatype *made) { return type_contiguous(1, old, made) || SMPI(PMPI_Type_commit)(made); }

static int type_create_struct(int count, const int *lengths, const MPI_Aint *places, const MPI_Datatype *olds, MPI_Datatype *made) {
    struct type type = {0};
    for (int at = 0; at < count; at++) add(&type, places[at], lengths[at], olds[at]);
    if (!type.is_resized && type.alignment > 0) type.ub += (type.alignment - (type.ub - type.lb) % type.alignment) % type.alignment;
    return finish(type, made);
}

static int resized(struct type type, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *made) {
    return type.lb = lb, type.ub = lb + extent, type.is_resized = 1, finish(type, made);
}

static int type_create_resized(MPI_Datatype old, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *made) {
    struct type type = {0};
    return add(&type, 0, 1, old), resized(type, lb, extent, made);
}

static int type_create_subarray(int rank, const int *sizes, const int *parts, const int *starts, int order, MPI_Datatype old, MPI_Datatype *made) {
    struct type type = {0};
    MPI_Aint rows = 1, whole = extent_of(old), extent = whole;
    int fastest = order == MPI_ORDER_C ? rank - 1 : 0, way = order == MPI_ORDER_C ? -1 : 1;
    for (int at = 0; at < rank; at++) rows *= at == fastest ? 1 : parts[at], whole *= sizes[at];
    for (MPI_Aint row = 0; row < rows; row++) {
        MPI_Aint place = starts[fastest], stride = sizes[fastest], rest = row;
        for (int at = fastest + way; at >= 0 && at < rank; stride *= sizes[at], rest /= parts[at], at += way) place += (starts[at] + rest % parts[at]) * stride;
        add(&type, place * extent, parts[fastest], old);
    }
    return resized(type, 0, whole, made);
}

/* SMPI's own takes the data to lie within the extent. */
static int sendrecv_replace(void *data, int count, MPI_Datatype type, int dest, int sendtag, int source, int recvtag, MPI_Comm comm, MPI_Status *status) {
    int bytes = count * TYPE(type).size, position = 0;
    void *packed = malloc(bytes + 1);
    int error = bytes > 0 ? SMPI(PMPI_Pack)(data, count, type, packed, bytes, &position, comm) : MPI_SUCCESS;
    if (!error) error = SMPI(PMPI_Sendrecv)(packed, bytes, MPI_BYTE, dest, sendtag, data, count, type, source, recvtag, comm, status);
    return free(packed), error;
}
