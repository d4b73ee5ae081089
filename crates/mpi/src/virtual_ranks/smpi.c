/* Passes the calls of a program that was compiled for another MPI on to SimGrid's SMPI.
 *
 * Each rank has its own copy of this code and its variables. mod.rs appends a function for each call, which
 * gives `forward` a signature: two letters for each parameter, of which the first says how it is passed
 * (i: in, r: read by address, o: out, b: both, f: freed, a: an array that is read, m: one that is changed) and the
 * second what it is. `letters` in mod.rs lists those kinds.
 */
#define _GNU_SOURCE
#include "abi.h"
#include "rank.h"
#include <dlfcn.h>
#include <search.h>
#include <smpi/smpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARAMETERS = 13, FIRST_HANDLE = 1 << 20 };
/* The kinds of handle: communicator, group, datatype, request, op, info, error handler, window. */
#define IS_HANDLE(kind) ((kind) >= 'A' && (kind) <= 'Z')

/* One of SMPI's functions, whose name this file defines too. */
#define SMPI(name) ({ \
    static __typeof__(&name) found; \
    found ? found : (found = dlsym(dlopen(NULL, RTLD_LAZY), #name)); \
})

static const struct abi *abi;
#define VALUE(name) MPI_##name,
static const int numbers[] = {NUMBERS(VALUE)};
/* SMPI's handle for each of the program's predefined ones. The first of each kind is the null handle. */
static word *own;
static int predefined_count;
/* Where each kind starts and ends among them. */
static unsigned char kinds[26][2];
#define EACH_PREDEFINED(at, kind) for (int at = kinds[kind - 'A'][0]; at < kinds[kind - 'A'][1]; at++)
static void find_predefined(void);
/* The handles that the rank has made. A free entry holds the next free one. */
static word *made;
static int made_count, first_free = -1;
static int errors_return;

static word inward(char kind, int fortran, word handle) {
    if (fortran || abi->handle_bytes == 4) handle = (int)handle;
    if (handle >= FIRST_HANDLE && handle < FIRST_HANDLE + made_count) return made[handle - FIRST_HANDLE];
    EACH_PREDEFINED(at, kind)
        if (abi->predefined[at].kind && abi->predefined[at].values[fortran] == handle)
            return own[at] == -1 ? (word)MPI_COMM_SELF : own[at];
    return 0;
}

static word outward(char kind, int fortran, word handle) {
    EACH_PREDEFINED(at, kind)
        if (abi->predefined[at].kind && (!handle || own[at] == handle)) return abi->predefined[at].values[fortran];
    int at = first_free;
    if (at >= 0) first_free = made[at];
    else if (((at = made_count++) & (at - 1)) == 0) made = realloc(made, (2 * at + 1) * sizeof *made);
    made[at] = handle;
    return FIRST_HANDLE + at;
}

static word get(int fortran, const void *array, int at) {
    return fortran || abi->handle_bytes == 4 ? ((const int *)array)[at] : ((const word *)array)[at];
}

static void put(int fortran, void *array, int at, word handle) {
    if (fortran || abi->handle_bytes == 4) ((int *)array)[at] = handle;
    else ((word *)array)[at] = handle;
}

static void release(char kind, int fortran, void *array, int at) {
    word number = get(fortran, array, at) - FIRST_HANDLE;
    if (number >= 0 && number < made_count) made[number] = first_free, first_free = number;
    put(fortran, array, at, outward(kind, fortran, 0));
}

/* Between C's handles and Fortran's. */
static word converted(char kind, int from_fortran, word handle) {
    EACH_PREDEFINED(at, kind)
        if (abi->predefined[at].kind && abi->predefined[at].values[from_fortran] == handle) return abi->predefined[at].values[!from_fortran];
    return handle;
}

/* The same constant in the other MPI, if it is one of those from `first` to `last`. */
static int translated(int value, const int *from, const int *to, enum number first, enum number last) {
    for (enum number at = first; at <= last; at++)
        if (from[at] == value) return to[at];
    return value;
}

