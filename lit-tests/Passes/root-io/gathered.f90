! Rank 0 alone gets an array that goes to a library, and sends back what the library has set.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: clang -c %S/Inputs/foreign.c
! RUN: flang -O0 %s foreign.o -o serial && ./serial > expected
! RUN: ccopt run -n 4 %s foreign.o --report report.json 2> remarks | diff expected -
! RUN: FileCheck %s < remarks
! RUN: %python -c "import json; print(sorted({(c['src'], c['dst']) for s in json.load(open('report.json'))['sites'] \
! RUN:   if s['kind'] not in ('reduce', 'broadcast') for c in s['traffic']}))" | FileCheck %s --check-prefix=PAIRS
! CHECK: fallback: rank 0 gets a whole copy of a mapped array that is passed to 'count_up'
! PAIRS: [(0, 1), (0, 2), (0, 3), (1, 0), (2, 0), (3, 0)]
program gathered
  interface
    subroutine count_up(n, values) bind(c)
      integer, value :: n
      integer :: values(*)
    end subroutine
  end interface
  integer :: a(0:9, 12)
  !HPF$ DISTRIBUTE a(*, BLOCK)
  a = -1
  call count_up(75, a)
  call count_up(20, a(1:9:2, 3:))
  print *, sum(a), sum(a * a)
end program
