/* Calls for which SMPI 3.32 gives other answers than real MPIs, made of those for which it does not. It follows
 * datatypes.c in one file.
 */

enum { MOST_DIMENSIONS = 32 };

/* Tries each ascending list of factors. MPICH takes the least spread, and of those the last. */
static void closest(int left, int parts, int at, int *factors, int *best) {
    int least = at ? factors[at - 1] : 1;
    if (at < parts - 1) {
        for (factors[at] = least; factors[at] * factors[at] <= left; factors[at]++)
            if (left % factors[at] == 0) closest(left / factors[at], parts, at + 1, factors, best);
    } else if ((factors[at] = left) >= least && (!*best || left - *factors <= best[at] - *best)) memcpy(best, factors, parts * sizeof *best);
}

static int ascending(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

/* Open MPI gives each prime factor, the largest first, to the shortest side. */
static void dealt(int left, int parts, int *sides, int from) {
    if (left == 1) return;
    while (left % from) from++;
    dealt(left / from, parts, sides, from);
    *sides *= from;
    qsort(sides, parts, sizeof *sides, ascending);
}

/* As `fill` in the analysis. */
static int dims_create(int nodes, int count, int *sides) {
    int parts = 0, factors[MOST_DIMENSIONS], best[MOST_DIMENSIONS] = {0};
    for (int at = 0; at < count; at++)
        if (sides[at] == 0) parts++;
        else if (sides[at] < 0 || nodes % sides[at]) return MPI_ERR_DIMS;
        else nodes /= sides[at];
    if (nodes < 1 || parts == 0 || parts > MOST_DIMENSIONS) return nodes == 1 && parts == 0 ? MPI_SUCCESS : MPI_ERR_DIMS;
    if (abi->handle_bytes == 4) closest(nodes, parts, 0, factors, best);
    else {
        for (int at = 0; at < parts; at++) best[at] = 1;
        dealt(nodes, parts, best, 2);
    }
    for (int at = 0; at < count; at++)
        if (sides[at] == 0) sides[at] = best[--parts];
    return MPI_SUCCESS;
}

static int cart_sub(MPI_Comm grid, const int *remain, MPI_Comm *made) {
    int count = 0, kept = 0, colour = 0, me, sides[MOST_DIMENSIONS], periodic[MOST_DIMENSIONS], place[MOST_DIMENSIONS];
    MPI_Comm part;
    int error = SMPI(PMPI_Cartdim_get)(grid, &count) ?: SMPI(PMPI_Cart_get)(grid, MOST_DIMENSIONS, sides, periodic, place);
    for (int at = 0; at < count && !error; at++)
        if (remain[at]) sides[kept] = sides[at], periodic[kept++] = periodic[at];
        else colour = colour * sides[at] + place[at];
    error = error ?: SMPI(PMPI_Comm_rank)(grid, &me) ?: SMPI(PMPI_Comm_split)(grid, colour, me, &part);
    return error ?: kept ? SMPI(PMPI_Cart_create)(part, kept, sides, periodic, 0, made) : (*made = part, MPI_SUCCESS);
}

/* Rank 0 combines the values in order. Each rank gets the result up to `behind` ranks before it. */
static int prefix(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, int behind) {
    int me, size;
    MPI_Request request;
    int error = SMPI(PMPI_Comm_rank)(comm, &me) ?: SMPI(PMPI_Comm_size)(comm, &size);
    if (error || count == 0) return error;
    MPI_Aint each = count * extent_of(type);
    /* The first place is for what rank 0 gets of an exclusive scan, which is nothing. */
    char *all = me == 0 ? calloc((size + 1) * each + TYPE(type).end, 1) : NULL;
    error = SMPI(PMPI_Igather)(from == MPI_IN_PLACE ? to : from, count, type, all + each, count, type, 0, comm, &request) ?: SMPI(PMPI_Wait)(&request, MPI_STATUS_IGNORE);
    for (int rank = 1; me == 0 && rank < size && !error; rank++) error = SMPI(PMPI_Reduce_local)(all + rank * each, all + (rank + 1) * each, count, type, op);
    error = error ?: SMPI(PMPI_Iscatter)(all + !behind * each, count, type, me == 0 && behind ? all : to, count, type, 0, comm, &request);
    error = error ?: SMPI(PMPI_Wait)(&request, MPI_STATUS_IGNORE);
    return free(all), error;
}

static int scan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) { return prefix(from, to, count, type, op, comm, 0); }
static int exscan(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) { return prefix(from, to, count, type, op, comm, 1); }
