/* ranks: 8; class: static */
/* A recursive V-cycle on a line. Half of the ranks drop out at each coarser level. */
#include <mpi.h>
#include <stdio.h>

typedef struct {
    int rank, size, stride, left, right;
} level;

static void smooth(level at, double *u) {
    MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, at.left, 0, &u[2], 1, MPI_DOUBLE, at.right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(&u[1], 1, MPI_DOUBLE, at.right, 1, &u[0], 1, MPI_DOUBLE, at.left, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    u[1] = (u[0] + u[1] + u[2]) / 3;
    at.left = at.right = 0;
}

static void cycle(level at, double *u) {
    at.left = at.rank >= at.stride ? at.rank - at.stride : MPI_PROC_NULL;
    at.right = at.rank + at.stride < at.size ? at.rank + at.stride : MPI_PROC_NULL;
    smooth(at, u);
    level coarse = at;
    coarse.stride *= 2;
    if (coarse.stride < at.size && at.rank % coarse.stride == 0) cycle(coarse, u);
    smooth(at, u);
}

int main(int argc, char **argv) {
    level finest = {.stride = 1};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &finest.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &finest.size);
    double u[3] = {0, finest.rank, 0};
    for (int step = 0; step < 20; step++) cycle(finest, u);
    if (finest.rank == 0) puts("done");
    MPI_Finalize();
}
