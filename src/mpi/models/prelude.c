/* What the analysis takes some library functions to do. None of this is ever run.
 *
 * A call of F becomes one of `ccopt_model_F`, or of `ccopt_reads_F` with the number of the input
 * that it reads first. Both are inlined. MPI's constants are appended.
 */
#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#define MODEL __attribute__((always_inline))

int64_t ccopt_input_integer(int input);
float ccopt_input_single(int input);
double ccopt_input_double(int input);
/* These write unknown bytes through their pointers. */
int ccopt_input_bytes(int input, void *start);
void ccopt_compute(void *start);

const intptr_t ccopt_constant_handle_bytes = sizeof(MPI_Comm);
const intptr_t ccopt_constant_status_bytes = sizeof(MPI_Status);
const intptr_t ccopt_constant_source_offset = offsetof(MPI_Status, MPI_SOURCE);

/* A descriptor, as flang's ISO_Fortran_binding.h lays it out. */
struct box {
    char *base;
    int64_t bytes;
    int version;
    unsigned char rank;
    signed char type;
    unsigned char attribute, extra;
    struct {
        int64_t lower, extent, stride;
    } dimensions[];
};
enum { ALLOCATABLE = 2, FLOAT = 27, DOUBLE = 28, CHARACTER = 40, STRUCT = 42 };

/* C++'s `new`. */
MODEL void *ccopt_model__Znwm(size_t bytes) { return __builtin_malloc(bytes); }
MODEL void *ccopt_model__Znam(size_t bytes) { return __builtin_malloc(bytes); }

/* Each rank runs its static initialisers once. */
MODEL int ccopt_model___cxa_guard_acquire(char *is_done) { return !*is_done; }
MODEL void ccopt_model___cxa_guard_release(char *is_done) { *is_done = 1; }

/* Exit handlers and the destructors of static objects, which may be what calls MPI_Finalize. */
static struct handler {
    void (*function)(void *), *argument;
    struct handler *earlier;
} *last_handler;

MODEL int ccopt_model___cxa_atexit(void (*function)(void *), void *argument) {
    struct handler *handler = __builtin_malloc(sizeof *handler);
    *handler = (struct handler){function, argument, last_handler};
    return last_handler = handler, 0;
}

MODEL int ccopt_model_atexit(void (*function)(void *)) { return ccopt_model___cxa_atexit(function, 0); }

MODEL void ccopt_exits(void) {
    for (struct handler *handler = last_handler; handler; handler = handler->earlier) handler->function(handler->argument);
}

MODEL void *ccopt_model_calloc(size_t count, size_t bytes) {
    return __builtin_memset(__builtin_malloc(count * bytes), 0, count * bytes);
}

/* What lies past the old object's end is undefined there too. */
MODEL void *ccopt_model_realloc(void *old, size_t bytes) {
    void *new = __builtin_malloc(bytes);
    return old ? __builtin_memcpy(new, old, bytes) : new;
}

MODEL void *ccopt_model_aligned_alloc(size_t alignment, size_t bytes) { return __builtin_malloc(bytes); }

MODEL int ccopt_model_posix_memalign(void **made, size_t alignment, size_t bytes) {
    *made = __builtin_malloc(bytes);
    return 0;
}

MODEL int ccopt_model_MPI_Alloc_mem(MPI_Aint bytes, MPI_Info info, void **made) {
    return ccopt_model_posix_memalign(made, 0, bytes);
}

/* A communicator that the program makes has one number in both languages. */
MODEL int ccopt_model_MPI_Comm_c2f(MPI_Comm comm) {
    return comm == MPI_COMM_WORLD ? FORTRAN_WORLD : comm == MPI_COMM_SELF ? FORTRAN_SELF : comm == MPI_COMM_NULL ? FORTRAN_NULL : (intptr_t)comm;
}

MODEL MPI_Comm ccopt_model_MPI_Comm_f2c(int comm) {
    return comm == FORTRAN_WORLD ? MPI_COMM_WORLD : comm == FORTRAN_SELF ? MPI_COMM_SELF : comm == FORTRAN_NULL ? MPI_COMM_NULL : (MPI_Comm)(intptr_t)comm;
}

MODEL static int64_t elements(const struct box *box) {
    int64_t count = 1;
    for (int at = 0; at < box->rank; at++) count *= box->dimensions[at].extent;
    return count;
}

MODEL static char *element(const struct box *box, int64_t number) {
    int64_t offset = 0;
    for (int at = 0; at < box->rank; at++) {
        offset += number % box->dimensions[at].extent * box->dimensions[at].stride;
        number /= box->dimensions[at].extent;
    }
    return box->base + offset;
}

MODEL static int allocate(struct box *box) {
    int64_t bytes = box->bytes;
    for (int at = 0; at < box->rank; at++) {
        box->dimensions[at].stride = bytes;
        bytes *= box->dimensions[at].extent;
    }
    box->base = __builtin_malloc(bytes);
    /* Default initialisation. */
    if (box->type == STRUCT) ccopt_compute(box->base);
    return 0;
}

