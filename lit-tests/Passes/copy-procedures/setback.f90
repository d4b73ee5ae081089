! Alone, a pass cannot start import again, so a use that it does not understand is an error.
! RUN: ccopt analyze -n 4 %s --emit find-mapped > %t
! RUN: not ccopt-opt %t --copy-procedures 2>&1 | FileCheck %s --check-prefix ALONE
! ALONE: error: {{.*}}pointer
! RUN: ccopt analyze -n 4 %s --emit copy-procedures | FileCheck %s
! CHECK: hlfir.declare {{.*}}hpf.replicated{{.*}}"_QFEa"
! CHECK: hpf.remark "replicated" "'a' stays on every rank, because {{.*}}pointer
real, target :: a(20)
real, pointer :: p(:)
!HPF$ DISTRIBUTE a(BLOCK)
p => a(:10)
if (command_argument_count() > 0) p => a(11:)
p = 1
end