static int number_inward(char kind, int value) {
    if (kind == '#' || kind == 'n') return value;
    enum number first = kind == 'p' ? ANY_SOURCE : kind == 't' ? ANY_TAG : kind == 'u' ? UNDEFINED : kind == 'd' ? ORDER_C : LOCK_SHARED;
    if (kind == 'z') return 0;
    if (kind == 'h') return value == abi->numbers[UNDEFINED] ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED;
    if (kind == 'e') return translated(value, abi->numbers, numbers, ERR_BUFFER, ERR_OTHER);
    return strchr("ptudk", kind) ? translated(value, abi->numbers, numbers, first, first + !strchr("tu", kind)) : value;
}

/* SMPI's special ranks and tags are unlike any other number that it gives. */
static int number_outward(char kind, int fortran, int value) {
    if (kind == 'c') return translated(value, numbers, abi->numbers, IDENT, UNEQUAL);
    if (kind == 'e') return translated(value, numbers, abi->numbers, ERR_BUFFER, ERR_OTHER);
    return value >= 0 ? value + (kind == 'x' && fortran) : translated(value, numbers, abi->numbers, ANY_SOURCE, UNDEFINED);
}

/* The count and the cancelled flag go where the program's MPI keeps members of its own. */
static void copy_status(char *theirs, MPI_Status *ours, int is_outward) {
    int *members[] = {&ours->MPI_SOURCE, &ours->MPI_TAG, &ours->MPI_ERROR}, *hidden[] = {&ours->count, &ours->cancelled};
    for (int offset = 0, next = 0; offset < abi->status_bytes; offset += 4) {
        int at = 0, *slot = (int *)(theirs + offset);
        while (at < 3 && abi->offsets[at] != offset) at++;
        int *member = at < 3 ? members[at] : next < 2 ? hidden[next++] : NULL;
        if (member && is_outward) *slot = at == 2 ? 0 : number_outward('n', 0, *member);
        else if (member) *member = *slot;
    }
}

static char *terminated(const char *text, size_t length) {
    while (length > 0 && text[length - 1] == ' ') length--;
    return strndup(text, length);
}

/* `twin` names the function that a collective needs for a derived type or an op of the program's. SMPI's quick algorithms
 * copy such types wrongly, and its reductions that do not block leave them unreduced. `arguments` has those of the program.
 * Fortran's end with the error code, and then the lengths of strings. */
