! One mistake of each kind on two ranks, through the mpi_f08 module.
program misuse_f08
  use mpi_f08
  implicit none
  integer :: rank, number
  integer, volatile :: ints(8), exposed(8)
  real(8) :: reals(2)
  type(MPI_Request) :: requests(2)
  type(MPI_Datatype) :: pair
  type(MPI_Win) :: window
  type(MPI_Comm) :: world
  call MPI_Init()
  world = MPI_COMM_WORLD
  call MPI_Comm_rank(world, rank)
  ints = 1
  reals = 1
  call MPI_Type_contiguous(2, MPI_INTEGER, pair) ! @type_leak
  call MPI_Allreduce(rank, number, 1, MPI_INTEGER, merge(MPI_SUM, MPI_MAX, rank == 0), world) ! @operator
  if (rank == 0) then
    call MPI_Isend(ints, 2, MPI_INTEGER, 1, 1, world, requests(1)) ! @changed
    ints(2) = 5
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call MPI_Send(reals, 2, MPI_INTEGER, 1, 1, world) ! @not_integer
  else
    call MPI_Irecv(ints(1), 2, MPI_INTEGER, 0, 1, world, requests(1))
    call MPI_Irecv(ints(2), 2, MPI_INTEGER, 0, 1, world, requests(2)) ! @overlap
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
  end if
  call MPI_Win_create(exposed, 32_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, world, window)
  call MPI_Win_fence(0, window)
  call MPI_Put(rank, 1, MPI_INTEGER, 0, 2_MPI_ADDRESS_KIND, 1, MPI_INTEGER, window) ! @conflict
  call MPI_Win_fence(0, window)
  call MPI_Win_free(window)
  call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 2, world) ! @buffered
  call MPI_Recv(number, 2, MPI_INTEGER, 1 - rank, 2, world, MPI_STATUS_IGNORE) ! @too_small
  if (rank == 0) call MPI_Send(rank, 1, MPI_INTEGER, 1, 77, world) ! @unreceived
  call MPI_Isend(rank, 1, MPI_INTEGER, MPI_PROC_NULL, 0, world, requests(1)) ! @unwaited
  call MPI_Isend(rank, 1, MPI_INTEGER, MPI_PROC_NULL, 0, world, requests(2))
  call MPI_Waitall(1 + (1 - rank), requests(1 + rank:), MPI_STATUSES_IGNORE)
  call MPI_Finalize()
end program
