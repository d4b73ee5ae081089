! Only rank 0 prints, so a test shows what the other ranks hold by having each fill its part of an array.
module witness
  implicit none
contains
  subroutine show(value)
    integer, intent(in) :: value
    integer :: seen(7)
!HPF$ DISTRIBUTE seen(CYCLIC)
    seen = value
    print '(7i12)', seen
  end subroutine

  subroutine show_real(value)
    real(8), intent(in) :: value
    call show(nint(value * 1000))
  end subroutine

  subroutine show_flag(value)
    logical, intent(in) :: value
    call show(merge(1, 0, value))
  end subroutine

  subroutine show_text(text)
    character(*), intent(in) :: text
    integer :: i, hash
    hash = 0
    do i = 1, len(text)
      hash = mod(hash * 31 + ichar(text(i:i)), 100003)
    end do
    print '(3a)', '[', trim(text), ']'
    call show(hash)
  end subroutine
end module