static int forward(const char *name, const char *twin, void **function, const char *signature, int may_wait, int fortran, const word *arguments) {
    int count = strlen(signature) / 2, strings = count + 1, has_status = 0;
    word passed[MOST_PARAMETERS] = {0}, scalars[MOST_PARAMETERS] = {0};
    void *copies[MOST_PARAMETERS] = {0};
    int is_derived = 0, peer = -1;
    for (int at = 0; at < count; at++)
        if (signature[2 * at] == 'i' && (signature[2 * at + 1] == 'T' || signature[2 * at + 1] == 'O')) {
            word handle = fortran ? *(int *)arguments[at] : abi->handle_bytes == 4 ? (int)arguments[at] : arguments[at];
            is_derived |= handle >= FIRST_HANDLE && handle < FIRST_HANDLE + made_count;
        }
    /* An array has as many elements as the last count before it. */
    int length = 0, lengths[MOST_PARAMETERS];
    for (int at = 0; at < count; at++) {
        char way = signature[2 * at], kind = signature[2 * at + 1];
        word given = arguments[at];
        void *pointer = (void *)given;
        lengths[at] = way == 'a' || way == 'm' ? length : 1;
        if (way == 'i' && fortran && kind != 'b' && kind != 'w') given = kind == 'l' ? *(word *)given : *(int *)given;
        if (kind == 'b') passed[at] = pointer == abi->in_place[fortran] && pointer ? (word)MPI_IN_PLACE : pointer == abi->bottom[fortran] && is_derived ? (word)MPI_BOTTOM : given;
        else if (kind == 'w') {
            if (fortran) copies[at] = way == 'i' ? terminated(pointer, scalars[at] = arguments[strings++]) : (scalars[at] = arguments[strings++], calloc(1024, 1));
            passed[at] = fortran ? (word)copies[at] : given;
        } else if (kind == 's') {
            has_status = 1;
            if (pointer == abi->no_status[fortran] || pointer == abi->no_statuses[fortran]) continue;
            passed[at] = (word)(copies[at] = calloc(lengths[at] + 1, sizeof(MPI_Status)));
            for (int element = 0; element < lengths[at]; element++)
                copy_status((char *)pointer + element * abi->status_bytes, (MPI_Status *)copies[at] + element, 0);
        } else if (IS_HANDLE(kind) && way != 'i') {
            word *handles = lengths[at] == 1 ? &scalars[at] : (copies[at] = calloc(lengths[at] + 1, sizeof(word)));
            for (int element = 0; way != 'o' && element < lengths[at]; element++) handles[element] = inward(kind, fortran, get(fortran, pointer, element));
            passed[at] = (word)handles;
        } else if (IS_HANDLE(kind)) passed[at] = inward(kind, fortran, given);
        else passed[at] = way == 'i' && kind != 'l' ? number_inward(kind, given) : given;
        if (kind == '#') length = given;
        if (kind == 'p' && way == 'i') peer = passed[at];
        if (kind == 'E' && way == 'i') errors_return = passed[at] == (word)MPI_ERRORS_RETURN;
    }

    if (!*function) *function = dlsym(dlopen(NULL, RTLD_LAZY), name);
    MPI_Request request = MPI_REQUEST_NULL;
    void *called = *function;
    if (is_derived && twin) called = dlsym(dlopen(NULL, RTLD_LAZY), twin), passed[count] = (word)&request;
    word *a = passed;
    ccopt_rank_pause(name + 1, peer, may_wait);
    int error = ((int (*)(word, word, word, word, word, word, word, word, word, word, word, word, word))called)(
        a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11], a[12]);
    if (!error && request) error = SMPI(PMPI_Wait)(&request, MPI_STATUS_IGNORE);
    ccopt_rank_resume();
    /* Other MPIs let a message be received as another datatype. */
    if ((has_status || twin) && error == MPI_ERR_TYPE) error = MPI_SUCCESS;
    if (error && !errors_return) {
        static const char *const causes[] = {FOREACH_ERROR(GENERATE_STRING)};
        ccopt_rank_abort(1, "%s failed with %s", name + 1, error > 0 && error < (int)(sizeof causes / sizeof *causes) ? causes[error] : "an error");
    }

    for (int at = 0, done = -1; at < count; at++) {
        char way = signature[2 * at], kind = signature[2 * at + 1];
        void *pointer = (void *)arguments[at];
        if (way == 'i' || way == 'a' || way == 'r' || error) {
        } else if (kind == 'w' && fortran) {
            size_t used = strnlen(copies[at], scalars[at]);
            memset((char *)memcpy(pointer, copies[at], used) + used, ' ', scalars[at] - used);
        } else if (kind == 's') {
            for (int element = 0; copies[at] && element < (done < 0 ? lengths[at] : done); element++)
                copy_status((char *)pointer + element * abi->status_bytes, (MPI_Status *)copies[at] + element, 1);
        } else if (IS_HANDLE(kind)) {
            const word *handles = (word *)passed[at];
            for (int element = 0; element < lengths[at]; element++)
                if (way == 'o') put(fortran, pointer, element, outward(kind, fortran, handles[element]));
                else if (way == 'f' || !handles[element]) release(kind, fortran, pointer, element);
        } else if (kind != 'l' && kind != 'w') {
            int *values = pointer;
            for (int element = 0; element < (way == 'm' && done >= 0 ? done : lengths[at]); element++) values[element] = number_outward(kind, fortran, values[element]);
            if (kind == '=') done = *values < 0 ? 0 : *values;
        }
        if (copies[at]) free(copies[at]);
    }
    error = number_outward('e', 0, error);
    if (fortran) *(int *)arguments[count] = error;
    return error;
}

