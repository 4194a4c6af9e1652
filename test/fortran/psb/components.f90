!> A whole problem inside a program's own type. The fixture fails any test that leaks an object.
module psb_component_tests
  use harness, only: check, has_gfortran, run
  use psb_base_mod
  use psb_fixture, only: check_error, ctxt, iam, np
  use psb_krylov_mod
  use psb_prec_mod
  implicit none
  private
  public :: run_component_tests

  type :: level
    type(psb_dspmat_type) :: a
    type(psb_desc_type) :: desc
    type(psb_d_vect_type) :: b, x
    type(psb_dprec_type) :: prec
  end type level

contains

  subroutine run_component_tests()
    call run("components_are_assigned_with_their_owner", assigned)
    call run("components_are_sourced_with_a_polymorphic_owner", polymorphic)
    call run("a_sourced_descriptor_holds_on_or_complains", sourced_descriptor)
  end subroutine run_component_tests

  !> Every element of the solution is `answer`.
  subroutine make(problem, answer)
    class(level), intent(inout) :: problem
    integer, intent(in) :: answer
    integer(psb_lpk_) :: row
    integer :: info

    call psb_cdall(ctxt, problem%desc, info, nl=4)
    call psb_spall(problem%a, problem%desc, info)
    do row = 4 * iam + 1, 4 * iam + 4
      call psb_spins(2, [row, row], [row, mod(row, 4_psb_lpk_ * np) + 1], [3, -1] * done, &
                     problem%a, problem%desc, info)
    end do
    call psb_cdasb(problem%desc, info)
    call psb_spasb(problem%a, problem%desc, info)
    call psb_geasb(problem%x, problem%desc, info, scratch=.true.)
    call problem%b%bld(spread(2 * answer * done, 1, 4))
    call problem%prec%init(ctxt, "BJAC", info)
    call problem%prec%build(problem%a, problem%desc, info)
    call check_solves(problem, answer, HERE)
  end subroutine make

  subroutine check_solves(problem, answer, where)
    class(level), intent(inout) :: problem
    integer, intent(in) :: answer
    character(*), intent(in) :: where
    integer :: info

    call problem%x%zero()
    call psb_krylov("GMRES", problem%a, problem%prec, problem%b, problem%x, 1e-12_psb_dpk_, &
                    problem%desc, info)
    call check(all(abs(problem%x%get_vect(4) - answer) < 1e-9_psb_dpk_), where)
  end subroutine check_solves

  subroutine assigned()
    type(level) :: one, history(3)
    type(level), allocatable :: few(:), more(:)

    call make(one, 1)
    history = one
    call make(history(1), 2)
    history(2) = history(1)
    call make(one, 3)
    call check_solves(history(2), 2, HERE)
    call check_solves(history(3), 1, HERE)
    allocate (few(1), more(2))
    few(1) = one
    more(:1) = few
    call move_alloc(more, few)
    call one%b%zero()
    call check_solves(few(1), 3, HERE)
  end subroutine assigned

  subroutine polymorphic()
    class(level), allocatable :: one, copy

    allocate (one)
    call make(one, 1)
    allocate (copy, source=one)
    call check_solves(copy, 1, HERE)
    call make(one, 2)
    call free_all(one)
    deallocate (one)
    call check_solves(copy, 1, HERE)
    call free_all(copy)
  end subroutine polymorphic

  !> gfortran does not finalise all that a polymorphic object holds. What it misses differs between
  !> builds of the compiler.
  subroutine free_all(problem)
    class(level), intent(inout) :: problem
    integer :: info

    call problem%a%free()
    call problem%desc%free(info)
    call problem%b%free(info)
    call problem%x%free(info)
    call problem%prec%free(info)
  end subroutine free_all

  subroutine sourced_descriptor()
    type(level) :: one
    type(psb_desc_type), allocatable :: used, unused
    real(psb_dpk_) :: total
    integer :: info

    call make(one, 1)
    allocate (used, source=one%desc)
    call psb_geasb(one%x, used, info, scratch=.true.)
    call one%desc%free(info)
    call psb_halo(one%b, used, info)
    call check(psb_geamax(one%b, used, info) == 2, HERE)
    call psb_cdall(ctxt, one%desc, info, nl=4)
    allocate (unused, source=one%desc)
    call one%desc%free(info)
    total = psb_geasum(one%b, unused, info)
    call check(total > 0 .eqv. has_gfortran, HERE)
    if (has_gfortran) return
    call check_error("its original is gone", info, psb_err_invalid_cd_state_)
  end subroutine sourced_descriptor

end module psb_component_tests
