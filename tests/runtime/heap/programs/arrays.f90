program arrays
  implicit none
  real(8), pointer :: work(:)
  real(8), allocatable :: scratch(:)
  integer :: step
  do step = 1, 1000
    allocate(work(131072)) ! leak
    allocate(scratch(16384)) ! scratch
    call random_number(scratch)
    work = sum(scratch)
    deallocate(scratch)
    call pause_briefly()
  end do
contains
  subroutine pause_briefly()
    use iso_c_binding
    interface
      subroutine usleep(microseconds) bind(c)
        import :: c_int
        integer(c_int), value :: microseconds
      end subroutine
    end interface
    call usleep(5000)
  end subroutine
end program
