! ranks: 1 3 4; input: 1600 40; options: --auto; fallback: allowed
C     Subscripts that run on into the next dimension.
      program sweeps
      parameter (n = 40)
      integer a(n,n,30), b(n,n,30)
      read *, many, few
      do k = 1, 30
        do j = 1, n
          do i = 1, n
            a(i,j,k) = i + 2*j + 3*k
            b(i,j,k) = mod(i*j + k, 7)
          end do
        end do
      end do
      do i = 1, n*n*30
        a(i,1,1) = a(i,1,1) + b(i,1,1)
      end do
      do k = 1, 2
        do i = 1, many
          b(i,1,k) = a(i,1,k) - b(i,1,k)
        end do
        do i = 1, few
          b(i,n,k) = 0
        end do
      end do
      call add(2*many, a, b)
      print *, sum(a), sum(b), a(3,7,2), b(5,9,1)
      end
      subroutine add(m, x, y)
      integer x(40,1), y(40,1)
      do i = 1, m
        x(i,1) = x(i,1) + y(i,1)
      end do
      end
