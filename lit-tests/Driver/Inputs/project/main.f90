program main
  integer, external :: squares, twice
  n = squares()
  print '(i0, a, i0)', twice(n), ' on ', number_of_processors()
end program
