! ranks: 1 3; input: 5
! SPREAD and the shifts take expressions, characters and sections of run-time size.
program shifted_expressions
  integer :: a(12), b(7), v(7, 3), i, n
  character(3) :: e(8)
  !HPF$ DISTRIBUTE (BLOCK) :: a, b, e
  !HPF$ DISTRIBUTE v(BLOCK, *)
  read *, n
  forall (i = 1:12) a(i) = i * i
  forall (i = 1:7) b(i) = 3 - i
  forall (i = 1:8) e(i) = ' ' // achar(64 + i) // 'z'
  v = 2
  print *, sum(spread(b, 2, 3) * v)
  b = cshift(b + a(6:), 1)
  a(:n) = cshift(b(:n), -2)
  e = eoshift(e(:)(2:2) // 'yz', -2, boundary=' MF')
  print *, a, b, adjustl(e), cshift(achar(65 + abs(mod(b, 26))), -1)
  associate (even => a(2::2), more => b + 1)
    even = even + more(2:)
  end associate
  print *, a
end