/* The calls that need no library, or that SMPI answers in its own way. They get their arguments as SMPI would. */




static int init(void) {
    int error = SMPI(PMPI_Init)(NULL, NULL);
    ccopt_rank_stage = INITIALISED;
    return error;
}

/* The ranks take turns on one thread, so no other thread may call MPI. */
static int query_thread(int *provided) { return *provided = MPI_THREAD_FUNNELED, MPI_SUCCESS; }
static int init_thread(int required, int *provided) { return *provided = required > MPI_THREAD_SINGLE, init(); }
static int initialized(int *flag) { return *flag = ccopt_rank_stage >= INITIALISED, MPI_SUCCESS; }

static int finalize(void) {
    ccopt_rank_stage = FINALISED;
    return SMPI(PMPI_Finalize)();
}

static int abort_all(word comm, int code) { ccopt_rank_resume(), ccopt_rank_abort(code, "MPI_Abort was called with code %d", code); }
static int nothing(void) { return MPI_SUCCESS; }
static int test_inter(word comm, int *flag) { return *flag = 0, MPI_SUCCESS; }

static int get_attr(int fortran, int key, void *value, int *flag) {
    static int largest_tag = 1 << 30;
    if ((*flag = key - (fortran && abi->handle_bytes == 4) == abi->numbers[TAG_UB])) *(word *)value = fortran ? largest_tag : (word)&largest_tag;
    return MPI_SUCCESS;
}
static int get_attr_c(word comm, int key, void *value, int *flag) { return get_attr(0, key, value, flag); }
static int get_attr_fortran(word comm, int key, void *value, int *flag) { return get_attr(1, key, value, flag); }

/* The windows whose memory is SMPI's. */
static void *allocated;
static int by_address(const void *a, const void *b) { return (a > b) - (a < b); }

static int allocate_window(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *window) {
    int error = SMPI(PMPI_Win_allocate)(size, unit, info, comm, base, window);
    if (!error) tsearch(*(void **)base, &allocated, by_address);
    return error;
}

static int window_attr(int fortran, MPI_Win window, int key, void *value, int *flag) {
    static int answer;
    /* MPICH's keys in Fortran are one more than in C. */
    key = translated(key - (fortran && abi->handle_bytes == 4), abi->numbers, numbers, WIN_BASE, WIN_MODEL);
    int is_own = key == MPI_WIN_CREATE_FLAVOR || key == MPI_WIN_MODEL;
    int error = SMPI(PMPI_Win_get_attr)(window, is_own ? MPI_WIN_BASE : key, value, flag);
    if (is_own) {
        answer = abi->numbers[key == MPI_WIN_MODEL ? WIN_UNIFIED : tfind(*(void **)value, &allocated, by_address) ? WIN_FLAVOR_ALLOCATE : WIN_FLAVOR_CREATE];
        *(word *)value = fortran ? answer : (word)&answer;
    } else if (fortran && key != MPI_WIN_BASE && !error && *flag) *(word *)value = **(word **)value;
    return error;
}
static int window_attr_c(MPI_Win window, int key, void *value, int *flag) { return window_attr(0, window, key, value, flag); }
static int window_attr_fortran(MPI_Win window, int key, void *value, int *flag) { return window_attr(1, window, key, value, flag); }

/* Only the tracer's code for topologies and intercommunicators names these, and no call leads there. */
static int unreachable(void) { return MPI_ERR_OTHER; }

__attribute__((constructor(102))) static void start(void) {
    abi = ccopt_abi();
    find_predefined();
    for (int at = 0; at < predefined_count; at++) {
        unsigned char *range = abi->predefined[at].kind ? kinds[abi->predefined[at].kind - 'A'] : NULL;
        if (range && !range[1]) range[0] = at;
        if (range) range[1] = at + 1;
    }
}


