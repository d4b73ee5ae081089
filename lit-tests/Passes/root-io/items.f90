! Every rank gets each kind of item that a READ sets, and keeps those that it leaves alone.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %S/Inputs/witness.f90 %s -o serial && ./serial > expected
! RUN: ccopt run -n 3 %S/Inputs/witness.f90 %s | diff expected -

program items
  use witness
  implicit none
  type point
    integer :: id
    real(8) :: at(2)
    character(3) :: tag
  end type
  integer(1) :: small
  integer(8) :: large
  integer :: n, i, j, kept, list(9), table(3, 4), bulk(3000)
  integer, allocatable :: grown(:)
  integer, pointer :: window(:)
  integer, target :: whole(8)
  real :: single
  real(8) :: double
  complex :: z
  complex(8) :: zz
  logical :: flag
  logical(1) :: flags(3)
  character(8) :: word, words(2)
  character(:), allocatable :: text
  type(point) :: p, ps(2)

  open (10, status='scratch')
  write (10, '(a)') '7 12345678901 1.5 2.25 (1,2) (3,4) T F T F', 'alpha beta gamma', '4 9 8 7 6'
  write (10, '(a)') '1 2 3 4 5 6', ', 5 /', '3 0.5 1.5 abc 4 5', '10 20 30', '11 22 33 44', 'xy', 'deferred'
  write (10, *) (i * 3, i = 1, 3000)
  rewind (10)

  read (10, *) small, large, single, double, z, zz, flag, flags
  call show(int(small) + int(large / 1000))
  call show_real(single + double + real(z) + aimag(z) * 10 + real(zz) * 100 + aimag(zz) * 1000)
  call show_flag(flag .and. flags(2) .and. .not. flags(3))
  read (10, *) word, words
  call show_text(word // words(1) // words(2))
  list = -1
  read (10, *) n, (list(i), i = 1, n)
  call show(sum(list) + 100 * i)
  table = 0
  read (10, *) table(1:3:2, 4:2:-1)
  call show(sum(table * reshape([(i, i = 1, 12)], [3, 4])))
  kept = 42
  j = 43
  read (10, *) kept, n, j
  call show(kept * 10000 + n * 100 + j)
  read (10, *) p, ps%id
  call show_real(p%id + sum(p%at) + ps(1)%id * 10 + ps(2)%id * 100)
  call show_text(p%tag)
  allocate (grown(-1:1))
  read (10, *) grown
  call show(grown(-1) + grown(1))
  whole = 0
  window => whole(8:1:-2)
  call fill(window)
  call show(whole(2) * 100 + whole(8))
  read (10, '(a)') word(3:4)
  call show_text(word)
  allocate (character(5) :: text)
  read (10, '(a)') text
  call show_text(text)
  read (10, *) bulk
  call show(sum(bulk))
contains
  subroutine fill(part)
    integer :: part(:)
    read (10, *) part
  end subroutine
end program
