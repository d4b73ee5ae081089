! A namelist READ reaches every rank, wherever the items of the group live.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %S/Inputs/witness.f90 %s -o serial && ./serial > expected
! RUN: ccopt run -n 3 %S/Inputs/witness.f90 %s | diff expected -

module settings
  implicit none
  integer :: steps = 1, sizes(3) = 2
  real(8) :: rate = 0.5d0
  character(6) :: title = 'none'
  integer, allocatable :: marks(:)
  namelist /run/ steps, sizes, rate, title
  namelist /more/ marks, steps
end module

program namelists
  use settings
  use witness
  implicit none
  integer :: shared, many(2000), given(4), status
  common /block/ shared, many
  namelist /common/ shared, many

  open (10, status='scratch')
  write (10, '(a)') "&run steps=5, sizes(2)=7, title='heat' /", '&more marks=4,5 /', '&common many(1999)=3 shared=8 /'
  write (10, '(a)') '&local own=6, part(2)=9 /', '&run speed=1 /'
  rewind (10)
  read (10, run)
  call show(steps * 100 + sum(sizes))
  call show_real(rate)
  call show_text(title)
  write (*, run)
  allocate (marks(2))
  read (10, more)
  call show(marks(1) * 10 + marks(2))
  many = 1
  read (10, common)
  call show(sum(many) + shared)
  given = 1
  call locals(given(::2))
  call show(given(3))
  read (10, run, iostat=status)
  call show(status)
contains
  subroutine locals(part)
    integer :: part(:), own
    namelist /local/ own, part
    read (10, local)
    call show(own)
  end subroutine
end program
