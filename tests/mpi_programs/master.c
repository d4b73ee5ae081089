/* ranks: 5; class: dynamic; race: for tasks */
/* A master answers whichever worker asks. The last rank is no worker. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    int rank, size, task = 0;
    MPI_Status status;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0) {
        for (int left = 20, working = size - 2; working > 0; left--) {
            MPI_Recv(&task, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
            MPI_Send(&left, 1, MPI_INT, status.MPI_SOURCE, left > 0, MPI_COMM_WORLD);
            working -= left <= 0;
        }
        puts("done");
    } else if (rank < size - 1)
        do {
            MPI_Send(&task, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
            MPI_Recv(&task, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
        } while (status.MPI_TAG);
    MPI_Finalize();
}
