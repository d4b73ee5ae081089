! The link fails if this member is taken from its archive.
subroutine unused
  call nowhere
end subroutine
