C ranks: 8; class: static
C A table of partners, in a COMMON block beside an array of data.
      PROGRAM BUTFLY
      INCLUDE 'mpif.h'
      COMMON /ALL/ KEYS(200000), NPART(20), NSTAGE
      INTEGER STATUS(MPI_STATUS_SIZE)
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, NP, IERR)
      CALL TABLE(ME, NP)
      KEYS(1) = ME
      DO 10 I = 2, 200000
   10 KEYS(2 + MOD(KEYS(I - 1) + I, 199999)) = MOD(I, 7)
      DO 20 I = 1, NSTAGE
        CALL MPI_IRECV(NEW, 1, MPI_INTEGER, NPART(I), I,
     &                 MPI_COMM_WORLD, IREQ, IERR)
        CALL MPI_SEND(KEYS, 1, MPI_INTEGER, NPART(I), I,
     &                MPI_COMM_WORLD, IERR)
        CALL MPI_WAIT(IREQ, STATUS, IERR)
   20 KEYS(1) = KEYS(1) + NEW
      IF (ME .EQ. 0 .AND. KEYS(1) .EQ. NP*(NP-1)/2) PRINT '(A)', 'done'
      CALL MPI_FINALIZE(IERR)
      END

      SUBROUTINE TABLE(ME, NP)
      COMMON /ALL/ KEYS(200000), NPART(20), NSTAGE
      NSTAGE = 0
      IHALF = NP
   10 IF (IHALF .EQ. 1) RETURN
      NSTAGE = NSTAGE + 1
      NPART(NSTAGE) = ME/IHALF*IHALF + MOD(ME + IHALF/2, IHALF)
      IHALF = IHALF/2
      GOTO 10
      END
