! ranks: 3; fallback: allowed
! IS_CONTIGUOUS sees the section, also in a procedure that is not copied to its call.
program contiguous_sections
  implicit none
  real :: b(10, 10)
  real, allocatable :: c(:, :)
  !HPF$ DISTRIBUTE (BLOCK, CYCLIC) :: b, c

  allocate (c(10, 10))
  b = 0
  c = 0
  print *, of_shape(b(::2, :)), of_shape(b(:, 2:)), of_rank(c(::2, :)), of_rank(c(:, 2:))
contains
  logical function of_shape(x)
    real :: x(:, :)
    of_shape = is_contiguous(x)
  end function

  logical function of_rank(x)
    real :: x(..)
    of_rank = is_contiguous(x)
  end function
end program
