! Serial prefix, suffix and scatter functions, written from their definitions in HPF 2.0.
module hpf_library
  implicit none
  private
  public :: sum_prefix, sum_suffix, maxval_prefix, sum_scatter, maxval_scatter

#define GENERIC(name) interface name; module procedure name##_1, name##_2; end interface
  GENERIC(sum_prefix)
  GENERIC(sum_suffix)
  GENERIC(maxval_prefix)
  GENERIC(sum_scatter)
  GENERIC(maxval_scatter)

contains

#define RUNNING(name, dims, extents, adds, step) \
  pure function name(array, dim, mask, segment, exclusive) result(r); \
    integer, intent(in) :: array dims; \
    integer, intent(in), optional :: dim; \
    logical, intent(in), optional :: mask dims, segment dims, exclusive; \
    integer :: r extents; \
    call running(array, shape(array), adds, step, dim, mask, segment, exclusive, r); \
  end function
  RUNNING(sum_prefix_1, (:), (size(array)), .true., -1)
  RUNNING(sum_suffix_1, (:), (size(array)), .true., 1)
  RUNNING(maxval_prefix_1, (:), (size(array)), .false., -1)
  RUNNING(sum_prefix_2, (:, :), (size(array, 1), size(array, 2)), .true., -1)
  RUNNING(sum_suffix_2, (:, :), (size(array, 1), size(array, 2)), .true., 1)
  RUNNING(maxval_prefix_2, (:, :), (size(array, 1), size(array, 2)), .false., -1)

#define SCATTER(name, dims, adds) \
  pure function name(array, base, indx1, mask) result(r); \
    integer, intent(in) :: array dims, base(:), indx1 dims; \
    logical, intent(in), optional :: mask dims; \
    integer :: r(size(base)); \
    r = base; \
    call scatter(array, size(array), adds, indx1, mask, r); \
  end function
  SCATTER(sum_scatter_1, (:), .true.)
  SCATTER(sum_scatter_2, (:, :), .true.)
  SCATTER(maxval_scatter_1, (:), .false.)
  SCATTER(maxval_scatter_2, (:, :), .false.)

  ! From each element, walks in the direction of step to the end of its line or its segment.
  pure subroutine running(array, extents, adds, step, dim, mask, segment, exclusive, r)
    integer, intent(in) :: array(0:*), extents(:), step
    logical, intent(in) :: adds
    integer, intent(in), optional :: dim
    logical, intent(in), optional :: mask(0:*), segment(0:*), exclusive
    integer, intent(out) :: r(0:*)
    integer :: stride, length, at, place, k, from

    stride = 1
    length = product(extents)
    if (present(dim)) then
      stride = product(extents(:dim-1))
      length = extents(dim)
    end if
    do at = 0, product(extents) - 1
      r(at) = merge(0, -huge(0), adds)
      place = mod(at / stride, length)
      do k = place, merge(0, length - 1, step < 0), step
        from = at + (k - place) * stride
        if (present(segment)) then
          if (segment(from) .neqv. segment(at)) exit
        end if
        if (present(exclusive)) then
          if (exclusive .and. from == at) cycle
        end if
        if (present(mask)) then
          if (.not. mask(from)) cycle
        end if
        r(at) = combined(r(at), array(from), adds)
      end do
    end do
  end subroutine running

  pure subroutine scatter(array, n, adds, indx, mask, r)
    integer, intent(in) :: array(*), n, indx(*)
    logical, intent(in) :: adds
    logical, intent(in), optional :: mask(*)
    integer, intent(inout) :: r(:)
    integer :: i

    do i = 1, n
      if (present(mask)) then
        if (.not. mask(i)) cycle
      end if
      r(indx(i)) = combined(r(indx(i)), array(i), adds)
    end do
  end subroutine scatter

  pure integer function combined(a, b, adds)
    integer, intent(in) :: a, b
    logical, intent(in) :: adds

    combined = max(a, b)
    if (adds) combined = a + b
  end function combined
end module hpf_library
