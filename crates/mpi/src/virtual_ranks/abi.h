/* The numbers of the MPI that a program was compiled for. abi.c has them, and smpi.c translates them. */
#include <stddef.h>
#include <stdint.h>

/* An argument of any type. */
typedef intptr_t word;

/* Arrays of two have C's value, and then Fortran's. */
struct predefined {
    char kind;
    word values[2];
};

#define NUMBERS(X) \
    X(ANY_SOURCE) X(PROC_NULL) X(ANY_TAG) X(UNDEFINED) X(ORDER_C) X(ORDER_FORTRAN) X(LOCK_SHARED) X(LOCK_EXCLUSIVE) \
    X(IDENT) X(CONGRUENT) X(SIMILAR) X(UNEQUAL) X(TAG_UB) X(WIN_BASE) X(WIN_SIZE) X(WIN_DISP_UNIT) X(WIN_CREATE_FLAVOR) \
    X(WIN_MODEL) X(WIN_FLAVOR_CREATE) X(WIN_FLAVOR_ALLOCATE) X(WIN_UNIFIED) X(ERR_BUFFER) X(ERR_COUNT) X(ERR_TYPE) X(ERR_TAG) X(ERR_COMM) \
    X(ERR_RANK) X(ERR_ROOT) X(ERR_GROUP) X(ERR_OP) X(ERR_TOPOLOGY) X(ERR_DIMS) X(ERR_ARG) X(ERR_TRUNCATE) X(ERR_REQUEST) \
    X(ERR_IN_STATUS) X(ERR_OTHER)
#define POSITION(name) name,
enum number { NUMBERS(POSITION) NUMBER_COUNT };

struct abi {
    int handle_bytes, status_bytes;
    /* Of the source, the tag and the error in a status. */
    int offsets[3];
    int numbers[NUMBER_COUNT];
    void *in_place[2], *bottom[2], *no_status[2], *no_statuses[2];
    const struct predefined *predefined;
};

const struct abi *ccopt_abi(void);
