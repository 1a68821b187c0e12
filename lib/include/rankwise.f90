! rankwise.f90: time named parts of a Fortran program. The module holds only interfaces, so where
! the installed rankwise.mod is of another compiler, compile this file with the program.
module rankwise
  implicit none

  interface
    ! Zones nest, may recurse, and may be used on any thread. Blanks at the end of NAME are dropped.
    subroutine rankwise_zone_begin(name)
      character(len=*), intent(in) :: name
    end subroutine

    ! End the zone that this thread began last.
    subroutine rankwise_zone_end()
    end subroutine
  end interface
end module
