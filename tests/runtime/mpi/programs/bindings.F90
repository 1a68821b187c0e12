! The same calls through mpif.h, `use mpi` (-DUSE_MPI) or `use mpi_f08` (-DUSE_F08), on two ranks.
! It calls nothing of MPI's that is not wrapped, so a linker may leave MPI itself out.
program bindings
#if defined(USE_F08)
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status
  type(MPI_Comm) :: copy
  type(MPI_File) :: file
#define TAG_OF(status) status%MPI_TAG
#else
#if defined(USE_MPI)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: requests(2), status(MPI_STATUS_SIZE), copy, file
#define TAG_OF(status) status(MPI_TAG)
#endif
  integer :: error, rank(1), other, sums(3), got(10)

  error = 12345
  call MPI_Init(error)
  if (error /= MPI_SUCCESS) stop 1
  error = 12345
  call MPI_Barrier(MPI_COMM_WORLD, error) ! the barrier
  if (error /= MPI_SUCCESS) stop 2

  rank = 1
  call MPI_Scan(MPI_IN_PLACE, rank, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
  rank = rank - 1
  other = 1 - rank(1)
  sums = [1, 2, 3] * (rank(1) + 1)
  call MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! the sum
  if (any(sums /= [3, 6, 9])) stop 3
  got(rank(1) + 1) = 7
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
  if (any(got(1:2) /= 7)) stop 4

  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  call MPI_Comm_set_name(copy, 'copy', error)
  call MPI_Irecv(got, 10, MPI_INTEGER, MPI_ANY_SOURCE, 1, copy, requests(1), error)
  call MPI_Isend(sums, 3, MPI_INTEGER, other, 1, copy, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Sendrecv(sums, 2, MPI_INTEGER, other, 2, got, 10, MPI_INTEGER, MPI_ANY_SOURCE, &
                    MPI_ANY_TAG, copy, MPI_STATUS_IGNORE, error)
  call MPI_Sendrecv(sums, 1, MPI_INTEGER, other, 3, got, 10, MPI_INTEGER, other, MPI_ANY_TAG, &
                    copy, status, error)
  if (TAG_OF(status) /= 3) stop 5

  call MPI_Pcontrol(0)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Pcontrol(1)
#if !defined(USE_F08) && !defined(USE_MPI)
  call MPI_Pcontrol(1, 'ended' // char(0))
  call MPI_Pcontrol(1, 'padded  ')
#endif
  call MPI_Bcast(sums, 3, MPI_INTEGER, 0, copy, error)
#if !defined(USE_F08) && !defined(USE_MPI)
  call MPI_Pcontrol(-1, 'padded')
  call MPI_Pcontrol(-1, 'ended' // char(0))
#endif

  call MPI_File_open(copy, 'field.bin', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
  call MPI_File_write(file, sums, 3, MPI_INTEGER, MPI_STATUS_IGNORE, error)
  call MPI_File_close(file, error)
#if defined(USE_F08)
  call MPI_Finalize()
#else
  call MPI_Finalize(error)
#endif
end program
