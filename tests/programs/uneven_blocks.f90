! ranks: 3 4 6 7
! The ranks do not divide the extents, so the last message of each exchange has its own length.
program uneven_blocks
  implicit none
  integer :: a(23), b(23), c(23), rows(11, 13), columns(11, 13), tiles(11, 13), i, j
  !HPF$ DISTRIBUTE a(BLOCK)
  !HPF$ DISTRIBUTE b(CYCLIC)
  !HPF$ DISTRIBUTE c(CYCLIC(4))
  !HPF$ DISTRIBUTE rows(BLOCK, *)
  !HPF$ DISTRIBUTE columns(*, BLOCK)
  !HPF$ DISTRIBUTE tiles(BLOCK, BLOCK)

  forall (i = 1:23) a(i) = 3 * i
  b = a + 1
  c = b + a
  a = c - 2 * b
  print '(*(i0, 1x))', a, b, c

  forall (i = 1:11, j = 1:13) rows(i, j) = 100 * i + j
  columns = rows + cshift(rows, 1, 1)
  tiles = columns - cshift(columns, -1, 2)
  rows = cshift(tiles, 1, 1) + cshift(tiles, 1, 2)
  print '(*(i0, 1x))', rows, columns, tiles
end program uneven_blocks
