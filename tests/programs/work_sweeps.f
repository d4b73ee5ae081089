! ranks: 1 3
C     Work arrays that are set in pieces, or all at once.
      PROGRAM SWEEPS
      PARAMETER (N = 9, M = 8)
      INTEGER A(N,M), X(N), T(N,2), ALL(0:N), GAP(N), AHEAD(N), SOME(N)
CHPF$ DISTRIBUTE A(*,BLOCK)
      DO 10 J = 1, M
      DO 10 I = 1, N
   10 A(I,J) = MOD(5*I*I + 3*J, 17)
C     A sweep down and up, as in a tridiagonal solve.
      DO 40 J = 1, M
        X(1) = A(1,J)
        DO 20 I = 2, N
   20   X(I) = MOD(A(I,J) + 2*X(I-1), 19)
        DO 25 K = 1, 2
          T(N,K) = X(N) + K
          DO 25 I = N - 1, 1, -1
   25   T(I,K) = MOD(X(I) + T(I+1,K), 13)
        DO 30 I = 1, N
   30   A(I,J) = T(I,1) + 2*T(I,2)
   40 CONTINUE
      PRINT *, A
      DO 70 J = 1, M
        ALL(0) = J
        DO 50 I = 1, N
   50   ALL(I) = A(I,J)
        IF (MOD(J, 3) .EQ. 1) ALL(MOD(A(1,J), N)) = J
        DO 60 I = 1, N
   60   A(I,J) = ALL(MOD(ALL(I), N + 1))
   70 CONTINUE
      PRINT *, A, ALL
C     Each of these reads what the column before left.
      GAP = 1
      DO 90 J = 1, M
        GAP(1) = A(1,J)
        DO 80 I = 3, N
   80   GAP(I) = MOD(A(I,J) + GAP(I-1), 19)
        GAP(2) = GAP(N)
   90 A(1,J) = GAP(N)
      AHEAD = 1
      DO 110 J = 1, M
        AHEAD(N) = A(N,J)
        DO 100 I = 1, N - 1
  100   AHEAD(I) = MOD(A(I,J) + AHEAD(I+1), 19)
  110 A(2,J) = AHEAD(1)
      SOME = 1
      DO 130 J = 1, M
        SOME(1) = A(1,J)
        DO 120 I = 2, N
          IF (MOD(A(I,J), 3) .GT. 0) SOME(I) = A(I,J)
  120   A(I,J) = SOME(I-1)
  130 CONTINUE
      PRINT *, A
      END
