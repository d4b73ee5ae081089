! RUN: %show %s mark-loops --bind-storage
real :: a(20)
!HPF$ DISTRIBUTE a(BLOCK)
end
!| %a = hlfir.declare … {hpf.mapped}
!|-hpf.directive.distribute "a" (%a) as (block)
!|+%0 = hpf.processors (4)
!|+%1 = hpf.distribute "a" (1:20) as (block) onto %0
!|+%a.array = hpf.allocate %1 static "_QFEa"
!|+hpf.stands_for %a, %a.array
!| return
