/* ranks: 6; class: static */
/* Sweeps from two corners of a grid that a search finds. The direction comes from a function pointer. */
#include <mpi.h>
#include <stdio.h>

static int rank, size, columns = 1;

static int forwards(void) { return 1; }
static int backwards(void) { return -1; }
static int (*const sweeps[])(void) = {forwards, backwards};

static int beside(int down, int across) {
    int row = rank / columns + down, column = rank % columns + across;
    return row < 0 || row >= size / columns || column < 0 || column >= columns ? -1 : row * columns + column;
}

int main(int argc, char **argv) {
    float plane[8] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    while (columns * columns < size || size % columns) columns++;
    for (int sweep = 0; sweep < 2; sweep++)
        for (int k = 0, way = sweeps[sweep](); k < 100; k++) {
            for (int axis = 0, from; axis < 2; axis++)
                if ((from = beside(-way * axis, -way * !axis)) >= 0)
                    MPI_Recv(plane, 8, MPI_FLOAT, from, k, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            for (int axis = 0, to; axis < 2; axis++)
                if ((to = beside(way * axis, way * !axis)) >= 0) MPI_Send(plane, 8, MPI_FLOAT, to, k, MPI_COMM_WORLD);
        }
    if (rank == 0) puts("done");
    MPI_Finalize();
}
