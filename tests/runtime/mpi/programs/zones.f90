program zones
  use mpi
  use rankwise
  implicit none
  character(len=20) :: name = 'exchange'
  integer :: error

  call MPI_Init(error)
  call rankwise_zone_begin('step')
  call rankwise_zone_begin(name)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call rankwise_zone_end()
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call rankwise_zone_end()
  call MPI_Finalize(error)
end program
