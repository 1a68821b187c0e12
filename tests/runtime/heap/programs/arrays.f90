program arrays
  implicit none
  real(8), pointer :: work(:)
  integer :: step
  do step = 1, 1000
    allocate(work(131072)) ! leak
    work = step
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
