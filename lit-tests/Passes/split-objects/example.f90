! RUN: %show %s hlfir --split-objects=auto=true
type grid
  real, allocatable :: u(:)
end type
type(grid) :: g
g%u(1) = 0
end
!| func.func @_QQmain() {
!|+  %0 = hlfir.declare %1 {fortran_attrs = #fir.var_attrs<allocatable>, uniq_name = "_QMccopt_object0Eg%u"}
!|   %2 = hlfir.declare %3 typeparams %c1 {fortran_attrs = #fir.var_attrs<target>, uniq_name = "_QFE.n.u"}
!| …
!|   %4 = hlfir.declare %5 {fortran_attrs = #fir.var_attrs<target>, uniq_name = "_QFE.dt.grid"}
!|-  %6 = hlfir.designate %g{"u"}   {fortran_attrs = #fir.var_attrs<allocatable>}
!|   %7 = fir.load %0
