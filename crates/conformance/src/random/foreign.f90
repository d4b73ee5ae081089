module foreign
  implicit none
  integer :: lib_option = 0
  integer, pointer, private :: kept(:)
contains
  subroutine lib_advance()
    lib_option = 2*lib_option + 1
  end subroutine
  subroutine lib_count()
    integer :: calls
    common /lib_state/ calls
    calls = calls + 4
  end subroutine
  subroutine lib_plan(x)
    integer, target :: x(:)
    kept => x
  end subroutine
  subroutine lib_execute()
    kept = kept(size(kept):1:-1) + 1
  end subroutine
  subroutine lib_solve(action)
    external action
    call action()
  end subroutine
end module
