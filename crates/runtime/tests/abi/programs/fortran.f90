! Ends through flang's runtime with output in its buffers. Arguments as for endings.c.
program endings
  use iso_c_binding
  implicit none
  interface
    subroutine ccopt_start(description, length) bind(c)
      import
      character(kind=c_char) :: description(*)
      integer(c_int64_t), value :: length
    end subroutine
    subroutine ccopt_finish() bind(c)
    end subroutine
    integer(c_int64_t) function ccopt_rank() bind(c)
      import
    end function
    integer(c_int64_t) function ccopt_default_extent(axes, axis) bind(c)
      import
      integer(c_int64_t), value :: axes, axis
    end function
  end interface
  character(4096) :: path, description
  character(16) :: how, who
  integer :: unit, chosen

  call get_command_argument(1, path)
  call get_command_argument(2, how)
  call get_command_argument(3, who)
  read (who, *) chosen
  open (newunit=unit, file=path)
  read (unit, '(a)') description
  close (unit)
  call ccopt_start(description, len_trim(description, c_int64_t))
  if (ccopt_rank() == 0) print '(a)', 'before'
  if (chosen < 0 .or. chosen == ccopt_rank()) then
    if (how == 'crash') read (how, *) unit
    if (how == 'fault') print '(a,i0)', 'within', ccopt_default_extent(1_8, 1_8)
  end if
  call ccopt_finish()
  if (how == 'error') error stop 4
end program
