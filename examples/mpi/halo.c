/* Diffusion on a periodic grid of ranks, with a halo exchange and a reduction in each step.
 * Its argument is the number of steps.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 32 };
static double u[N + 2][N + 2], next[N + 2][N + 2];

static void shift(double *from, double *to, MPI_Datatype edge, int dest, int source, MPI_Comm grid) {
    MPI_Sendrecv(from, 1, edge, dest, 0, to, 1, edge, source, 0, grid, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int steps = argc > 1 ? atoi(argv[1]) : 10, rank, size, sides[2] = {0, 0}, periodic[2] = {1, 1}, up, down, left, right;
    double total = 0;
    MPI_Comm grid;
    MPI_Datatype row, column;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Dims_create(size, 2, sides);
    MPI_Cart_create(MPI_COMM_WORLD, 2, sides, periodic, 0, &grid);
    MPI_Cart_shift(grid, 0, 1, &up, &down);
    MPI_Cart_shift(grid, 1, 1, &left, &right);
    MPI_Type_contiguous(N, MPI_DOUBLE, &row);
    MPI_Type_vector(N, 1, N + 2, MPI_DOUBLE, &column);
    MPI_Type_commit(&row);
    MPI_Type_commit(&column);
    u[1][1] = rank == 0 ? 1000 : 0;
    for (int step = 0; step < steps; step++) {
        shift(&u[1][1], &u[N + 1][1], row, up, down, grid);
        shift(&u[N][1], &u[0][1], row, down, up, grid);
        shift(&u[1][1], &u[1][N + 1], column, left, right, grid);
        shift(&u[1][N], &u[1][0], column, right, left, grid);
        total = 0;
        for (int i = 1; i <= N; i++)
            for (int j = 1; j <= N; j++) total += next[i][j] = (u[i - 1][j] + u[i + 1][j] + u[i][j - 1] + u[i][j + 1]) / 4;
        memcpy(u, next, sizeof u);
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, grid);
    }
    if (rank == 0) printf("heat: %.1f\n", total);
    MPI_Finalize();
}
