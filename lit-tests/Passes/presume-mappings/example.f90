! RUN: %show %s drop-dead-stores --presume-mappings
real, target :: a(20), b(20)
real, pointer :: p(:)
!HPF$ DISTRIBUTE a(BLOCK)
p => a
if (command_argument_count() > 0) p => b
p(3) = 1
print *, p(3)
end
