/* ranks: 8; class: persistent; input: 3; value: distance=3 */
/* Rank 0 reads how far to shift. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, size, distance, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0 && scanf("%d", &distance) != 1) MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Bcast(&distance, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (int step = 0; step < 10; step++)
        MPI_Sendrecv_replace(&token, 1, MPI_INT, (rank + distance) % size, 0, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 0) puts("done");
    MPI_Finalize();
}
