! ranks: 3; input: 5 2
! Masks inside masks, with extents and strides that are known only at run time.
program nested_masks
  use hpf_library
  implicit none
  integer :: n, stride

  read *, n, stride
  call masks()
contains
  subroutine masks()
    integer :: a(n), b(n), c(n, n), i, j
    !HPF$ DISTRIBUTE (BLOCK) :: a, b
    !HPF$ DISTRIBUTE c(*, BLOCK)
    forall (i = 1:n) a(i) = i - 2
    b = 2 - a
    where (a > -1)
      where (maxval_scatter(a, b + 1, modulo(b, 3) + 1) > 2)
        b = 10
      elsewhere
        b = 20
      end where
    end where
    c = 1
    forall (i = 1:n)
      forall (j = 1:i:stride, c(i, j) > 0)
        c(j, i) = -i
        c(i, j) = c(i, j) + j
      end forall
    end forall
    print '(*(i0, 1x))', b, c
  end subroutine
end program nested_masks
