! RUN: %show %s lower-scd --place-ranks=network=torus:4x4
real :: a(20), b(20)
!HPF$ DISTRIBUTE (BLOCK) :: a, b
a = cshift(b, 10)
end
!|-module attributes {hpf.ranks = 4, phase.network = "torus:2x2"} {
!|+module attributes {hpf.ranks = 4, phase.network = "torus:4x4,placement=3+15+0+14+1+2+4+5+6+7+8+9+10+11+12+13"} {
!|   func.func @_QQmain() {
!| …
!|   }
!|+  hpf.remark "placement" "a byte travels 1.00 hops on average, down from 2.00"
!| }
