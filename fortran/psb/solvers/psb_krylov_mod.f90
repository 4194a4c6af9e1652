!> Krylov solvers, and Richardson's iteration. doc/psb.md is the manual.
module psb_krylov_mod
  use psb_base_mod
  use psb_environment_mod
  use psb_operand_mod, only: vect_parts
  use psb_prec_mod
  use psb_solve_mod, only: plan_solve, solve, solve_plan
  use psb_vect_mod
  !@ for s d c z
  use amg_prec_mod, only: amg_KKprec_type
  !@ end
  implicit none
  private
  public :: psb_krylov, psb_richardson

  !@ interface psb_krylov krylov_*
  !@ interface psb_richardson richardson_*

  !@ for s d c z
  !> A preconditioner of the program's own type, as Spry calls it.
  type, extends(spry_operator) :: extension_KK
    class(psb_KKprec_type), pointer :: prec => null()
    type(psb_desc_type), pointer :: desc => null()
    type(psb_KK_vect_type) :: given, image
  contains
    procedure :: apply => apply_KK
  end type extension_KK
  !@ end

contains

  !@ for s d c z
  recursive subroutine krylov_KK(method, a, prec, b, x, eps, desc_a, info, itmax, iter, err, &
                                 itrace, irst, istop, cond)
    character(*), intent(in) :: method
    type(psb_KKspmat_type), intent(in) :: a
    class(psb_KKprec_type), intent(inout), target :: prec
    type(psb_KK_vect_type), intent(inout), target :: b, x
    type(MODULUS_T), intent(in) :: eps
    type(psb_desc_type), intent(in), target :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: itmax, itrace, irst, istop
    integer, intent(out), optional :: iter
    type(MODULUS_T), intent(out), optional :: err, cond
    type(extension_KK), allocatable, target :: user
    type(solve_plan) :: plan
    type(spry_report) :: report

    select type (prec)
    type is (psb_KKprec_type)
    type is (amg_KKprec_type)
    class default
      allocate (user)
      call ready_KK(user, prec, x, desc_a)
    end select
    call plan_solve(plan, method, real(eps, real64), desc_a, &
                    allocated(user) .or. prec%spry_state%built%varies(), info, itmax, itrace, &
                    irst, istop)
    if (allocated(user)) then
      call solve(plan, a, prec, b, x, desc_a, report, info, user)
    else
      call solve(plan, a, prec, b, x, desc_a, report, info)
    end if
    if (report%reason == 0) report%error = huge(eps)
    if (present(iter)) iter = int(report%iterations)
    if (present(err)) err = real(report%error, VALUE_KIND)
    if (present(cond)) cond = real(report%condition, VALUE_KIND)
  end subroutine krylov_KK

  recursive subroutine richardson_KK(a, prec, b, x, eps, desc_a, info, itmax, iter, err, itrace, &
                                     istop)
    type(psb_KKspmat_type), intent(in) :: a
    class(psb_KKprec_type), intent(inout), target :: prec
    type(psb_KK_vect_type), intent(inout), target :: b, x
    type(MODULUS_T), intent(in) :: eps
    type(psb_desc_type), intent(in), target :: desc_a
    integer, intent(out) :: info
    integer, intent(in), optional :: itmax, itrace, istop
    integer, intent(out), optional :: iter
    type(MODULUS_T), intent(out), optional :: err

    call krylov_KK("RICHARDSON", a, prec, b, x, eps, desc_a, info, itmax, iter, err, itrace, &
                   istop=istop)
  end subroutine richardson_KK

  !> Its vectors have a halo, and the storage of x.
  subroutine ready_KK(user, prec, x, desc)
    type(extension_KK), intent(inout) :: user
    class(psb_KKprec_type), intent(in), target :: prec
    type(psb_KK_vect_type), intent(in) :: x
    type(psb_desc_type), intent(in), target :: desc

    user%prec => prec
    user%desc => desc
    if (.not. allocated(x%v)) return
    call user%given%bld(desc%get_local_cols(), x%v)
    call user%image%bld(desc%get_local_cols(), x%v)
  end subroutine ready_KK

  recursive subroutine apply_KK(self, op, x, y, stat)
    class(extension_KK), intent(inout) :: self
    integer, intent(in) :: op
    type(spry_vec), intent(in) :: x
    type(spry_vec), intent(inout) :: y
    integer, intent(out) :: stat
    integer :: info

    call exchange(self%given, x, .true., stat)
    if (stat /= 0) return
    call self%prec%apply(self%given, self%image, self%desc, info, &
                         merge("N", merge("T", "C", op == spry_op_t), op == spry_op_n))
    stat = spry_err_argument
    if (info == 0) call exchange(self%image, y, .false., stat)
  end subroutine apply_KK
  !@ end

  !> Copies a solver's vector into the owned rows of x, or the reverse.
  subroutine exchange(x, vector, loads, stat)
    class(vect_wrapper), intent(inout), target :: x
    type(spry_vec), intent(in) :: vector
    logical, intent(in) :: loads
    integer, intent(out) :: stat
    type(vect_parts), pointer :: of_x
    integer :: info

    of_x => x%parts("psb_krylov", vector%size(), info, reads_only=.not. loads)
    if (info /= 0) then
      stat = spry_err_argument
    else if (loads) then
      call of_x%owned%copy(vector, stat=stat)
    else
      call vector%copy(of_x%owned, stat=stat)
    end if
  end subroutine exchange

end module psb_krylov_mod
