!> What preconditioners of all kinds of value share. Once built, one is a Spry operator that is
!> frozen, or has a copy of the matrix to itself. It never changes, so copies share it.
module psb_prec_root_mod
  use, intrinsic :: iso_c_binding, only: c_intptr_t
  use psb_desc_mod, only: fail_together, psb_desc_type
  use psb_environment_mod
  use psb_mat_holder_mod, only: mat_holder, placement_of
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_prec_choice_mod, only: choice_of, prec_choice
  use psb_prec_key_mod, only: refuse
  use psb_spins_mod, only: check_matrix
  use spry_c, only: spry_fortran_consolidates
  implicit none
  private
  public :: build_from, is_unbuilt, take_system, is_collective

  type, public :: prec_state
    type(psb_ctxt_type) :: ctxt
    type(prec_choice) :: choice, built !< For the next build, and of the latest.
    real(real64), allocatable :: coordinates(:, :) !< For the next build.
    type(spry_mat) :: inverse
    logical :: is_on_host = .false.
    logical :: is_global = .false. !< Whether the ranks apply it together.
    integer(psb_epk_) :: bytes = 0
    !> The solver of the latest psb_krylov, which ends with its matrix, and what it was made for.
    type(spry_solver) :: solver
    character(256) :: solver_options = ""
    integer(c_intptr_t) :: solver_key(4) = 0
  end type prec_state

  !> It has one component, so that an extension is free in naming its own.
  type, abstract, public :: prec_root
    type(prec_state) :: spry_state
  contains
    procedure :: init, descr, sizeof => bytes_of, free, free_wrk
    !@ generic set set_*
  end type prec_root

