module attributes {dlti.dl_spec = #dlti.dl_spec<!llvm.ptr<270> = dense<32> : vector<4xi64>, !llvm.ptr<271> = dense<32> : vector<4xi64>, !llvm.ptr<272> = dense<64> : vector<4xi64>, i64 = dense<64> : vector<2xi64>, i128 = dense<128> : vector<2xi64>, f80 = dense<128> : vector<2xi64>, !llvm.ptr = dense<64> : vector<4xi64>, i1 = dense<8> : vector<2xi64>, i8 = dense<8> : vector<2xi64>, i16 = dense<16> : vector<2xi64>, i32 = dense<32> : vector<2xi64>, f16 = dense<16> : vector<2xi64>, f64 = dense<64> : vector<2xi64>, f128 = dense<128> : vector<2xi64>, "dlti.endianness" = "little", "dlti.mangling_mode" = "e", "dlti.legal_int_widths" = array<i32: 8, 16, 32, 64>, "dlti.stack_alignment" = 128 : i64>, fir.defaultkind = "a1c4d8i4l4r4", fir.kindmap = "", fir.target_cpu = "x86-64", llvm.data_layout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128", llvm.ident = "Debian flang version 22.1.8", llvm.target_triple = "x86_64-pc-linux-gnu"} {
  func.func @_QQmain() attributes {fir.bindc_name = "SHIFT"} {
    %0 = fir.dummy_scope : !fir.dscope
    %c8 = arith.constant 8 : index
    %1 = fir.alloca !fir.array<8xi32> {bindc_name = "a", uniq_name = "_QFEa"}
    %2 = fir.shape %c8 : (index) -> !fir.shape<1>
    %3:2 = hlfir.declare %1(%2) {uniq_name = "_QFEa"} : (!fir.ref<!fir.array<8xi32>>, !fir.shape<1>) -> (!fir.ref<!fir.array<8xi32>>, !fir.ref<!fir.array<8xi32>>)
    %4 = fir.alloca i32 {bindc_name = "i", uniq_name = "_QFEi"}
    %5:2 = hlfir.declare %4 {uniq_name = "_QFEi"} : (!fir.ref<i32>) -> (!fir.ref<i32>, !fir.ref<i32>)
    %6 = fir.address_of(@_QQclX5be543c1e1fc59e3a70f4186eb651a9e) : !fir.ref<!fir.char<1,139>>
    %c139 = arith.constant 139 : index
    %7:2 = hlfir.declare %6 typeparams %c139 {fortran_attrs = #fir.var_attrs<parameter>, uniq_name = "_QQclX5be543c1e1fc59e3a70f4186eb651a9e"} : (!fir.ref<!fir.char<1,139>>, index) -> (!fir.ref<!fir.char<1,139>>, !fir.ref<!fir.char<1,139>>)
    %8 = hlfir.as_expr %7#0 : (!fir.ref<!fir.char<1,139>>) -> !hlfir.expr<!fir.char<1,139>>
    %9:3 = hlfir.associate %8 typeparams %c139 {adapt.valuebyref} : (!hlfir.expr<!fir.char<1,139>>, index) -> (!fir.ref<!fir.char<1,139>>, !fir.ref<!fir.char<1,139>>, i1)
    %10 = fir.emboxchar %9#0, %c139 : (!fir.ref<!fir.char<1,139>>, index) -> !fir.boxchar<1>
    fir.call @_QPccopt_hpf_cd5f3331ea1(%10, %3#0) fastmath<contract> : (!fir.boxchar<1>, !fir.ref<!fir.array<8xi32>>) -> ()
    hlfir.end_associate %9#1, %9#2 : !fir.ref<!fir.char<1,139>>, i1
    %c1_i32 = arith.constant 1 : i32
    %c8_i32 = arith.constant 8 : i32
    hlfir.forall lb {
      hlfir.yield %c1_i32 : i32 
    } ub {
      hlfir.yield %c8_i32 : i32 
    }  (%arg0: i32) {
      %27 = hlfir.forall_index "i" %arg0 : (i32) -> !fir.ref<i32>
      hlfir.region_assign {
        %28 = fir.load %27 : !fir.ref<i32>
        hlfir.yield %28 : i32 
      } to {
        %28 = fir.load %27 : !fir.ref<i32>
        %29 = fir.convert %28 : (i32) -> i64
        %30 = hlfir.designate %3#0 (%29)  : (!fir.ref<!fir.array<8xi32>>, i64) -> !fir.ref<i32>
        hlfir.yield %30 : !fir.ref<i32> 
      }
    }
    %c1_i32_0 = arith.constant 1 : i32
    %11 = hlfir.cshift %3#0 %c1_i32_0 : (!fir.ref<!fir.array<8xi32>>, i32) -> !hlfir.expr<8xi32>
    hlfir.assign %11 to %3#0 : !hlfir.expr<8xi32>, !fir.ref<!fir.array<8xi32>>
    hlfir.destroy %11 : !hlfir.expr<8xi32>
    %12 = fir.address_of(@_QQclX282A2849302C3A2C31582929) : !fir.ref<!fir.char<1,12>>
    %c12 = arith.constant 12 : index
    %13:2 = hlfir.declare %12 typeparams %c12 {fortran_attrs = #fir.var_attrs<parameter>, uniq_name = "_QQclX282A2849302C3A2C31582929"} : (!fir.ref<!fir.char<1,12>>, index) -> (!fir.ref<!fir.char<1,12>>, !fir.ref<!fir.char<1,12>>)
    %14 = fir.convert %13#0 : (!fir.ref<!fir.char<1,12>>) -> !fir.ref<i8>
    %15 = fir.convert %c12 : (index) -> i64
    %16 = fir.zero_bits !fir.box<none>
    %c6_i32 = arith.constant 6 : i32
    %17 = fir.address_of(@_QQclX2F6578616D706C652F73686966742E66393000) : !fir.ref<!fir.char<1,19>>
    %18 = fir.convert %17 : (!fir.ref<!fir.char<1,19>>) -> !fir.ref<i8>
    %c6_i32_1 = arith.constant 6 : i32
    %19 = fir.call @_FortranAioBeginExternalFormattedOutput(%14, %15, %16, %c6_i32, %18, %c6_i32_1) fastmath<contract> : (!fir.ref<i8>, i64, !fir.box<none>, i32, !fir.ref<i8>, i32) -> !fir.ref<i8>
    %20 = fir.shape %c8 : (index) -> !fir.shape<1>
    %21 = fir.embox %3#0(%20) : (!fir.ref<!fir.array<8xi32>>, !fir.shape<1>) -> !fir.box<!fir.array<8xi32>>
    %22 = fir.convert %21 : (!fir.box<!fir.array<8xi32>>) -> !fir.box<none>
    %23 = fir.call @_FortranAioOutputDescriptor(%19, %22) fastmath<contract> : (!fir.ref<i8>, !fir.box<none>) -> i1
    %24 = hlfir.sum %3#0 {fastmath = #arith.fastmath<contract>} : (!fir.ref<!fir.array<8xi32>>) -> i32
    %25 = fir.call @_FortranAioOutputInteger32(%19, %24) fastmath<contract> : (!fir.ref<i8>, i32) -> i1
    %26 = fir.call @_FortranAioEndIoStatement(%19) fastmath<contract> : (!fir.ref<i8>) -> i32
    return
  }
  func.func private @_QPccopt_hpf_cd5f3331ea1(!fir.boxchar<1>, !fir.ref<!fir.array<8xi32>>)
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
