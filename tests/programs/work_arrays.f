! ranks: 1 3 4
C     A work array is private to an iteration, also where a routine
C     that takes no mapped array fills it.
      PROGRAM WORK
      PARAMETER (N = 12, M = 10)
      INTEGER A(N,M), B(N,M), W(N), V(N), CARRY(N)
CHPF$ DISTRIBUTE (*,BLOCK) :: A, B
      DO 10 J = 1, M
      DO 10 I = 1, N
   10 A(I,J) = MOD(5*I*I + 3*J, 17)
      DO 20 J = 1, M
        CALL COPY(N, A(1,J), W)
        CALL SUMS(N, W, V)
        CALL COPY(N, V, B(1,J))
   20 CONTINUE
      PRINT *, B, W, V
C     Here each column needs what the one before left.
      CARRY = V
      DO 30 J = 1, M
        CALL SUMS(N, CARRY, W)
        DO 30 I = 1, N
          CARRY(I) = MOD(W(I) + A(I,J), 23)
          B(I,J) = CARRY(I)
   30 CONTINUE
      PRINT *, B, W, CARRY
      END

      SUBROUTINE COPY(N, X, Y)
      INTEGER X(N), Y(N)
      DO 10 I = 1, N
   10 Y(I) = X(I)
      END

      SUBROUTINE SUMS(N, X, Y)
      INTEGER X(N), Y(N)
      CALL COPY(N, X, Y)
      DO 10 I = 2, N
   10 Y(I) = Y(I) + Y(I-1)
      END
