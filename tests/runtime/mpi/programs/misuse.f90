! On two ranks: a receive of the wrong type that rank 1 never waits for, an infinity, and two roots.
program misuse
  use mpi
  implicit none
  integer :: error, rank, request, step
  integer, volatile :: ghost(2, 5)
  real(8) :: mine, total
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  mine = 1
  do step = 1, 5
    call MPI_Irecv(ghost(1, step), 2, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, request, error) ! @receive
    call MPI_Send(mine, 1, MPI_REAL8, 1 - rank, 0, MPI_COMM_WORLD, error) ! @send
    if (rank == 0) call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end do
  mine = mine / rank
  call MPI_Allreduce(mine, total, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD, error) ! @sum
  call MPI_Bcast(mine, 0, MPI_REAL8, rank, MPI_COMM_WORLD, error) ! @root
  call MPI_Finalize(error)
end program
