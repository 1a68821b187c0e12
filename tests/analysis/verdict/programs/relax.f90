! A serial program that writes through a null pointer.
module solver
contains
    subroutine relax(cell)
        integer :: cell
        cell = 1 ! RELAX
    end subroutine
end module

program heat
    use solver
    integer, pointer :: cell => null()
    call relax(cell)
end program
