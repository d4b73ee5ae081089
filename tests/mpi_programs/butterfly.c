/* ranks: 8; class: static */
/* Rank 0 makes a table of everyone's partners, and scatters it. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static long exchange(long value, const int *partners, int stages) {
    if (stages == 0) return value;
    long other;
    MPI_Sendrecv(&value, 1, MPI_LONG, *partners, 0, &other, 1, MPI_LONG, *partners, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return exchange(value + other, partners + 1, stages - 1);
}

int main(int argc, char **argv) {
    int rank, size, partners[32], *table = NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int stages = (int)(log(size + 0.5) / log(2));
    if (rank == 0) {
        table = malloc(size * stages * sizeof *table);
        for (int at = 0; at < size * stages; at++) table[at] = at / stages ^ 1 << at % stages;
    }
    MPI_Scatter(table, stages, MPI_INT, partners, stages, MPI_INT, 0, MPI_COMM_WORLD);
    if (exchange(rank, partners, stages) == size * (size - 1) / 2 && rank == 0) puts("done");
    MPI_Finalize();
}
