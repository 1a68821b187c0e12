program units
  implicit none
  real(8) :: field(50000) = 1
  integer :: unit, i

  open(newunit=unit, file='units.txt', status='new')
  do i = 1, 1000
    write(unit, *) i
  end do
  close(unit)
  open(newunit=unit, file='units.bin', form='unformatted', access='stream', status='new')
  write(unit) field
  close(unit)
  open(newunit=unit, file='units.bin', form='unformatted', access='stream', status='old')
  read(unit) field
  close(unit)
end program
