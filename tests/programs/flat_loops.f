! ranks: 1 4 6; input: 5 7
C     Routines for vectors that are given all of an array, or several
C     whole columns.
      PROGRAM FLAT
      INTEGER A(4,6), B(0:3,6), C(3,4,5), DOT
      INTEGER, ALLOCATABLE :: D(:,:)
CHPF$ DISTRIBUTE (BLOCK,BLOCK) :: A, D
CHPF$ DISTRIBUTE B(*,CYCLIC)
CHPF$ DISTRIBUTE C(*,BLOCK,BLOCK)
      CALL COUNT(24, A)
      CALL COUNT(24, B)
      CALL ADD(12, A(1,3), B(0,2))
      CALL COUNT(60, C)
      CALL COUNT(24, C(1,1,3))
      PRINT *, A, B, C, DOT(24, A, B), DOT(60, C, C)
      READ *, M, N
      ALLOCATE (D(M,N))
      CALL COUNT(M*N, D)
      PRINT *, D, DOT(M*N, D, D)
      END

      SUBROUTINE COUNT(N, X)
      INTEGER X(N)
      DO 10 I = 1, N
   10 X(I) = MOD(I*I, 31)
      END

      SUBROUTINE ADD(N, X, Y)
      INTEGER X(*), Y(0:*)
      DO 10 I = 0, N - 1
   10 Y(I) = Y(I) + 2*X(I+1)
      END

      INTEGER FUNCTION DOT(N, X, Y)
      INTEGER X(N), Y(N)
      DOT = 0
      DO 10 I = 1, N
   10 DOT = DOT + X(I)*Y(I)
      END
