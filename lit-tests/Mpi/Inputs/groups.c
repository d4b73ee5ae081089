/* Grids, groups and reductions in rank order. Each rank's answers are printed by rank 0. */
#include <mpi.h>
#include <stdio.h>

static int me, n;

static void show(const char *what, int value) {
    int all[64];
    value = value == MPI_PROC_NULL ? -100 : value == MPI_UNDEFINED ? -200 : value;
    MPI_Gather(&value, 1, MPI_INT, all, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (me == 0) printf("\n%s:", what);
    for (int at = 0; me == 0 && at < n; at++) printf(" %d", all[at]);
}

/* Composes functions a * x + b, which is associative and not commutative. */
static void compose(void *from, void *to, int *count, MPI_Datatype *type) {
    int *f = from, *g = to;
    g[1] = (f[0] * g[1] + f[1]) % 1009, g[0] = f[0] * g[0] % 1009;
}

int main(int argc, char **argv) {
    MPI_Comm grid, plane, line, copy, some;
    MPI_Group world, odd, first, both;
    MPI_Datatype pair;
    MPI_Op op;
    MPI_Request request;
    int a, b, place[3];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &me);
    MPI_Comm_size(MPI_COMM_WORLD, &n);
    for (int count = 1; count < 5 && me == 0; count++) {
        unsigned sum = 0;
        for (int nodes = 1; nodes < 1100; nodes++) {
            int sides[4] = {0, nodes % 6 ? 0 : 3 * (count > 2)};
            MPI_Dims_create(nodes, count, sides);
            for (int at = 0; at < count; at++) sum = 31 * sum + sides[at];
        }
        printf("%x ", sum);
    }
    MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){2, 3, 2}, (int[]){0, 1, 0}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0, 1, 1}, &plane);
    MPI_Cart_sub(plane, (int[]){1, 0}, &line);
    MPI_Comm_dup(plane, &copy);
    MPI_Cart_shift(copy, 1, 1, &a, &b), show("left", a), show("right", b);
    MPI_Cart_shift(line, 0, -4, &a, &b), show("source", a), show("dest", b);
    MPI_Comm_rank(plane, &a), MPI_Cart_coords(plane, a, 2, place), show("place", 10 * place[0] + place[1]);
    MPI_Cart_rank(grid, (int[]){1, me - 5, 0}, &a), show("rank", a);
    MPI_Allreduce(&me, &a, 1, MPI_INT, MPI_SUM, line), show("line", a);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{11, 1, -2}}, &odd);
    MPI_Group_incl(world, 3, (int[]){2, 1, 0}, &first);
    MPI_Group_union(first, odd, &both), MPI_Group_rank(both, &a), show("union", a);
    MPI_Group_intersection(odd, first, &both), MPI_Group_rank(both, &a), show("intersection", a);
    MPI_Group_difference(odd, first, &both), MPI_Group_rank(both, &a), show("difference", a);
    MPI_Comm_create(MPI_COMM_WORLD, both, &some), a = me;
    if (some != MPI_COMM_NULL) MPI_Bcast(&a, 1, MPI_INT, 1, some);
    show("created", a);
    MPI_Type_contiguous(2, MPI_INT, &pair), MPI_Type_commit(&pair), MPI_Op_create(compose, 0, &op);
    for (int is_derived = 0; is_derived < 2; is_derived++) {
        MPI_Datatype type = is_derived ? pair : MPI_2INT;
        int own[] = {me + 2, 7 * me}, got[] = {0, 0};
        MPI_Reduce(own, got, 1, type, op, 5, MPI_COMM_WORLD), show("reduce", me == 5 ? got[1] : 0);
        MPI_Allreduce(own, got, 1, type, op, MPI_COMM_WORLD), show("allreduce", got[1]);
        MPI_Iallreduce(own, got, 1, type, op, MPI_COMM_WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE), show("later", got[1]);
        MPI_Scan(own, got, 1, type, op, MPI_COMM_WORLD), show("scan", got[1]);
        MPI_Exscan(MPI_IN_PLACE, own, 1, type, op, MPI_COMM_WORLD), show("exscan", me ? own[1] : 0);
    }
    MPI_Finalize();
}
