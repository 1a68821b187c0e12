! The faults of ../cases.txt, for three ranks.
module faults
  implicit none
  include 'mpif.h'
  integer :: rank, ierr
contains
  subroutine namelist()
    integer :: steps
    namelist /model/ steps
    if (rank /= 0) return
    open (28, file='config.nml')
    write (28, '(a)') '&physics steps = 3 /'
    rewind (28)
    read (28, nml=model) ! FAULT namelist
  end subroutine

  subroutine shutdown(code)
    integer :: code
    call MPI_ABORT(MPI_COMM_WORLD, code, ierr)
  end subroutine

  subroutine halt_model(message)
    character(*) :: message
    write (*, *) 'HALT: ', trim(message)
    flush (6)
    call shutdown(1001)
  end subroutine

  subroutine endrun()
    real :: thickness
    thickness = 1.0 - 2*mod(rank, 2)
    if (thickness < 0) call halt_model('remap: layer thickness is negative') ! FAULT endrun
  end subroutine

  subroutine two_lines()
    if (rank == 2) then
      write (*, '(a)') 'IMPLICIT_R: error when solving the tridiagonal problem.'
      stop 'ABNORMAL END: S/R IMPLICIT_R' ! FAULT two_lines
    end if
  end subroutine

  ! A missing argument is whatever the stack last held, and null or a writable address is no crash.
  subroutine spoil_stack()
    integer(8), volatile :: words(1024)
    integer :: i
    do i = 1, size(words)
      words(i) = 4096
    end do
  end subroutine

  subroutine no_status()
    integer :: cells
    cells = 8
    if (rank == 0) call MPI_SEND(cells, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, ierr)
    if (rank == 1) then
      call MPI_RECV(cells, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, ierr) ! FAULT no_status
      print *, cells
    end if
  end subroutine
end module

program causes
  use faults
  character(32) :: fault
  call MPI_INIT(ierr)
  call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierr)
  call get_command_argument(1, fault)
  if (fault == 'namelist') call namelist()
  if (fault == 'endrun') call endrun()
  if (fault == 'two_lines') call two_lines()
  if (fault == 'no_status') then
    call spoil_stack()
    call no_status()
  end if
  call MPI_BARRIER(MPI_COMM_WORLD, ierr)
  call MPI_FINALIZE(ierr)
end program
