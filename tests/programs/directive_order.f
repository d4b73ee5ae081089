! ranks: 4 5
! Each directive names what a later one declares.
      PROGRAM ORDER
      PARAMETER (N = 10)
CHPF$ ALIGN C(I) WITH B(N+1-I)
      INTEGER A(N), B(N)
CHPF$ ALIGN B(I) WITH A(I)
CHPF$ DISTRIBUTE T(CYCLIC(3)) ONTO P
CHPF$ ALIGN A(I) WITH T(2*I+1)
CHPF$ TEMPLATE T(2*N+1)
      INTEGER C(N)
CHPF$ PROCESSORS P(4)
      DO 10 I = 1, N
        A(I) = I * I
   10 CONTINUE
      B = CSHIFT(A, 2)
      C = A - B
      PRINT *, A, B, C
      END
