/* ranks: 12; class: static */
/* A periodic lattice with four neighbours, on persistent requests. Columns go as a vector type. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define N 6

struct lattice {
    MPI_Comm comm;
    int neighbours[4];
    double (*cells)[N + 2];
};

static void set_up(struct lattice *lattice) {
    int size, dims[2] = {0, 0}, periods[2] = {1, 1};
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 2, dims);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &lattice->comm);
    for (int d = 0; d < 2; d++) MPI_Cart_shift(lattice->comm, d, 1, &lattice->neighbours[2 * d], &lattice->neighbours[2 * d + 1]);
    lattice->cells = calloc(N + 2, sizeof *lattice->cells);
}

int main(int argc, char **argv) {
    struct lattice l;
    MPI_Request requests[8];
    MPI_Datatype column;
    int rank;
    double change;
    MPI_Init(&argc, &argv);
    set_up(&l);
    MPI_Comm_rank(l.comm, &rank);
    MPI_Type_vector(N, 1, N + 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&column);
    double *edges[4] = {&l.cells[1][1], &l.cells[N][1], &l.cells[1][1], &l.cells[1][N]};
    double *halos[4] = {&l.cells[0][1], &l.cells[N + 1][1], &l.cells[1][0], &l.cells[1][N + 1]};
    for (int side = 0; side < 4; side++) {
        MPI_Datatype type = side < 2 ? MPI_DOUBLE : column;
        MPI_Send_init(edges[side], side < 2 ? N : 1, type, l.neighbours[side], side, l.comm, &requests[side]);
        MPI_Recv_init(halos[side], side < 2 ? N : 1, type, l.neighbours[side], side ^ 1, l.comm, &requests[4 + side]);
    }
    l.cells[2][2] = rank;
    do {
        MPI_Startall(8, requests);
        MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
        change = 0;
        for (int i = 1; i <= N; i++)
            for (int j = 1; j <= N; j++) {
                double old = l.cells[i][j];
                l.cells[i][j] = (l.cells[i - 1][j] + l.cells[i + 1][j] + l.cells[i][j - 1] + l.cells[i][j + 1]) / 4;
                change += (old - l.cells[i][j]) * (old - l.cells[i][j]);
            }
        MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, l.comm);
    } while (change > 0.1);
    if (rank == 0) puts("done");
    MPI_Finalize();
}
