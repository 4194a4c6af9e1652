!> Richardson's iteration, x = x + M (b - A x), for all kinds of value.
module psb_richardson_mod
  use, intrinsic :: ieee_arithmetic, only: ieee_is_finite
  use psb_desc_mod, only: fail_together, psb_desc_type
  use psb_environment_mod
  implicit none
  private

  character(*), parameter :: name = "psb_richardson"

  !> All its calls are collective.
  type, public :: richardson
    type(spry_mat) :: system
    type(spry_vec) :: r, z
    integer :: istop
    real(real64) :: a_norm = 0, b_norm = 0 !< The terms of the criterion.
    real(real64) :: b_length = 0 !< The 2-norm of b.
  contains
    procedure :: start, measure, step
  end type richardson

contains

  subroutine start(it, matrix, desc, istop, b, x, info)
    class(richardson), intent(inout) :: it
    type(spry_mat), intent(in) :: matrix
    type(psb_desc_type), intent(in) :: desc
    integer, intent(in) :: istop
    type(spry_vec), intent(in) :: b, x
    integer, intent(out) :: info
    integer :: stat

    it%istop = istop
    call b%clone(it%r, stat=stat)
    if (stat == 0 .and. desc%is_spread) call it%r%set_partition(desc%partition, stat=stat)
    if (stat == 0) call it%r%clone(it%z, stat=stat)
    if (failed(name, stat, info)) continue
    if (fail_together(name, desc, info)) return
    call it%system%share(matrix)
    if (desc%is_spread) call it%system%from_local(matrix, desc%halo, stat=stat)
    if (stat == 0) it%b_length = it%r%norm2(stat=stat)
    it%b_norm = it%b_length
    if (stat == 0 .and. it%b_length == 0) call x%fill(0, stat=stat)
    if (istop == 1) then
      if (stat == 0) it%b_norm = it%r%norm_inf(stat=stat)
      if (stat == 0) it%a_norm = it%system%norm(spry_norm_infinity, stat=stat)
    end if
    if (failed(name, stat, info)) return
  end subroutine start

  !> Forms the residual, and gives the report a reason if the iteration should end.
  subroutine measure(it, b, x, eps, itmax, report, stat)
    class(richardson), intent(inout) :: it
    type(spry_vec), intent(in) :: b, x
    real(real64), intent(in) :: eps
    integer, intent(in) :: itmax
    type(spry_report), intent(inout) :: report
    integer, intent(out) :: stat
    real(real64) :: r_norm, x_norm

    call it%r%copy(b, stat=stat)
    if (stat == 0) call it%system%multiply(x, it%r, alpha=-1, beta=1, stat=stat)
    if (stat == 0) r_norm = it%r%norm2(stat=stat)
    if (stat /= 0) return
    report%residual = r_norm / max(it%b_length, tiny(eps))
    if (it%istop == 3 .and. report%iterations == 0) it%b_norm = r_norm
    x_norm = 0
    if (it%istop == 1) then
      r_norm = it%r%norm_inf(stat=stat)
      if (stat == 0) call it%z%copy(x, stat=stat)
      if (stat == 0) x_norm = it%z%norm_inf(stat=stat)
    end if
    report%error = r_norm / max(it%a_norm * x_norm + it%b_norm, tiny(eps))
    if (report%iterations >= itmax) report%reason = spry_limit
    if (report%error <= eps) report%reason = spry_tolerance
    if (.not. all(ieee_is_finite([report%error, it%a_norm * x_norm]))) then
      report%reason = spry_non_finite
    end if
    report%converged = report%reason == spry_tolerance
  end subroutine measure

  recursive subroutine step(it, inverse, x, stat)
    class(richardson), intent(inout) :: it
    type(spry_mat), intent(in) :: inverse
    type(spry_vec), intent(in) :: x
    integer, intent(out) :: stat

    call inverse%multiply(it%r, it%z, stat=stat)
    if (stat == 0) call x%axpby(1, it%z, 1, stat=stat)
  end subroutine step

end module psb_richardson_mod
