! IOSTAT, IOMSG, END, ERR, EOR, SIZE and INQUIRE give every rank the same answer.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: flang -O0 %S/Inputs/witness.f90 %s -o serial && ./serial > expected
! RUN: ccopt run -n 3 %S/Inputs/witness.f90 %s | diff expected -

program conditions
  use witness
  implicit none
  integer :: unit, status, n, total, length, record, i, row(4)
  integer(8) :: bytes
  logical :: exists, opened
  character(60) :: message
  character(10) :: access, line

  open (newunit=unit, file='missing', status='old', iostat=status, iomsg=message)
  call show(status)
  call show_text(message)
  open (11, file='missing', status='old', err=10)
  call show(-1)
10 open (newunit=unit, file='numbers', status='replace')
  call show(unit)
  write (unit, '(a)') '1', '2', 'three', '4'
  flush (unit)
  inquire (file='numbers', exist=exists, opened=opened, number=n, size=bytes, access=access)
  call show_flag(exists .and. opened)
  call show(n + int(bytes))
  call show_text(access)

  rewind (unit)
  total = 0
20 read (unit, '(i5)', end=40, err=30) n
  total = total + n
  call show(total)
  goto 20
30 call show(-2)
  goto 20

40 rewind (unit)
  total = 0
  do
    read (unit, '(a)', iostat=status) line
    if (status /= 0) exit
    total = total + len_trim(line)
  end do
  call show(total * 100 + status)

  rewind (unit)
  row = 0
  read (unit, *, iostat=status) (row(i), i = 1, 4)
  call show_flag(status > 0)
  call show(sum(row(1:2)))
  rewind (unit)
  read (unit, '(a)', advance='no', size=length, eor=50) line
  call show(-3)
50 call show(length)
  close (unit, status='delete')

  inquire (iolength=length) row, bytes
  call show(length)
  open (12, status='scratch', access='direct', recl=length)
  do record = 1, 3
    write (12, rec=record) (record * i, i = 1, 4)
  end do
  read (12, rec=2) row
  inquire (12, nextrec=record)
  call show(sum(row) * 10 + record)
  open (13, status='scratch', access='stream')
  write (13) row
  read (13, pos=5) n
  inquire (13, pos=record)
  call show(n * 100 + record)
end program
