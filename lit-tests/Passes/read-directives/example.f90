! RUN: %show %s hlfir --read-directives
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
end
!| func.func @_QQmain() {
!|-  %0 = hlfir.as_expr %1
!|-  %2 = hlfir.associate %0 typeparams %c139 {adapt.valuebyref}
!|-  %3 = fir.emboxchar %2, %c139
!|-  %4 = fir.embox %a(%5)
!|-  %6 = fir.rebox %4
!|-  fir.call @_QPccopt_hpf_…(%3, %6) proc_attrs<pure>
!|-  hlfir.end_associate %2, %2
!|+  hpf.directive.distribute "a" (%a) as (block)
!|   return
!| …
!|   %7 = fir.zero_bits !fir.array<20xf32>
!|-  fir.has_value %7
!|-}
!|-func.func private @_QPccopt_hpf_…(!fir.boxchar<1>, !fir.class<!fir.array<*:none>>) attributes {fir.proc_attrs = #fir.proc_attrs<pure>}
!|-  %8 = fir.string_lit "{\22Distribute\22:{\22object\22:{\22Array\22:{\22name\22:\22a\22,\22variable\22:0}},\22formats\22:[{\22Block\22:null}],\22onto\22:null,\22descriptive\22:false,\22executable\22:false}}"(139)
!|   fir.has_value %7
