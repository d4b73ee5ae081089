! ranks: 1 3 4
C     Elimination in the old style: library routines take the first
C     element of a column. FILL does run on into later columns.
      PROGRAM COLUMN
      PARAMETER (N = 22, LDA = 23)
      DOUBLE PRECISION A(LDA,N), B(5,4,3)
      INTEGER IPVT(N)
CHPF$ DISTRIBUTE A(*,CYCLIC)
CHPF$ DISTRIBUTE B(*,BLOCK,BLOCK)
      DO 10 J = 1, N
      DO 10 I = 1, LDA
   10 A(I,J) = MOD(7*I*I + 3*J*J*J + I*J, 19) - 9 + I / 32D0
      CALL FACTOR(A, LDA, N, IPVT)
      WRITE (*, '(22I3)') (IPVT(I), I = 1, N - 1)
      WRITE (*, '(6F12.4)') (A(I,I), I = 1, N)
      B = 1
      DO 20 K = 1, 3
      DO 20 J = 1, 4
   20 CALL SCALE(4, DBLE(J + K), B(2,J,K))
      CALL FILL(7, B(4,4,1))
      WRITE (*, '(20F4.0)') B
      END

      SUBROUTINE FACTOR(A, LDA, N, IPVT)
      DOUBLE PRECISION A(LDA,1), T
      INTEGER IPVT(1)
      DO 30 K = 1, N - 1
        L = LARGST(N - K + 1, A(K,K)) + K - 1
        IPVT(K) = L
        IF (A(L,K) .EQ. 0) GO TO 30
        T = A(L,K)
        A(L,K) = A(K,K)
        A(K,K) = T
        CALL SCALE(N - K, -1 / A(K,K), A(K+1,K))
        DO 20 J = K + 1, N
          T = A(L,J)
          IF (L .EQ. K) GO TO 10
          A(L,J) = A(K,J)
          A(K,J) = T
   10     CALL ADD(N - K, T, A(K+1,K), 1, A(K+1,J), 1)
   20   CONTINUE
   30 CONTINUE
      END

      FUNCTION LARGST(N, X)
      DOUBLE PRECISION X(*), BEST
      LARGST = 1
      BEST = ABS(X(1))
      DO 10 I = 2, N
        IF (ABS(X(I)) .LE. BEST) GO TO 10
        LARGST = I
        BEST = ABS(X(I))
   10 CONTINUE
      END

      SUBROUTINE SCALE(N, S, X)
      DOUBLE PRECISION S, X(1)
      DO 10 I = 1, N
   10 X(I) = S * X(I)
      END

      SUBROUTINE ADD(N, S, X, JUMPX, Y, JUMPY)
      DOUBLE PRECISION S, X(*), Y(*)
      IF (N .LE. 0 .OR. S .EQ. 0) RETURN
      IF (JUMPX .EQ. 1 .AND. JUMPY .EQ. 1) GO TO 20
      IX = 1
      IY = 1
      DO 10 I = 1, N
        Y(IY) = Y(IY) + S * X(IX)
        IX = IX + JUMPX
   10 IY = IY + JUMPY
      RETURN
   20 LEFT = MOD(N, 3)
      DO 30 I = 1, LEFT
   30 Y(I) = Y(I) + S * X(I)
      IF (N .LT. 3) RETURN
      DO 40 I = LEFT + 1, N, 3
        Y(I) = Y(I) + S * X(I)
        Y(I+1) = Y(I+1) + S * X(I+1)
   40 Y(I+2) = Y(I+2) + S * X(I+2)
      END

      SUBROUTINE FILL(N, X)
      DOUBLE PRECISION X(*)
      DO 10 I = 1, N
   10 X(I) = -I                                                         ! serial
      END
