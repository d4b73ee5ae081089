! ranks: 1 4
! Recursive procedures read and set their actuals, whatever those are, and the arrays of their host.
module walks
contains
  recursive subroutine outer(mapped, plain, depth)
    integer :: mapped(12), plain(4), depth
    !HPF$ ALIGN plain(i) WITH mapped(i + 3)
    plain = plain + mapped(4:7)
    mapped = cshift(mapped, 1)
    if (depth > 1) call outer(mapped, plain, depth - 1)
  end subroutine

  recursive subroutine double(v, depth)
    integer :: v(4), depth
    v = 2 * v
    if (depth > 1) call double(v, depth - 1)
  end subroutine

  subroutine prescribes(v)
    integer :: v(12)
    !HPF$ DISTRIBUTE v(CYCLIC)
    call double(v(2:11:3), 2)
  end subroutine

  subroutine shows(v)
    integer :: v(12)
    !HPF$ DISTRIBUTE v(CYCLIC)
    print '(*(i0, 1x))', v
  end subroutine
end module walks

program recursive_actuals
  use walks
  implicit none
  integer :: a(12), everywhere(12), plain(12), small(0:3), i
  !HPF$ DISTRIBUTE (BLOCK) :: a, small
  !HPF$ DISTRIBUTE everywhere(*)

  forall (i = 1:12) a(i) = i * i
  plain = a
  everywhere = a
  small = [1, 2, 3, 4]
  call outer(a, plain(1:4), 3)
  call prescribes(plain)
  call double(everywhere(12:1:-3), 2)
  call shows(plain + 1)
  call turn(2)
  print '(*(i0, 1x))', a, everywhere, small
contains
  recursive subroutine turn(depth)
    integer :: depth
    small = cshift(small, 1) + depth
    print '(*(i0, 1x))', small
    if (depth > 1) call turn(depth - 1)
  end subroutine
end program recursive_actuals
