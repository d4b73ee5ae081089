! Sorts each segment of an array with Batcher's bitonic network.
! In each step an element meets the one whose index differs from its own in one bit.
program bitonic
  implicit none
  integer, parameter :: levels = 10, segment = 2**levels, n = 4 * segment
  integer, dimension(0:n-1) :: key, partner, place
  integer :: level, bit, i
  !HPF$ DISTRIBUTE key(BLOCK)
  !HPF$ ALIGN WITH key :: partner, place

  forall (i = 0:n-1)
    place(i) = mod(i, segment)
    key(i) = mod(mod(i * 7919 + 13, 10007)**2, 99991)
  end forall
  print '(a, i0)', 'sum of the keys before: ', sum(key)

  do level = 1, levels
    do bit = level - 1, 0, -1
      partner = merge(cshift(key, -2**bit), cshift(key, 2**bit), btest(place, bit))
      where (btest(place, bit) .eqv. btest(place, level))
        key = min(key, partner)
      elsewhere
        key = max(key, partner)
      end where
    end do
  end do

  print '(a, i0)', 'sum of the keys after:  ', sum(key)
  print '(a, l1)', 'sorted: ', all(key(1:) >= key(:n-2) .or. place(1:) == 0)
  print '(a, 4i7)', 'medians:', key(segment / 2::segment)
end program bitonic
