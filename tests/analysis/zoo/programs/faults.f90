! Planted faults in Fortran, used as faults.c is. Built with -fcheck=bounds.
module heat
    use mpi
    implicit none
    integer, volatile :: nine = 9
    real(8), volatile :: zero = 0, sink
    real(8), pointer, volatile :: cell => null()
contains
    subroutine null_pointer()
        cell = 1 ! FAULT null_pointer
    end subroutine

    subroutine bounds()
        real(8) :: u(8)
        u = zero
        sink = u(nine - 1)
        sink = u(nine) ! FAULT bounds
        sink = u(nine - 2)
    end subroutine

    subroutine fp_zero()
        call limit()
    contains
        subroutine limit()
            sink = 1/zero ! FAULT fp_zero
        end subroutine
    end subroutine

    subroutine uninitialised()
        real(8), allocatable, volatile :: u(:)
        allocate (u(500))
        sink = 3*u(10*nine) ! FAULT uninitialised
    end subroutine

    subroutine error_stop()
        if (nine > 0) error stop 5 ! FAULT error_stop
    end subroutine

    subroutine missing_file()
        open (10, file='no such file', status='old') ! FAULT missing_file
    end subroutine

    subroutine aborts_mpi()
        integer :: status
        call MPI_Abort(MPI_COMM_WORLD, 6, status) ! FAULT aborts_mpi
    end subroutine

    subroutine bad_root()
        integer :: status
        call MPI_Bcast(status, 1, MPI_INTEGER, 9999, MPI_COMM_WORLD, status) ! FAULT bad_root
    end subroutine
end module

program faults
    use heat
    implicit none
    character(32) :: name, text
    integer :: rank, culprit, status
    call get_command_argument(1, name)
    call get_command_argument(2, text)
    read (text, *) culprit
    call MPI_Init(status)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
    call MPI_Barrier(MPI_COMM_WORLD, status)
    if (rank == culprit) then
        if (name == 'null_pointer') call null_pointer()
        if (name == 'bounds') call bounds()
        if (name == 'fp_zero') call fp_zero()
        if (name == 'uninitialised') call uninitialised()
        if (name == 'error_stop') call error_stop()
        if (name == 'missing_file') call missing_file()
        if (name == 'aborts_mpi') call aborts_mpi()
        if (name == 'bad_root') call bad_root()
    end if
    call MPI_Barrier(MPI_COMM_WORLD, status) ! WAIT
    call MPI_Finalize(status)
end program
