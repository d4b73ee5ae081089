! Short inner loops that move with the outer ones read from the halo.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %s -o serial && ./serial > expected
! RUN: ccopt run -n 4 --fallback=error %s --report report.json | diff expected -
! RUN: %python -c "import json; print(sorted({s['kind'] for s in json.load(open('report.json'))['sites']}))" | FileCheck %s
! CHECK: ['reduce', 'shift']
program windows
  integer :: node(0:21, 0:21), cell(0:21, 0:21), total, own, j, k, jv, kv
  !HPF$ DISTRIBUTE (BLOCK, BLOCK) :: node, cell
  forall (j = 0:21, k = 0:21) node(j, k) = mod(j * j + 3 * k, 7)
  cell = 0
  do k = 1, 20
    do j = 1, 20
      own = 0
      do kv = k - 1, k + 1
        do jv = j, j + 1
          own = own + node(jv, kv) * (kv - j)
        end do
      end do
      cell(j, k) = own
    end do
  end do
  total = sum(cell * node)
  print *, total
end program
