// RUN: split-file %s %t
// RUN: not ccopt-opt %t/site.mlir --schedule-tdm 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: site.mlir:4:1: error: this site has no physical pattern: run --lower-scd first
// RUN: not ccopt-opt %t/site.mlir --lower-scd --schedule-tdm=phases=best 2>&1 | FileCheck %s --check-prefix=POLICY
// POLICY: error: unknown way to choose phases `best`; expected cost, greedy or loops
// RUN: not ccopt-opt %t/site.mlir --lower-scd --schedule-tdm=network=ocs:4 2>&1 | FileCheck %s --check-prefix=OCS
// OCS: error: ocs:4 is an optical circuit switch: use --schedule-ocs
// RUN: not ccopt-opt %t/site.mlir --lower-scd --schedule-ocs=network=mesh:4 2>&1 | FileCheck %s --check-prefix=TDM
// TDM: error: mesh:4 is a TDM network: use --schedule-tdm
// RUN: not ccopt-opt %t/outside.mlir --schedule-tdm 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// OUTSIDE: outside.mlir:2:3: error: rank 7 is outside the 4 ranks
// RUN: not ccopt-opt %t/unknown.mlir --lower-scd --schedule-tdm --merge-phases=phases=p0,p1 2>&1 | FileCheck %s --check-prefix=SHARE
// SHARE: error: these sites cannot share a phase

//--- site.mlir
%p = hpf.processors (4)
%a = hpf.distribute "a" (1:8) as (block) onto %p
%d = comm.scd fetch %a (d0 + 1) home %a (d0) for (1:7) into halo bytes 4
comm.exchange %d

//--- outside.mlir
func.func @f(%d: !comm.scd) {
  comm.exchange %d {pattern_class = "static", pattern = #comm.pattern<0 -> 7 : 8>}
  return
}

//--- unknown.mlir
func.func @f(%d: !comm.scd) {
  comm.exchange %d
  return
}
func.func @g(%d: !comm.scd) {
  comm.exchange %d
  return
}
