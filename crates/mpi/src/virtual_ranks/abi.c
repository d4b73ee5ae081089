/* Describes the program's own MPI, whose header this includes. mod.rs appends its predefined handles. */
#include "abi.h"
#include <mpi.h>

/* The COMMON blocks of mpif.h, under Open MPI and under MPICH. */
#define BLOCK __attribute__((weak)) extern int
BLOCK mpi_fortran_in_place_[], mpi_fortran_bottom_[], mpi_fortran_status_ignore_[], mpi_fortran_statuses_ignore_[];
BLOCK mpipriv1_[], mpipriv2_[];

/* The tracer looks for these in the library. */
MPI_Fint *MPI_F_STATUS_IGNORE, *MPI_F_STATUSES_IGNORE;
void *MPIR_F_MPI_IN_PLACE;

static const struct predefined *predefined(void);

const struct abi *ccopt_abi(void) {
    static struct abi abi;
    MPI_F_STATUS_IGNORE = mpipriv1_ ? mpipriv1_ + 2 : mpi_fortran_status_ignore_;
    MPI_F_STATUSES_IGNORE = mpipriv2_ ? mpipriv2_ : mpi_fortran_statuses_ignore_;
    MPIR_F_MPI_IN_PLACE = mpipriv1_ ? mpipriv1_ + 1 : mpi_fortran_in_place_;
#define VALUE(name) MPI_##name,
    abi = (struct abi){
        sizeof(MPI_Comm),
        sizeof(MPI_Status),
        {offsetof(MPI_Status, MPI_SOURCE), offsetof(MPI_Status, MPI_TAG), offsetof(MPI_Status, MPI_ERROR)},
        {NUMBERS(VALUE)},
        {MPI_IN_PLACE, MPIR_F_MPI_IN_PLACE},
        {MPI_BOTTOM, mpipriv1_ ? mpipriv1_ : mpi_fortran_bottom_},
        {MPI_STATUS_IGNORE, MPI_F_STATUS_IGNORE},
        {MPI_STATUSES_IGNORE, MPI_F_STATUSES_IGNORE},
        predefined(),
    };
    return &abi;
}
