! Random numbers, the command line, the environment, clocks and C functions are asked once.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: clang -c %S/Inputs/foreign.c
! RUN: flang -O0 %S/Inputs/witness.f90 %s foreign.o -o serial && env GREETING=hello ./serial first > expected
! RUN: env GREETING=hello ccopt run -n 3 %S/Inputs/witness.f90 %s foreign.o -- first | diff expected -

program system
  use iso_c_binding
  use witness
  implicit none
  interface
    integer(c_int) function process_number() bind(c)
      import
    end function
    subroutine count_up(n, values) bind(c)
      import
      integer(c_int), value :: n
      integer(c_int) :: values(*)
    end subroutine
  end interface
  real(8) :: x, few(5), spread_out(20), time
!HPF$ DISTRIBUTE spread_out(CYCLIC(2))
  integer :: i, n, status, values(8), date(8)
  integer(8) :: ticks
  integer, allocatable :: seed(:)
  character(12) :: text
  external :: old_style

  call random_seed(size=n)
  seed = [(i + 17, i = 1, n)]
  call random_seed(put=seed)
  do i = 1, 3
    call random_number(x)
    call show_real(x)
  end do
  call random_number(spread_out)
  call random_number(few)
  call show_real(sum(few) + spread_out(20))
  call random_seed(get=seed)
  call show(seed(1))

  call show(command_argument_count())
  call get_command_argument(1, text, n, status)
  call show_text(text)
  call show(n)
  call get_environment_variable('GREETING', text, status=status)
  call show_text(text)
  call execute_command_line('echo once; exit 3', exitstat=status, cmdstat=n)
  call show(status)

  call system_clock(ticks)
  call alike(int(mod(ticks, 1000000_8)))
  call cpu_time(time)
  call alike(nint(time * 1d6))
  call date_and_time(values=date)
  call alike(date(8))
  call alike(process_number())
  values = 0
  call count_up(3, values(4))
  call show(sum(values))
  call old_style(x)
  call show_real(x)
contains
  subroutine alike(value)
    integer, intent(in) :: value
    integer :: seen(7)
!HPF$ DISTRIBUTE seen(CYCLIC)
    seen = value
    print *, minval(seen) == maxval(seen)
  end subroutine
end program
