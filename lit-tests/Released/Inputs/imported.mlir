module attributes {dlti.dl_spec = #dlti.dl_spec<!llvm.ptr<270> = dense<32> : vector<4xi64>, !llvm.ptr<271> = dense<32> : vector<4xi64>, !llvm.ptr<272> = dense<64> : vector<4xi64>, i64 = dense<64> : vector<2xi64>, i128 = dense<128> : vector<2xi64>, f80 = dense<128> : vector<2xi64>, !llvm.ptr = dense<64> : vector<4xi64>, i1 = dense<8> : vector<2xi64>, i8 = dense<8> : vector<2xi64>, i16 = dense<16> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, f16 = dense<16> : vector<2xi64>, f64 = dense<64> : vector<2xi64>, f128 = dense<128> : vector<2xi64>, "dlti.endianness" = "little", "dlti.mangling_mode" = "e", "dlti.legal_int_widths" = array<i32: 8, 16, 32, 64>, "dlti.stack_alignment" = 128 : i64>, fir.defaultkind = "a1c4d8i4l4r4", fir.kindmap = "", fir.target_cpu = "x86-64", hpf.ranks = 4 : i64, llvm.data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", llvm.ident = "Debian flang version 22.1.8", llvm.target_triple = "x86_64-pc-linux-gnu", phase.network = "torus:2x2"} {
  func.func @_QQmain() attributes {fir.bindc_name = "SHIFT"} {
    %0 = fir.alloca i32
    %1 = fir.alloca i32 {bindc_name = "i", uniq_name = "_QFEi"}
    %2:2 = hlfir.declare %1 {uniq_name = "_QFEi"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %3 = fir.address_of(@_QQclX5be543c1e1fc59e3a70f4186eb651a9e) : !fir.ref<!fir.char<1,139>>
    %c139 = arith.constant 139 : index
    %4:2 = hlfir.declare %3 typeparams %c139 {fortran_attrs = #fir.var_attrs<parameter>, uniq_name = "_QQclX5be543c1e1fc59e3a70f4186eb651a9e"} : (!fir.ref<!fir.char<1,139>>, index) -> (!fir.ref<!fir.char<1,139>>, !fir.ref<!fir.char<1,139>>)
    %5 = hpf.processors (4)
    %6 = hpf.distribute "a" (1:8) as (block) onto %5
    %7 = hpf.allocate %6 zeroed : !hpf.array<1 x i32>
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c1_0 = arith.constant 1 : index
    fir.do_loop %arg0 = %c1 to %c8 step %c1_0 attributes {hpf.independent} {
      %21 = fir.convert %arg0 : (index) -> i32
      %22 = hpf.element %7[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
      hlfir.assign %21 to %22 : i32, !fir.ref<i32>
    }
    %c1_1 = arith.constant 1 : index
    %c1_2 = arith.constant 1 : index
    %c8_3 = arith.constant 8 : index
    %8 = hpf.allocate %6 : !hpf.array<1 x i32>
    %c1_4 = arith.constant 1 : index
    %c1_5 = arith.constant 1 : index
    %c8_6 = arith.constant 8 : index
    fir.do_loop %arg0 = %c1_5 to %c8_6 step %c1_4 attributes {hpf.independent} {
      %21 = hpf.element %7[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
      %22 = fir.load %21 : !fir.ref<i32>
      %23 = hpf.element %8[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
      hlfir.assign %22 to %23 : i32, !fir.ref<i32>
    }
    fir.do_loop %arg0 = %c1_2 to %c8_3 step %c1_1 attributes {hpf.independent} {
      %c8_11 = arith.constant 8 : index
      %21 = arith.remsi %arg0, %c8_11 : index
      %22 = arith.xori %21, %c8_11 : index
      %c0 = arith.constant 0 : index
      %23 = arith.cmpi slt, %22, %c0 : index
      %c0_12 = arith.constant 0 : index
      %24 = arith.cmpi ne, %21, %c0_12 : index
      %25 = arith.andi %23, %24 : i1
      %26 = arith.addi %21, %c8_11 : index
      %27 = arith.select %25, %26, %21 : index
      %c1_13 = arith.constant 1 : index
      %28 = arith.addi %27, %c1_13 : index
      %29 = hpf.element %8[%28] : !hpf.array<1 x i32> -> !fir.ref<i32>
      %30 = fir.load %29 : !fir.ref<i32>
      %31 = hpf.element %7[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
      hlfir.assign %30 to %31 : i32, !fir.ref<i32>
    }
    hpf.free %8 : !hpf.array<1 x i32>
    %9 = fir.address_of(@_QQclX282A2849302C3A2C31582929) : !fir.ref<!fir.char<1,12>>
    %c12 = arith.constant 12 : index
    %10:2 = hlfir.declare %9 typeparams %c12 {fortran_attrs = #fir.var_attrs<parameter>, uniq_name = "_QQclX282A2849302C3A2C31582929"} : (!fir.ref<!fir.char<1,12>>, index) -> (!fir.ref<!fir.char<1,12>>, !fir.ref<!fir.char<1,12>>)
    %11 = fir.convert %10#0 : (!fir.ref<!fir.char<1,12>>) -> !fir.ref<i8>
    %12 = fir.convert %c12 : (index) -> i64
    %13 = fir.zero_bits !fir.box<none>
    %c6_i32 = arith.constant 6 : i32
    %14 = fir.address_of(@_QQclX2F6578616D706C652F73686966742E66393000) : !fir.ref<!fir.char<1,19>>
    %15 = fir.convert %14 : (!fir.ref<!fir.char<1,19>>) -> !fir.ref<i8>
    %c6_i32_7 = arith.constant 6 : i32
    %16 = fir.call @_FortranAioBeginExternalFormattedOutput(%11, %12, %13, %c6_i32, %15, %c6_i32_7) fastmath<contract> : (!fir.ref<i8>, i64, !fir.box<none>, i32, !fir.ref<i8>, i32) -> !fir.ref<i8>
    hpf.stream read %7 (d0) for (1:8) : !hpf.array<1 x i32> {
    ^bb0(%arg0: !fir.box<!fir.array<?xi32>>):
      %21 = fir.convert %arg0 : (!fir.box<!fir.array<?xi32>>) -> !fir.box<none>
      %22 = fir.call @_FortranAioOutputDescriptor(%16, %21) fastmath<contract> : (!fir.ref<i8>, !fir.box<none>) -> i1
    }
    %17 = fir.zero_bits i32
    fir.store %17 to %0 : !fir.ref<i32>
    %c1_8 = arith.constant 1 : index
    %c1_9 = arith.constant 1 : index
    %c8_10 = arith.constant 8 : index
    fir.do_loop %arg0 = %c1_9 to %c8_10 step %c1_8 {
      %21 = fir.load %0 : !fir.ref<i32>
      %22 = hpf.element %7[%arg0] : !hpf.array<1 x i32> -> !fir.ref<i32>
      %23 = fir.load %22 : !fir.ref<i32>
      %24 = arith.addi %21, %23 : i32
      fir.store %24 to %0 : !fir.ref<i32>
    }
    %18 = fir.load %0 : !fir.ref<i32>
    %19 = fir.call @_FortranAioOutputInteger32(%16, %18) fastmath<contract> : (!fir.ref<i8>, i32) -> i1
    %20 = fir.call @_FortranAioEndIoStatement(%16) fastmath<contract> : (!fir.ref<i8>) -> i32
    hpf.free %7 : !hpf.array<1 x i32>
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
}
