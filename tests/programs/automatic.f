! ranks: 4; options: --auto
C     Private scalars and arrays, induction variables and reductions,
C     across calls and through COMMON.
      PROGRAM PLAIN
      PARAMETER (N = 96)
      COMMON /GRID/ A(N,N), B(N,N)
      DOUBLE PRECISION A, B, C(N*N), ROW(N), TOTAL, T
      DO 10 J = 1, N
      DO 10 I = 1, N
   10 A(I,J) = MOD(3*I + 7*J, 19)
      DO 60 ITER = 1, 50
        DO 30 J = 1, N
          DO 20 I = 1, N
   20     ROW(I) = MOD(A(I,J) + I, 5D0)
          DO 30 I = 1, N
            T = ROW(N + 1 - I)
            B(I,J) = T + ROW(I)
   30   CONTINUE
        CALL SMOOTH
        K = 0
        DO 40 J = 1, N
        DO 40 I = 1, N
          K = K + 1
   40   C(K) = A(I,J)
        TOTAL = 0
        DO 50 I = 1, N*N
   50   TOTAL = TOTAL + C(I)
   60 CONTINUE
      PRINT *, TOTAL, T, K, ROW(3)
      END

      SUBROUTINE SMOOTH
      PARAMETER (N = 96)
      COMMON /GRID/ A(N,N), B(N,N)
      DOUBLE PRECISION A, B
      DO 10 J = 2, N - 1
      DO 10 I = 1, N
   10 A(I,J) = B(I,J-1) + B(I,J+1)
      END
