!> Spry on MPI. A communicator is an integer of module mpi, or a type(mpi_comm) of module mpi_f08.
module spry_mpi
  use, intrinsic :: iso_fortran_env, only: output_unit
  use mpi_f08, only: mpi_comm, mpi_comm_null
  use spry, only: spry_context, spry_mat, spry_partition
  use spry_common
  use spry_option_lists, only: option_text
  implicit none
  private
  public :: spry_mpi_context_create, spry_mpi_node_share, spry_mpi_gpu_comm
  public :: spry_mpi_partition_by_metis, spry_mpi_owners_by_metis
  public :: spry_mpi_print_summary, spry_mpi_print_profile

  !@ for WHAT in context_create node_share gpu_comm partition_by_metis owners_by_metis
  !@ interface spry_mpi_WHAT WHAT*
  !@ end

  interface
    integer(c_int) function c_by_metis(ctx, root, whole, p) &
      bind(c, name="spry_mpi_partition_by_metis")
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: ctx, whole
      integer(c_int), value :: root
      type(c_ptr), intent(out) :: p
    end function c_by_metis

    integer(c_int) function c_owners_by_metis(whole, parts, weights, owners) &
      bind(c, name="spry_mpi_owners_by_metis")
      import :: c_int, c_ptr
      implicit none
      type(c_ptr), value :: whole, weights
      integer(c_int), value :: parts
      integer(c_int), intent(inout) :: owners(*)
    end function c_owners_by_metis

    subroutine c_free(memory) bind(c, name="free")
      import :: c_ptr
      implicit none
      type(c_ptr), value :: memory
    end subroutine c_free
  end interface

contains

  !@ for COMM:NUMBER in integer:comm mpi_comm:comm%mpi_val
  subroutine context_create_COMM(comm, ctx, options, stat)
    type(COMM), intent(in) :: comm
    type(spry_context), intent(inout) :: ctx
    class(*), intent(in), optional :: options
    integer, intent(out), optional :: stat
    type(c_ptr) :: made
    integer :: status

    status = spry_fortran_mpi_context_create(NUMBER, option_text(options), made)
    call adopt(ctx, outcome(status, made, spry_context_destroy), stat)
  end subroutine context_create_COMM

  subroutine node_share_COMM(comm, device, threads, options, stat)
    type(COMM), intent(in) :: comm
    integer, intent(out) :: device, threads
    class(*), intent(in), optional :: options
    integer, intent(out), optional :: stat

    call finish(spry_fortran_mpi_node_share(NUMBER, option_text(options), device, threads), stat)
  end subroutine node_share_COMM

  subroutine gpu_comm_COMM(ctx, comm, count, stat)
    type(spry_context), intent(in) :: ctx
    type(COMM), intent(out) :: comm
    integer, intent(out) :: count
    integer, intent(out), optional :: stat

    call finish(spry_fortran_mpi_gpu_comm(handle(ctx, "ctx"), mpi_comm_null%mpi_val, NUMBER, &
                                          count), stat)
  end subroutine gpu_comm_COMM
  !@ end

  !> `whole` need exist only on the root, which by default is rank 0.
  subroutine partition_by_metis(ctx, whole, partition, root, stat)
    type(spry_context), intent(in) :: ctx
    type(spry_mat), intent(in), optional :: whole
    type(spry_partition), intent(inout) :: partition
    integer, intent(in), optional :: root
    integer, intent(out), optional :: stat
    type(c_ptr) :: made
    integer :: status

    status = c_by_metis(handle(ctx, "ctx"), given_or(0, root), handle_if_any(whole), made)
    call adopt(partition, outcome(status, made, spry_partition_destroy), stat)
  end subroutine partition_by_metis

  subroutine owners_by_metis(whole, parts, owners, weights, stat)
    type(spry_mat), intent(in) :: whole
    integer, intent(in) :: parts
    integer, intent(inout) :: owners(:)
    real(c_double), intent(in), optional, contiguous, target :: weights(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: given

    given = c_null_ptr
    if (present(weights)) then
      call require_size("weights", size(weights, kind=int64), int(parts, int64))
      given = c_loc(weights)
    end if
    if (whole%exists()) then
      call require_size("owners", size(owners, kind=int64), int(whole%rows(), int64))
    end if
    call finish(c_owners_by_metis(vetted(handle(whole, "whole")), parts, given, owners), stat)
  end subroutine owners_by_metis

  !@ for WHAT in summary profile
  !> Rank 0 prints, by default to the standard output.
  subroutine spry_mpi_print_WHAT(ctx, unit, stat)
    type(spry_context), intent(in) :: ctx
    integer, intent(in), optional :: unit
    integer, intent(out), optional :: stat
    type(c_ptr) :: text
    integer :: status

    status = spry_fortran_mpi_print_WHAT(handle(ctx, "ctx"), text)
    call finish(status, stat)
    if (status == spry_ok) then
      call print_lines("spry_mpi_print_WHAT", ctx, from_c(text), given_or(output_unit, unit), stat)
    end if
    call c_free(text)
  end subroutine spry_mpi_print_WHAT
  !@ end

  subroutine print_lines(name, ctx, text, unit, stat)
    character(*), intent(in) :: name, text
    type(spry_context), intent(in) :: ctx
    integer, intent(in) :: unit
    integer, intent(out), optional :: stat
    character(200) :: cause
    integer :: first, length, io, status

    first = 1
    status = spry_ok
    do while (first <= len(text) .and. status == spry_ok)
      length = index(text(first:) // new_line(text), new_line(text)) - 1
      write (unit, "(a)", iostat=io, iomsg=cause) text(first:first + length - 1)
      if (io /= 0) call fail(name, spry_err_file, cause, status)
      first = first + length + 1
    end do
    call ctx%agree(status, stat)
  end subroutine print_lines

end module spry_mpi
