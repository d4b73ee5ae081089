! Internal I/O gives every rank the same text, even if an item is a mapped array.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %S/Inputs/witness.f90 %s -o serial && ./serial > expected
! RUN: ccopt run -n 3 %S/Inputs/witness.f90 %s | diff expected -

program internal
  use witness
  implicit none
  integer :: a(6), i, n, status
!HPF$ DISTRIBUTE a(BLOCK)
  character(30) :: line, lines(2)

  write (line, '(a, i3)') 'step', 12
  call show_text(line)
  read (line(5:), *) n
  call show(n)
  read (line, *, iostat=status) n
  call show(status)

  a = [(i * i, i = 1, 6)]
  write (line, '(6i3)') a
  call show_text(line)
  write (line, '(2i3)') a(6), a(1)
  call show_text(line)
  write (lines, '(3i4)') (a(i), i = 6, 1, -1)
  call show_text(lines(1) // lines(2))
  line = '3 9 8 7 6 5 4 77'
  read (line, *) n, a, i
  call show(n * 100 + i)
  print *, a
  read (line, *) n, (a(i), i = 1, n)
  print *, a
  print *, 'before ', name(5), ' after'
contains
  function name(number)
    integer, intent(in) :: number
    character(4) :: name
    write (name, '(i4.4)') number
  end function
end program
