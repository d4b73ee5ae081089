! ranks: 1 3 4
C     Searches for the best value, as Fortran 77 writes them. Many tie.
      PROGRAM SEARCH
      DIMENSION X(9,8), K(9,8)
CHPF$ DISTRIBUTE X(CYCLIC,BLOCK)
CHPF$ ALIGN K WITH X
      DO 10 J = 1, 8
      DO 10 I = 1, 9
         K(I,J) = MOD(5*I + 3*J*J, 7) - 3
   10 X(I,J) = 0.5 * K(I,J)

C     The first and the last of the largest in size.
      FIRST = 0
      FINAL = 0
      DO 30 J = 1, 8
      DO 30 I = 1, 9
         IF (ABS(X(I,J)) .LE. ABS(FIRST)) GOTO 20
         FIRST = X(I,J)
         I1 = I
         J1 = J
   20    IF (ABS(X(I,J)) .LT. ABS(FINAL)) GOTO 30
         FINAL = X(I,J)
         I2 = I
         J2 = J
   30 CONTINUE
      PRINT *, FIRST, I1, J1, FINAL, I2, J2

      SMALL = -9
      HIGH = -7
      LEAST = 99
      MOST = -99
      DO 40 J = 8, 1, -1
      DO 40 I = 1, 9
         IF (ABS(SMALL) .GT. ABS(X(I,J) + 0.25)) SMALL = X(I,J) + 0.25
         IF (ABS(X(I,J)) .GE. ABS(HIGH)) HIGH = X(I,J)
         IF (.NOT. (K(I,J) .GT. LEAST)) THEN
            LEAST = K(I,J)
            I1 = I
            J1 = J
         END IF
         IF (MOST .GE. K(I,J) * J) CYCLE
         MOST = K(I,J) * J
   40 CONTINUE
      PRINT *, SMALL, HIGH, LEAST, I1, J1, MOST

C     This is no search: what wins may be smaller than what it beats.
      SIGNED = 0
      DO 50 J = 1, 8
      DO 50 I = 1, 9
   50 IF (X(I,J) + 1 .GT. ABS(SIGNED)) SIGNED = X(I,J) ! serial
      PRINT *, SIGNED
      END
