module library_state
  integer, pointer :: kept
end module

subroutine library_keep(x)
  use library_state
  integer, target :: x
  kept => x
end subroutine

subroutine library_set_kept()
  use library_state
  kept = 1
end subroutine

subroutine library_set_first()
  common /block/ i, j, k
  i = 1
end subroutine

subroutine library_call(action)
  external action
  call action()
end subroutine
