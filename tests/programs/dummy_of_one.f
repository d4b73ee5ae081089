! ranks: 1 3; fallback: allowed
C     Old programs declare X(1) for X(*), so its directive gives no size to copy.
      PROGRAM ONE
      INTEGER A(7)
CHPF$ DISTRIBUTE A(CYCLIC)
      A = 2
      CALL SCALE(7, A)
      PRINT *, A
      END
      SUBROUTINE SCALE(N, X)
      INTEGER X(1)
CHPF$ DISTRIBUTE X(BLOCK)
      DO 10 I = 1, N
   10 X(I) = I*X(I)
      END
