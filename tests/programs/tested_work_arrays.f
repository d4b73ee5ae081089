! ranks: 1 3 4; input: 9 7 7
C     Line solves whose work arrays are in COMMON, and whose bounds agree
C     only at run time. The second call has bounds that do not agree.
      PROGRAM LINES
      PARAMETER (M = 12)
      COMMON /SIZES/ N, NINNER, NK
      COMMON /WORK/ LHS(3,0:M), KEPT
      COMMON /FIELD/ IU(0:M,M,M)
CHPF$ DISTRIBUTE IU(*,*,BLOCK)
      READ *, N, NINNER, NK
      LHS = 5
      DO 10 K = 1, M
      DO 10 J = 1, M
      DO 10 I = 0, M
   10 IU(I,J,K) = MOD(3*I + 5*J*J + 7*K, 23)
      DO 20 ISTEP = 1, 2
        CALL ALONG
        CALL ACROSS
        PRINT *, SUM(IU), IU(3,2,NK), LHS, KEPT
   20 CONTINUE
      NINNER = NINNER - 2
      CALL ALONG
      PRINT *, SUM(IU), IU(3,2,NK), LHS, KEPT
      NK = 0
      CALL ALONG
      PRINT *, SUM(IU), LHS, KEPT
      END

      SUBROUTINE ENDS(LAST)
      PARAMETER (M = 12)
      COMMON /WORK/ LHS(3,0:M), KEPT
      DO 10 L = 1, 3
        LHS(L,0) = L
   10 LHS(L,LAST) = -L
      END

      SUBROUTINE ALONG
      PARAMETER (M = 12)
      COMMON /SIZES/ N, NINNER, NK
      COMMON /WORK/ LHS(3,0:M), KEPT
      COMMON /FIELD/ IU(0:M,M,M)
CHPF$ DISTRIBUTE IU(*,*,BLOCK)
      DO 40 K = 1, NK
      DO 40 J = 1, NK
        CALL ENDS(N - 1)
        DO 10 I = 1, NINNER
          KEPT = I + K
          LHS(1,I) = IU(I-1,J,K)
          LHS(2,I) = IU(I,J,K) + KEPT
   10   LHS(3,I) = IU(I+1,J,K)
        DO 20 I = 1, N - 1
   20   LHS(2,I) = MOD(LHS(2,I) + LHS(1,I)*LHS(3,I-1), 17)
        DO 30 I = N - 2, 0, -1
   30   IU(I,J,K) = MOD(IU(I+1,J,K) + LHS(2,I), 19)
   40 CONTINUE
      END

      SUBROUTINE ACROSS
      PARAMETER (M = 12)
      COMMON /SIZES/ N, NINNER, NK
      COMMON /WORK/ LHS(3,0:M), KEPT
      COMMON /FIELD/ IU(0:M,M,M)
CHPF$ DISTRIBUTE IU(*,*,BLOCK)
      DO 40 J = 1, NK
      DO 40 I = 1, NK
        CALL ENDS(N)
        DO 10 K = 1, NINNER + 1
          LHS(1,K) = IU(I,J,K)
   10   LHS(2,K) = IU(I,J,K+1)
        DO 20 K = 2, N
   20   IU(I,J,K) = MOD(IU(I,J,K-1)*LHS(1,K) + LHS(2,K-1), 13)
   40 CONTINUE
      END
