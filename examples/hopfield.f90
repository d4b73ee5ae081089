! A Hopfield network learns a few patterns, and recalls each from a damaged copy.
! A neuron lives with its column of weights, and needs the state of all the others.
program hopfield
  implicit none
  integer, parameter :: n = 128, patterns = 6, most_steps = 100
  integer :: weight(n, n), memory(patterns, n), state(n), next(n)
  integer :: p, step, i, j
  !HPF$ DISTRIBUTE weight(*, BLOCK)
  !HPF$ ALIGN memory(*, j) WITH weight(*, j)
  !HPF$ ALIGN (j) WITH weight(*, j) :: state, next

  forall (p = 1:patterns, j = 1:n)
    memory(p, j) = merge(1, -1, btest(mod(mod((j + n * p) * 7919, 10007)**2, 99991), 5))
  end forall

  ! Hebb's rule.
  weight = matmul(transpose(memory), memory)
  forall (i = 1:n) weight(i, i) = 0

  do p = 1, patterns
    state = memory(p, :)
    state(p::4) = -state(p::4)
    do step = 1, most_steps
      next = sign(1, matmul(state, weight))
      if (all(next == state)) exit
      state = next
    end do
    print '(3(a, i0))', 'pattern ', p, ', steps ', step, ', wrong neurons ', count(state /= memory(p, :))
  end do
end program hopfield