MODEL static void bound(struct box *box, int at, int64_t lower, int64_t upper) {
    box->dimensions[at].lower = upper < lower ? 1 : lower;
    box->dimensions[at].extent = upper < lower ? 0 : upper - lower + 1;
}

#define ALLOCATION(Kind) \
    MODEL void ccopt_model__FortranA##Kind##SetBounds(struct box *box, int at, int64_t lower, int64_t upper) { \
        bound(box, at, lower, upper); \
    } \
    MODEL int ccopt_model__FortranA##Kind##Allocate(struct box *box) { return allocate(box); } \
    MODEL int ccopt_model__FortranA##Kind##Deallocate(struct box *box) { \
        box->base = 0; \
        return 0; \
    }
ALLOCATION(Allocatable)
ALLOCATION(Pointer)

MODEL static void pad(char *to, int64_t room, const char *from, int64_t length) {
    __builtin_memmove(to, from, length < room ? length : room);
    if (length < room) __builtin_memset(to + length, ' ', room - length);
}

MODEL void ccopt_model__FortranAAssign(struct box *to, const struct box *from) {
    if (to->type == CHARACTER && to->rank == 0) {
        if (to->attribute == ALLOCATABLE) to->base = __builtin_malloc(to->bytes = from->bytes);
        return pad(to->base, to->bytes, from->base, from->bytes);
    }
    if (to->attribute == ALLOCATABLE && from->rank == to->rank) {
        int is_alike = to->base != 0;
        for (int at = 0; at < to->rank; at++) is_alike &= to->dimensions[at].extent == from->dimensions[at].extent;
        if (!is_alike) {
            for (int at = 0; at < to->rank; at++) to->dimensions[at] = from->dimensions[at];
            allocate(to);
        }
    }
    if (to->type == STRUCT || to->bytes != from->bytes) return ccopt_compute(to->base);
    /* The two may overlap. */
    int64_t count = elements(to), bytes = to->bytes;
    char *copy = __builtin_malloc(count * bytes);
    for (int64_t at = 0; at < count; at++) __builtin_memcpy(copy + at * bytes, element(from, at), bytes);
    for (int64_t at = 0; at < count; at++) __builtin_memcpy(element(to, at), copy + at * bytes, bytes);
}

MODEL void ccopt_model__FortranAAssignTemporary(struct box *to, const struct box *from) {
    ccopt_model__FortranAAssign(to, from);
}

MODEL static void store_integer(void *to, int64_t bytes, int64_t value) {
    if (bytes == 4) *(int32_t *)to = value;
    else if (bytes == 8) *(int64_t *)to = value;
    else if (bytes == 2) *(int16_t *)to = value;
    else *(int8_t *)to = value;
}

MODEL static int integer(int input, void *to, int64_t bytes) {
    return store_integer(to, bytes, ccopt_input_integer(input)), 1;
}

MODEL _Bool ccopt_reads__FortranAioInputInteger(int input, void *unit, void *to, int kind) { return integer(input, to, kind); }

MODEL _Bool ccopt_reads__FortranAioInputLogical(int input, void *unit, void *to) { return integer(input, to, 1); }

MODEL _Bool ccopt_reads__FortranAioInputReal32(int input, void *unit, float *to) {
    *to = ccopt_input_single(input);
    return 1;
}

MODEL _Bool ccopt_reads__FortranAioInputReal64(int input, void *unit, double *to) {
    *to = ccopt_input_double(input);
    return 1;
}

MODEL _Bool ccopt_reads__FortranAioInputDescriptor(int input, void *unit, const struct box *to) {
    int64_t count = elements(to);
    /* The codes of the integers and the logicals. */
    int is_integer = to->type <= 24 || to->type == 39;
    if (count > 1024 || !(is_integer || to->type == FLOAT || to->type == DOUBLE)) ccopt_input_bytes(input, to->base);
    else
        for (int64_t at = 0; at < count; at++) {
            if (is_integer) integer(input, element(to, at), to->bytes);
            else if (to->type == FLOAT) *(float *)element(to, at) = ccopt_input_single(input);
            else *(double *)element(to, at) = ccopt_input_double(input);
        }
    return 1;
}

MODEL static int words(int input, const struct box *text, const struct box *length, const struct box *message) {
    if (text) ccopt_input_bytes(input, text->base);
    if (length) integer(input, length->base, length->bytes);
    if (message) ccopt_input_bytes(input, message->base);
    return ccopt_input_integer(input);
}

MODEL int ccopt_reads__FortranAGetCommandArgument(int input, int number, struct box *text, struct box *length, struct box *message) {
    return words(input, text, length, message);
}

MODEL int ccopt_reads__FortranAGetCommand(int input, struct box *text, struct box *length, struct box *message) {
    return words(input, text, length, message);
}

MODEL int ccopt_reads__FortranAGetEnvVariable(int input, struct box *name, struct box *text, struct box *length, _Bool trims, struct box *message) {
    return words(input, text, length, message);
}
