module attributes {dlti.dl_spec = #dlti.dl_spec<!llvm.ptr<270> = dense<32> : vector<4xi64>, !llvm.ptr<271> = dense<32> : vector<4xi64>, !llvm.ptr<272> = dense<64> : vector<4xi64>, i64 = dense<64> : vector<2xi64>, i128 = dense<128> : vector<2xi64>, f80 = dense<128> : vector<2xi64>, !llvm.ptr = dense<64> : vector<4xi64>, i1 = dense<8> : vector<2xi64>, i8 = dense<8> : vector<2xi64>, i16 = dense<16> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, f16 = dense<16> : vector<2xi64>, f64 = dense<64> : vector<2xi64>, f128 = dense<128> : vector<2xi64>, "dlti.endianness" = "little", "dlti.mangling_mode" = "e", "dlti.legal_int_widths" = array<i32: 8, 16, 32, 64>, "dlti.stack_alignment" = 128 : i64>, fir.defaultkind = "a1c4d8i4l4r4", fir.kindmap = "", fir.target_cpu = "x86-64", hpf.ranks = 4 : i64, llvm.data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", llvm.ident = "Debian flang version 22.1.8", llvm.target_triple = "x86_64-pc-linux-gnu", phase.network = "torus:2x2"} {
  phase.phase @p0 static #comm.pattern<0 -> 1 : 4, 0 -> 2 : 4, 0 -> 3 : 4, 1 -> 0 : 8, 1 -> 3 : 4, 2 -> 0 : 8, 2 -> 1 : 4, 2 -> 3 : 4, 3 -> 0 : 8, 3 -> 1 : 4, 3 -> 2 : 4> degree 3 lower_bound 3 optimal #phase.slots<[0, 1] in 2, [0, 2] in 1, [0, 1, 3] in 0, [1, 0] in 2, [1, 3] in 1, [2, 0] in 1, [2, 3, 1] in 0, [2, 3] in 2, [3, 2, 0] in 0, [3, 1] in 1, [3, 2] in 2>
  func.func @_QQmain() attributes {fir.bindc_name = "SHIFT"} {
    %0 = fir.alloca i64
    %1 = fir.address_of(@_QQclX282A2849302C3A2C31582929) : !fir.ref<!fir.char<1,12>>
    %c12 = arith.constant 12 : index
    %2 = fir.zero_bits !fir.box<none>
    %c6_i32 = arith.constant 6 : i32
    %3 = fir.address_of(@_QQclX2F6578616D706C652F73686966742E66393000) : !fir.ref<!fir.char<1,19>>
    %c6_i32_0 = arith.constant 6 : i32
    %4 = fir.alloca i32
    %5 = fir.alloca i32 {bindc_name = "i", uniq_name = "_QFEi"}
    %6:2 = hlfir.declare %5 {uniq_name = "_QFEi"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %7 = fir.address_of(@_QQclX5be543c1e1fc59e3a70f4186eb651a9e) : !fir.ref<!fir.char<1,139>>
    %c139 = arith.constant 139 : index
    %8:2 = hlfir.declare %7 typeparams %c139 {fortran_attrs = #fir.var_attrs<parameter>, uniq_name = "_QQclX5be543c1e1fc59e3a70f4186eb651a9e"} : (!fir.ref<!fir.char<1,139>>, index) -> (!fir.ref<!fir.char<1,139>>, !fir.ref<!fir.char<1,139>>)
    %9 = hpf.processors (4)
    %10 = hpf.distribute "a" (1:8) as (block) onto %9
    %11 = hpf.allocate %10 zeroed : !hpf.array<1 x i32>
    %12 = hpf.allocate %10 halo [0, 1] : !hpf.array<1 x i32>
    hpf.parallel (1:8) home %10 (d0) {
      %c1_4 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c1_5 = arith.constant 1 : index
      hpf.for 0 %arg0 = %c1_4 to %c8 step %c1_5 {
        %29 = fir.convert %arg0 : (index) -> i32
        %30 = hpf.element %12[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
        hlfir.assign %29 to %30 : i32, !fir.ref<i32>
      }
    }
    %13 = comm.scd fetch %10 (d0 mod 8 + 1) home %10 (d0) for (1:8) into halo bytes 4
    phase.setup @p0
    comm.exchange %13 data(%12, %12 : !hpf.array<1 x i32>, !hpf.array<1 x i32>) {early, kind = "shift", pattern = #comm.pattern<0 -> 3 : 4, 1 -> 0 : 4, 2 -> 1 : 4, 3 -> 2 : 4>, pattern_class = "static", phase.in = @p0, site = 0 : i64}
    hpf.parallel (1:8) home %10 (d0) attributes {margins = array<i64: 1>} {
      %c1_4 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c1_5 = arith.constant 1 : index
      hpf.for 0 %arg0 = %c1_4 to %c8 step %c1_5 {
        %c1_6 = arith.constant 1 : index
        %29 = arith.addi %arg0, %c1_6 : index
        %30 = hpf.element %12[%29] : !hpf.array<1 x i32> -> !fir.ref<i32>
        %31 = fir.load %30 : !fir.ref<i32>
        %32 = hpf.element %11[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
        hlfir.assign %31 to %32 : i32, !fir.ref<i32>
      }
    }
    comm.wait
    hpf.free %12 : !hpf.array<1 x i32>
    %14:2 = hlfir.declare %1 typeparams %c12 {fortran_attrs = #fir.var_attrs<parameter>, uniq_name = "_QQclX282A2849302C3A2C31582929"} : (!fir.ref<!fir.char<1,12>>, index) -> (!fir.ref<!fir.char<1,12>>, !fir.ref<!fir.char<1,12>>)
    %15 = fir.convert %14#0 : (!fir.ref<!fir.char<1,12>>) -> !fir.ref<i8>
    %16 = fir.convert %c12 : (index) -> i64
    %17 = fir.convert %3 : (!fir.ref<!fir.char<1,19>>) -> !fir.ref<i8>
    %18 = hpf.rank
    %c0 = arith.constant 0 : index
    %19 = arith.cmpi eq, %18, %c0 : index
    %c0_1 = arith.constant 0 : index
    %20 = arith.cmpi ne, %18, %c0_1 : index
    fir.if %19 {
      %29 = fir.call @_FortranAioBeginExternalFormattedOutput(%15, %16, %2, %c6_i32, %17, %c6_i32_0) fastmath<contract> : (!fir.ref<i8>, i64, !fir.box<none>, i32, !fir.ref<i8>, i32) -> !fir.ref<i8>
      %30 = fir.convert %29 : (!fir.ref<i8>) -> i64
      fir.store %30 to %0 : !fir.ref<i64>
    }
    fir.if %20 {
      %29 = fir.zero_bits !fir.ref<i8>
      %30 = fir.convert %29 : (!fir.ref<i8>) -> i64
      fir.store %30 to %0 : !fir.ref<i64>
    }
    %21 = fir.load %0 : !fir.ref<i64>
    %22 = fir.convert %21 : (i64) -> !fir.ref<i8>
    %23 = comm.scd fetch %10 (d0) home %10 (1) for (1:8) into stream tracked [0] bytes 4
    comm.stream %23, %11 {kind = "gather", pattern = #comm.pattern<1 -> 0 : 8, 2 -> 0 : 8, 3 -> 0 : 8>, pattern_class = "static", phase.in = @p0, site = 1 : i64} : !hpf.array<1 x i32> {
    ^bb0(%arg0: !fir.box<!fir.array<?xi32>>):
      %29 = fir.convert %arg0 : (!fir.box<!fir.array<?xi32>>) -> !fir.box<none>
      %30 = hpf.rank
      %c0_4 = arith.constant 0 : index
      %31 = arith.cmpi eq, %30, %c0_4 : index
      %c0_5 = arith.constant 0 : index
      %32 = arith.cmpi ne, %30, %c0_5 : index
      fir.if %31 {
        %33 = fir.call @_FortranAioOutputDescriptor(%22, %29) fastmath<contract> : (!fir.ref<i8>, !fir.box<none>) -> i1
      }
    }
    %24 = fir.zero_bits i32
    fir.store %24 to %4 : !fir.ref<i32>
    %c1 = arith.constant 1 : index
    comm.reduce_begin sum %4 count %c1 : !fir.ref<i32>
    hpf.parallel (1:8) home %10 (d0) {
      %c1_4 = arith.constant 1 : index
      %c8 = arith.constant 8 : index
      %c1_5 = arith.constant 1 : index
      hpf.for 0 %arg0 = %c1_4 to %c8 step %c1_5 {
        %29 = fir.load %4 : !fir.ref<i32>
        %30 = hpf.element %11[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
        %31 = fir.load %30 : !fir.ref<i32>
        %32 = arith.addi %29, %31 : i32
        fir.store %32 to %4 : !fir.ref<i32>
      }
    }
    comm.reduce sum %4 count %c1 home %10 {algorithm = "butterfly", kind = "reduce", pattern = #comm.pattern<0 -> 1 : 4, 0 -> 2 : 4, 1 -> 0 : 4, 1 -> 3 : 4, 2 -> 0 : 4, 2 -> 3 : 4, 3 -> 1 : 4, 3 -> 2 : 4>, pattern_class = "static", phase.in = @p0, site = 2 : i64} : !fir.ref<i32>
    %25 = fir.load %4 : !fir.ref<i32>
    %26 = hpf.rank
    %c0_2 = arith.constant 0 : index
    %27 = arith.cmpi eq, %26, %c0_2 : index
    %c0_3 = arith.constant 0 : index
    %28 = arith.cmpi ne, %26, %c0_3 : index
    fir.if %27 {
      %29 = fir.call @_FortranAioOutputInteger32(%22, %25) fastmath<contract> : (!fir.ref<i8>, i32) -> i1
      %30 = fir.call @_FortranAioEndIoStatement(%22) fastmath<contract> : (!fir.ref<i8>) -> i32
    }
    hpf.free %11 : !hpf.array<1 x i32>
    phase.flush
    return
  }
  fir.global linkonce @_QQclX5be543c1e1fc59e3a70f4186eb651a9e constant : !fir.char<1,139> {
    %0 = fir.string_lit "{\22Distribute\22:{\22object\22:{\22Array\22:{\22name\22:\22a\22,\22variable\22:0}},\22formats\22:[{\22Block\22:null}],\22onto\22:null,\22descriptive\22:false,\22executable\22:false}}"(139) : !fir.char<1,139>
    fir.has_value %0 : !fir.char<1,139>
  }
  func.func private @_FortranAioBeginExternalFormattedOutput(!fir.ref<i8>, i64, !fir.box<none>, i32, !fir.ref<i8>, i32) -> !fir.ref<i8> attributes {fir.io, fir.runtime}
  fir.global linkonce @_QQclX282A2849302C3A2C31582929 constant : !fir.char<1,12> {
    %0 = fir.string_lit "(*(I0,:,1X))"(12) : !fir.char<1,12>
    fir.has_value %0 : !fir.char<1,12>
  }
  fir.global linkonce @_QQclX2F6578616D706C652F73686966742E66393000 constant : !fir.char<1,19> {
    %0 = fir.string_lit "/example/shift.f90\00"(19) : !fir.char<1,19>
    fir.has_value %0 : !fir.char<1,19>
  }
  func.func private @_FortranAioOutputDescriptor(!fir.ref<i8>, !fir.box<none>) -> i1 attributes {fir.io, fir.runtime}
  func.func private @_FortranAioOutputInteger32(!fir.ref<i8>, i32) -> i1 attributes {fir.io, fir.runtime}
  func.func private @_FortranAioEndIoStatement(!fir.ref<i8>) -> i32 attributes {fir.io, fir.runtime}
  func.func private @_FortranAProgramStart(i32, !llvm.ptr, !llvm.ptr, !llvm.ptr)
  func.func private @_FortranAProgramEndStatement()
  func.func @main(%arg0: i32, %arg1: !llvm.ptr, %arg2: !llvm.ptr) -> i32 {
    %0 = fir.zero_bits !fir.ref<tuple<i32, !fir.ref<!fir.array<0xtuple<!fir.ref<i8>, !fir.ref<i8>>>>>>
    fir.call @_FortranAProgramStart(%arg0, %arg1, %arg2, %0) fastmath<contract> : (i32, !llvm.ptr, !llvm.ptr, !fir.ref<tuple<i32, !fir.ref<!fir.array<0xtuple<!fir.ref<i8>, !fir.ref<i8>>>>>>) -> ()
    fir.call @_QQmain() fastmath<contract> : () -> ()
    fir.call @_FortranAProgramEndStatement() fastmath<contract> : () -> ()
    %c0_i32 = arith.constant 0 : i32
    return %c0_i32 : i32
  }
  hpf.remark "optimised" "this shares the loops of shift.f90:4 [fuse]"
  hpf.remark "optimised" "'a' is kept in registers [contract]"
  hpf.remark "optimised" "ranks compute while this halo travels [overlap]"
}
