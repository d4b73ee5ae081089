! Unformatted statements on mapped arrays make flang's own files, and meet the same conditions.
! RUN: rm -rf %t && mkdir -p %t/serial %t/parallel
! RUN: cd %t/serial && flang -O0 %s -o ../a.out && ../a.out > printed
! RUN: cd %t/parallel && ccopt run -n 3 %s > printed
! RUN: diff -r %t/serial %t/parallel

program records
  implicit none
  integer, parameter :: n = 300001
  integer :: a(n), small(5), i, k, status, bytes, unit
!HPF$ DISTRIBUTE a(BLOCK)
!HPF$ DISTRIBUTE small(CYCLIC)
  character(80) :: message
  character(6) :: order(2) = ['native', 'swap  ']

  do k = 1, 2
    forall (i = 1:n) a(i) = mod(i, 1000) + k
    open (10, file=trim(order(k)), form='unformatted', convert=order(k))
    write (10) 'first'
    write (10) n, a, 2.5d0, a(n:1:-7)
    write (10) a(3:7)
    write (10) a(2:1)
    write (10) 'last'
    inquire (10, size=bytes)
    print *, bytes
    a = 0
    rewind (10)
    read (10)
    read (10) i, a(:i)
    read (10) small
    print *, i, sum(a), small
    backspace (10)
    backspace (10)
    read (10) i, small
    print *, small
    read (10, iostat=status) small, i
    print *, status
    read (10, iostat=status) small
    print *, status
    read (10) message(:4)
    print *, message(:4)
    read (10, iostat=status, iomsg=message) small
    print *, status, message

    ! A record in the middle becomes the last.
    rewind (10)
    read (10)
    write (10) a(:9)
    backspace (10)
    read (10) small
    print *, small
    write (10) a(::2)
    close (10)
    open (10, file=trim(order(k)), form='unformatted', convert=order(k), position='append')
    write (10) small
    close (10)
  end do

  open (10, file='native', form='unformatted', action='read')
  read (10)
  read (10) small
  print *, small
  write (10, iostat=status, iomsg=message) small
  print *, status, message
  close (10)

  open (newunit=unit, status='scratch', form='unformatted')
  write (unit) a
  rewind (unit)
  read (unit) a(n:1:-1)
  print *, a(1), a(n)
  rewind (unit)
  endfile (unit)
  rewind (unit)
  read (unit, end=10) small
  print *, 'no end'

10 open (11, file='stream', access='stream')
  write (11) n, a, n
  write (11, pos=9) small
  read (11, pos=5) a(:7), i
  inquire (11, pos=bytes)
  print *, a(:7), i, bytes
  read (11, iostat=status, iomsg=message) a, i
  print *, status, message

  a = 5
  open (12, file='direct', access='direct', recl=40)
  write (12, rec=2) a(:10)
  write (12, rec=1) small
  read (12, rec=2) small
  print *, small
  open (13, file='limited', form='unformatted', recl=16)
  write (13) small(:4)
  write (14) small
  open (15, file='/dev/null', form='unformatted')
  write (15) small
end program
