!> Contexts, and their pinned memory.
module spry_contexts
  use spry_common
  use spry_leases, only: end_lost_leases
  use spry_option_lists, only: option_text
  implicit none
  private
  public :: spry_context, spry_pinned, spry_profile_row

  type, extends(spry_object) :: spry_context
  contains
    procedure :: create, backend, device, details, stream, rank, ranks
    procedure :: wait, agree, counters, profile
  end type spry_context

  !> Owns host memory that the device can reach by itself.
  type, extends(spry_object) :: spry_pinned
  contains
    !@ generic allocate allocate_*
  end type spry_pinned

  type :: spry_profile_row
    character(:), allocatable :: name
    integer(int64) :: calls, bytes, uploads, upload_bytes, downloads, download_bytes
    integer(int64) :: peak_host_bytes, peak_device_bytes
    real(real64) :: seconds, launch_seconds, bandwidth
  end type spry_profile_row

contains

  !> `options` is a string or a spry_options, and `stream` a cudaStream_t of the caller's.
  subroutine create(ctx, options, stream, stat)
    class(spry_context), intent(inout) :: ctx
    class(*), intent(in), optional :: options
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: stat

    if (present(stream)) then
      call adopt(ctx, context_create_on_stream(option_text(options), stream), stat)
    else
      call adopt(ctx, context_create(option_text(options)), stat)
    end if
  end subroutine create

  !@ for WHAT in backend device details
  function WHAT(ctx)
    class(spry_context), intent(in) :: ctx
    character(:), allocatable :: WHAT

    WHAT = from_c(spry_context_WHAT(handle_or_stop(ctx, "spry_context_WHAT")))
  end function WHAT
  !@ end

  type(c_ptr) function stream(ctx)
    class(spry_context), intent(in) :: ctx

    stream = spry_context_stream(handle_or_stop(ctx, "spry_context_stream"))
  end function stream

  !@ for WHAT in rank ranks
  integer function WHAT(ctx)
    class(spry_context), intent(in) :: ctx

    WHAT = spry_context_WHAT(handle_or_stop(ctx, "spry_context_WHAT"))
  end function WHAT
  !@ end

  !> For an asynchronous transfer, or without a ticket for all that has been issued.
  subroutine wait(ctx, ticket, stat)
    class(spry_context), intent(in) :: ctx
    integer(int64), intent(in), optional :: ticket
    integer, intent(out), optional :: stat

    if (present(ticket)) then
      call finish(spry_context_wait_for(handle(ctx, "ctx"), ticket), stat)
    else
      call finish(spry_context_wait(handle(ctx, "ctx")), stat)
    end if
  end subroutine wait

  !> Collective. Fails on every rank if `status` is an error on any.
  subroutine agree(ctx, status, stat)
    class(spry_context), intent(in) :: ctx
    integer, value :: status
    integer, intent(out), optional :: stat

    call finish(spry_context_agree(handle(ctx, "ctx"), status), stat)
  end subroutine agree

  type(raw_counters) function counters(ctx)
    class(spry_context), intent(in) :: ctx

    call end_lost_leases()
    call finish(spry_context_counters(handle(ctx, "ctx"), counters))
  end function counters

  subroutine profile(ctx, rows)
    class(spry_context), intent(in) :: ctx
    type(spry_profile_row), allocatable, intent(out) :: rows(:)
    type(raw_profile_row) :: row
    integer(int64) :: i

    allocate (rows(spry_profile_count(handle_or_stop(ctx, "spry_profile_count"))))
    do i = 1, size(rows)
      call finish(spry_profile_describe(ctx%c_handle(), i - 1, row))
      rows(i) = spry_profile_row(null(), row%calls, row%bytes, row%uploads, row%upload_bytes, &
                                 row%downloads, row%download_bytes, row%peak_host_bytes, &
                                 row%peak_device_bytes, row%seconds, row%launch_seconds, &
                                 row%bandwidth)
      rows(i)%name = from_c(row%name)
    end do
  end subroutine profile

  !@ for s d c z i l
  !> The array lasts as long as `memory`.
  subroutine allocate_KK(memory, ctx, size, array, stat)
    class(spry_pinned), intent(inout) :: memory
    type(spry_context), intent(in) :: ctx
    class(*), intent(in) :: size
    type(VALUE_T), pointer, intent(out) :: array(:)
    integer, intent(out), optional :: stat
    type(c_ptr) :: made
    integer :: status

    array => null()
    status = spry_pinned_allocate(handle(ctx, "ctx"), bytes_of(size, storage_size(array)), made)
    call adopt(memory, outcome(status, made, spry_pinned_free), stat)
    if (status == spry_ok) call c_f_pointer(made, array, [whole(size, "size")])
  end subroutine allocate_KK
  !@ end

  integer(int64) function bytes_of(size, bits)
    class(*), intent(in) :: size
    integer, intent(in) :: bits

    bytes_of = whole(size, "size")
    if (bytes_of < 0 .or. bytes_of > huge(bytes_of) / bits) then
      call object_that("an array cannot have " // decimal(bytes_of) // " elements")
    end if
    bytes_of = vetted(bytes_of) * (bits / 8)
  end function bytes_of

end module spry_contexts
