! ranks: 1 3
! A loop that changes the size, the length or the target of a variable is shared out only if nothing later asks.
program descriptors_in_loops
  use iso_c_binding
  interface
    pure real(8) function cbrt(x) bind(c)
      real(8), value :: x
    end function
  end interface
  integer :: r(6), k(6)
  integer, allocatable :: grown(:), last(:), seen(:), once(:), work(:), fresh(:)
  integer, target :: plain(6) = 0
  integer, pointer :: p
  character(:), allocatable :: text
  character(3) :: words(6)
  type(c_ptr) :: address
!hpf$ distribute (block) :: r, k, words
  k = [(i, i = 1, 6)]
  allocate (grown(0), seen(6))
  do i = 1, 6 ! serial
    if (size(grown) < k(i)) grown = spread(0, 1, k(i)) ! serial
  end do
  grown = 1
  do i = 1, 6 ! serial
    last = spread(1, 1, k(i) + 1) ! serial
    text = repeat('a', k(i)) ! serial
    if (k(i) == 5) once = [1, 2] ! serial
  end do
  do i = 1, 6 ! serial
    r(i) = size(seen) ! serial
    seen = spread(i, 1, i) ! serial
  end do
  print *, sum(grown), size(last), len(text), allocated(once), r
  do i = 1, 6 ! serial
    address = c_loc(plain(k(i))) ! serial
  end do
  call c_f_pointer(address, p)
  p = -1
  do i = 1, 6
    allocate (work(k(i)))
    work = i
    fresh = spread(i, 1, k(i))
    r(i) = sum(work) + sum(fresh)
    deallocate (work)
  end do
  words = 'abc'
  call rename(words, 6)
  print *, plain, r, words, cbrt(27d0 + plain(1))
contains
  subroutine rename(names, n)
    character(*) :: names(n)
    names(2) = 'x'
  end subroutine
end program
