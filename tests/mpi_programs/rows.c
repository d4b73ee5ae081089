/* ranks: 12; class: static; backend: mpi */
/* Rings in the rows of a split, in the columns of a grid, and in a group. Keys reverse the rows. */
#include <mpi.h>
#include <stdio.h>

static void pass_round(MPI_Comm comm) {
    int rank, size, token = 0;
    if (comm == MPI_COMM_NULL) return;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + 1) % size, 0, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
    MPI_Bcast(&token, 1, MPI_INT, size - 1, comm);
}

int main(int argc, char **argv) {
    int rank, dims[] = {3, 4}, periods[] = {0, 0}, remain[] = {1, 0}, chosen[] = {11, 0, 5}, all[12], counts[12], at[12];
    MPI_Comm row, grid, column, copy, few;
    MPI_Group world, some;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank < 8 ? rank / 4 : MPI_UNDEFINED, -rank, &row);
    MPI_Cart_create(MPI_COMM_WORLD, 2, dims, periods, 0, &grid);
    MPI_Cart_sub(grid, remain, &column);
    MPI_Comm_dup(column, &copy);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 3, chosen, &some);
    MPI_Comm_create(MPI_COMM_WORLD, some, &few);
    pass_round(row);
    pass_round(copy);
    pass_round(few);
    for (int other = 0; other < 12; other++) counts[other] = other / 2 == rank / 2, at[other] = other;
    MPI_Alltoallv(at, counts, at, MPI_INT, all, counts, at, MPI_INT, MPI_COMM_WORLD);
    MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, 2, MPI_COMM_WORLD);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, grid);
    if (rank == 0) puts("done");
    MPI_Finalize();
}