contains

  subroutine init(prec, ctxt, ptype, info)
    class(prec_root), intent(inout) :: prec
    type(psb_ctxt_type), intent(in) :: ctxt
    character(*), intent(in) :: ptype
    integer, intent(out) :: info
    type(prec_choice) :: choice

    if (.not. halted(info)) choice = choice_of(ptype, info)
    if (info /= 0) return
    call free(prec, info)
    prec%spry_state%ctxt = ctxt
    prec%spry_state%choice = choice
  end subroutine init

  subroutine free(prec, info)
    class(prec_root), intent(inout) :: prec
    integer, intent(out) :: info

    call free_wrk(prec, info)
    call prec%spry_state%inverse%free()
    prec%spry_state%choice = prec_choice()
    prec%spry_state%built = prec_choice()
    prec%spry_state%bytes = 0
    if (allocated(prec%spry_state%coordinates)) deallocate (prec%spry_state%coordinates)
  end subroutine free

  subroutine free_wrk(prec, info)
    class(prec_root), intent(inout) :: prec
    integer, intent(out) :: info

    info = 0
    call prec%spry_state%solver%free()
  end subroutine free_wrk

  !> As `halted`, and complains unless there has been an init.
  logical function is_unset(name, prec, info)
    character(*), intent(in) :: name
    class(prec_root), intent(in) :: prec
    integer, intent(out) :: info

    if (.not. halted(info) .and. prec%spry_state%choice%ptype == "") then
      call complain(name, "the preconditioner has not been through init, or has been freed", info, &
                    psb_err_invalid_preca_)
    end if
    is_unset = info /= 0
  end function is_unset

  !> The same, unless it has been built for this descriptor's number of rows.
  logical function is_unbuilt(name, prec, desc, info)
    character(*), intent(in) :: name
    class(prec_root), intent(in) :: prec
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    character(:), allocatable :: cause

    is_unbuilt = is_unset(name, prec, info)
    if (is_unbuilt) return
    associate (inverse => prec%spry_state%inverse)
      if (prec%spry_state%built%ptype == "") then
        cause = "has not been built"
      else if (.not. inverse%exists()) then
        cause = "was copied by Fortran alone, and its original is gone; copy it with clone"
      else if (inverse%rows() /= desc%get_local_rows()) then
        cause = "was built for " // decimal(inverse%rows()) // " local rows, and the " // &
                "descriptor has " // decimal(desc%get_local_rows())
      end if
    end associate
    is_unbuilt = allocated(cause)
    if (is_unbuilt) then
      call complain(name, "the preconditioner " // cause, info, psb_err_invalid_preca_)
    end if
  end function is_unbuilt

  !@ for FORM:ARGUMENT:GIVEN in text:string:character(*) whole:val:integer s:val:real(real32)
  !@ & d:val:real(real64)
  subroutine set_FORM(prec, what, ARGUMENT, info, ilev, ilmax, pos, idx)
    class(prec_root), intent(inout) :: prec
    character(*), intent(in) :: what
    type(GIVEN), intent(in) :: ARGUMENT
    integer, intent(out) :: info
    integer, intent(in), optional :: ilev, ilmax, idx
    character(*), intent(in), optional :: pos

    if (is_unset("prec%set", prec, info)) return
    !@ if s
    call prec%spry_state%choice%set(what, real(val, real64), info, ilev, pos)
    !@ else
    call prec%spry_state%choice%set(what, ARGUMENT, info, ilev, pos)
    !@ end
  end subroutine set_FORM
  !@ end

  !@ for s d
  !> A column for each of the rank's nodes.
  subroutine set_nodes_KK(prec, what, val, info)
    class(prec_root), intent(inout) :: prec
    character(*), intent(in) :: what
    type(VALUE_T), intent(in) :: val(:, :)
    integer, intent(out) :: info

    if (is_unset("prec%set", prec, info)) return
    if (prec%spry_state%choice%ptype /= "AMG" .or. upper_case(adjustl(what)) /= "COORDINATES") then
      call refuse("only AMG's key COORDINATES takes an array", info)
    else if (all(size(val, 1) /= [2, 3])) then
      call refuse("COORDINATES has a row for each of 2 or 3 axes, not " // decimal(size(val, 1)), &
                  info)
    else
      prec%spry_state%coordinates = real(val, real64)
    end if
  end subroutine set_nodes_KK
  !@ end

  !> Whether all ranks apply it together.
  pure logical function is_collective(prec)
    class(prec_root), intent(in) :: prec

    is_collective = prec%spry_state%is_global .and. prec%spry_state%built%ptype /= ""
  end function is_collective

  !> The Spry matrix of the rank's rows, if they are assembled and suit the descriptor.
  subroutine take_system(name, a, desc, matrix, placement, info)
    character(*), intent(in) :: name
    class(mat_wrapper), intent(in), target :: a
    type(psb_desc_type), intent(in) :: desc
    type(spry_mat), intent(inout) :: matrix
    integer, intent(out) :: placement, info
    class(mat_holder), pointer :: storage

    call check_matrix(name, a, desc, info)
    if (info /= 0) return
    storage => a%storage()
    placement = placement_of(storage)
    call a%get_matrix(name, matrix, info)
  end subroutine take_system

  !> Collective. After a failure the preconditioner is not built, on any rank.
  subroutine build_from(prec, is_ours, a, desc, info, amold)
    class(prec_root), intent(inout) :: prec
    logical, intent(in) :: is_ours !< An extension's `apply` runs on each rank, and so stays local.
    class(mat_wrapper), intent(in) :: a
    class(mat_holder), intent(in), optional :: amold
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    character(*), parameter :: name = "prec%build"
    type(spry_mat) :: matrix
    integer :: of_matrix, placement, stat

    associate (state => prec%spry_state)
      call state%solver%free()
      call state%inverse%free()
      state%built = prec_choice()
      if (.not. is_unset(name, prec, info)) call take_system(name, a, desc, matrix, of_matrix, info)
      if (.not. fail_together(name, desc, info)) then
        placement = of_matrix
        if (present(amold)) placement = placement_of(amold)
        state%is_on_host = placement == spry_host_only
        state%bytes = -bytes_beside(matrix)
        state%is_global = joins_blocks(state, is_ours, desc) .or. state%choice%is_global()
        if (state%is_global) then
          call invert_whole(state, matrix, placement, desc, info)
        else
          call invert(state, matrix, placement, placement == of_matrix, stat)
          if (failed(name, stat, info)) continue
        end if
        state%bytes = max(state%bytes + bytes_beside(matrix), 0_psb_epk_)
      end if
      if (fail_together(name, desc, info)) then
        call state%inverse%free()
        state%bytes = 0
      else
        state%built = state%choice
      end if
    end associate
  end subroutine build_from

  !> Collective. Whether ranks that share a GPU factorise their blocks alike, as a leader can.
  logical function joins_blocks(state, is_ours, desc)
    type(prec_state), intent(in) :: state
    logical, intent(in) :: is_ours
    type(psb_desc_type), intent(in) :: desc
    character(256) :: first
    integer :: objects

    joins_blocks = spry_fortran_consolidates(desc%partition%c_handle()) /= 0
    if (.not. joins_blocks) return
    first = state%choice%options()
    call psb_bcast(desc%get_context(), first)
    objects = count([state%choice%options() /= first, state%is_on_host, .not. is_ours])
    call psb_max(desc%get_context(), objects)
    joins_blocks = objects == 0 .and. index(first, "precond=i") + index(first, "=fsai") > 0
  end function joins_blocks

  subroutine invert(state, matrix, placement, is_so_placed, stat)
    type(prec_state), intent(inout) :: state
    type(spry_mat), intent(in) :: matrix
    integer, intent(in) :: placement
    logical, intent(in) :: is_so_placed
    integer, intent(out) :: stat
    type(spry_mat) :: own
    integer :: n

    n = matrix%rows()
    stat = 0
    if (state%choice%ptype == "NONE") then
      call own%create(default_context(), n, n, matrix%value_type(), spry_csr, stat=stat)
    else if (matrix%cols() == n .and. is_so_placed) then
      call own%share(matrix)
    else
      call matrix%submatrix(1, n, 1, n, own, stat=stat)
    end if
    if (stat == 0) call own%place(placement, stat=stat)
    if (stat == 0) call state%inverse%create_precond(own, state%choice%options(), stat=stat)
    if (stat == 0) call state%inverse%freeze_precond(stat=stat)
  end subroutine invert

  !> Collective. A cycle or a polynomial multiplies by the matrix, which the program may change, so
  !> it is copied.
  subroutine invert_whole(state, matrix, placement, desc, info)
    type(prec_state), intent(inout) :: state
    type(spry_mat), intent(in) :: matrix
    integer, intent(in) :: placement
    type(psb_desc_type), intent(in) :: desc
    integer, intent(inout) :: info
    character(*), parameter :: name = "prec%build"
    type(spry_mat) :: copy, system
    integer :: stat

    call matrix%convert(spry_csr, copy, stat=stat)
    if (stat == 0) call copy%place(placement, stat=stat)
    if (failed(name, stat, info)) continue
    if (fail_together(name, desc, info)) return
    call system%share(copy)
    if (desc%is_spread) call system%from_local(copy, desc%halo, stat=stat)
    if (stat == 0) call give_coordinates(state, desc, system, stat)
    if (stat == 0) call state%inverse%create_precond(system, state%choice%options(), stat=stat)
    if (stat == 0 .and. (state%choice%ptype == "AS" .or. .not. state%choice%is_global())) then
      call state%inverse%freeze_precond(stat=stat)
    end if
    if (failed(name, stat, info)) return
  end subroutine invert_whole

  !> Collective. A rank with no rows need not have set any.
  subroutine give_coordinates(state, desc, system, stat)
    type(prec_state), intent(in) :: state
    type(psb_desc_type), intent(in) :: desc
    type(spry_mat), intent(in) :: system
    integer, intent(inout) :: stat
    real(real64) :: no_nodes(3, 0)
    integer :: axes

    axes = 0
    if (allocated(state%coordinates)) axes = size(state%coordinates, 1)
    if (desc%is_spread) call psb_max(desc%get_context(), axes)
    if (allocated(state%coordinates)) then
      call system%set_coordinates(state%coordinates, stat)
    else if (axes > 0) then
      call system%set_coordinates(no_nodes(:axes, :), stat)
    end if
  end subroutine give_coordinates

  !> All that the process holds but for the matrix's arrays, which a build may copy to a side.
  integer(psb_epk_) function bytes_beside(matrix) result(bytes)
    type(spry_mat), intent(in) :: matrix
    type(spry_context), pointer :: context
    type(spry_counters) :: counters

    context => default_context()
    counters = context%counters()
    bytes = counters%host%bytes + counters%device%bytes - matrix%bytes(spry_on_host) - &
            matrix%bytes(spry_on_device)
  end function bytes_beside

  !> With `global`, it is collective.
  integer(psb_epk_) function bytes_of(prec, global) result(bytes)
    class(prec_root), intent(in) :: prec
    logical, intent(in), optional :: global

    bytes = prec%spry_state%bytes
    if (.not. present(global) .or. prec%spry_state%choice%ptype == "") return
    if (global) call psb_sum(prec%spry_state%ctxt, bytes)
  end function bytes_of

  !> The root prints, or with -1 every rank. A negative verbosity prints nothing.
  subroutine descr(prec, info, iout, root, verbosity, prefix)
    class(prec_root), intent(in) :: prec
    integer, intent(out) :: info
    integer, intent(in), optional :: iout, root, verbosity
    character(*), intent(in), optional :: prefix
    character(:), allocatable :: lead
    integer :: iam, np, unit

    if (is_unset("prec%descr", prec, info)) return
    call psb_info(prec%spry_state%ctxt, iam, np)
    if (all(given_or(psb_root_, root) /= [iam, -1]) .or. given_or(0, verbosity) < 0) return
    unit = given_or(psb_out_unit, iout)
    if (unit == -1) unit = psb_out_unit
    lead = ""
    if (present(prefix)) lead = trim(prefix) // " "
    associate (state => prec%spry_state)
      if (.not. state%inverse%exists()) then
        call say("Preconditioner: " // state%choice%request() // ", not built")
        return
      end if
      call say("Preconditioner: " // state%built%request())
      call say("  runs as Spry's " // state%inverse%precond_summary() // ", on rank " // &
               decimal(iam) // " of " // decimal(np) // ", backend " // backend_of(state))
      call say_lines(state%built%stand_ins())
      call say_lines(state%inverse%precond_hierarchy())
    end associate

  contains

    subroutine say(line)
      character(*), intent(in) :: line
      character(256) :: cause
      integer :: status

      if (info /= 0) return
      write (unit, "(2a)", iostat=status, iomsg=cause) lead, line
      if (status /= 0) call complain("prec%descr", trim(cause), info)
    end subroutine say

    subroutine say_lines(text)
      character(*), intent(in) :: text
      integer :: first, last

      first = 1
      do last = 1, len(text)
        if (text(last:last) /= new_line("")) cycle
        call say("  " // text(first:last - 1))
        first = last + 1
      end do
    end subroutine say_lines
  end subroutine descr

  function backend_of(state) result(backend)
    type(prec_state), intent(in) :: state
    character(:), allocatable :: backend
    type(spry_context), pointer :: context

    context => default_context()
    backend = context%backend()
    if (state%is_on_host) backend = "host"
  end function backend_of

end module psb_prec_root_mod
