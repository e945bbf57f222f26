! Makes the same calls as ring.c, through one of the three bindings. With an argument it also polls.
program ring
#if defined(WITH_mpi_f08)
  use mpi_f08
  implicit none
  type(MPI_Comm) :: copy
  type(MPI_Request) :: request
#elif defined(WITH_use_mpi)
  use mpi
  implicit none
  integer :: copy, request
#else
  implicit none
  include 'mpif.h'
  integer :: copy, request
#endif
  integer :: rank, i, error, outgoing(10), incoming(10), total(1)
  logical :: flag

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
  outgoing = rank + 1
  if (command_argument_count() > 0) then
    call MPI_Irecv(incoming, 1, MPI_INTEGER, rank, 8, MPI_COMM_WORLD, request, error)
    do i = 1, 50000
      call MPI_Test(request, flag, MPI_STATUS_IGNORE, error)
      call MPI_Iprobe(rank, 9, MPI_COMM_WORLD, flag, MPI_STATUS_IGNORE, error)
    end do
    call MPI_Send(outgoing, 1, MPI_INTEGER, rank, 8, MPI_COMM_WORLD, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end if
  do i = 1, 3
    call MPI_Isend(outgoing, 5, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, request, error)
    call MPI_Recv(incoming, 10, MPI_INTEGER, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    call MPI_Allreduce(incoming, total, 1, MPI_INTEGER, MPI_SUM, copy, error)
  end do
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, incoming, 2, MPI_INTEGER, copy, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (total(1) /= 3) stop 1
end program
