! Nothing but constants and directives, so no symbol of this module is ever referred to.
module grid
  integer, parameter :: n = CELLS
  !HPF$ TEMPLATE cells(n)
  !HPF$ DISTRIBUTE cells(BLOCK)
end module
