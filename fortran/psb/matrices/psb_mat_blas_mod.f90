!> SpMV, SpMM, triangular solves and norms over all ranks.
module psb_mat_blas_mod
  use psb_desc_mod, only: psb_desc_type
  use psb_environment_mod
  use psb_halo_mod, only: psb_halo, withdraws
  use psb_mat_algebra_mod, only: is_bad_trans, multiply_parts, solve_vect
  use psb_mat_holder_mod, only: placement_of
  use psb_mat_mod
  use psb_mat_state_mod, only: mat_state
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_operand_mod, only: vect_operand, vect_parts
  use psb_spins_mod, only: check_matrix
  use psb_vect_mod
  implicit none
  private
  public :: psb_spmm, psb_spsm, psb_spnrmi, psb_spnrm1

  !@ for NAME in spmm spsm spnrmi spnrm1
  !@ interface psb_NAME NAME_*
  !@ end

contains

  subroutine multiply_vectors(alpha, a, x, beta, y, desc, swaps, info, trans)
    class(*), intent(in) :: alpha, beta
    class(mat_wrapper), intent(in), target :: a
    class(vect_operand), intent(inout), target :: x, y
    type(psb_desc_type), intent(in) :: desc
    logical, intent(in) :: swaps
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans
    character(*), parameter :: name = "psb_spmm"
    class(mat_state), pointer :: storage
    type(vect_parts), pointer :: of_x, of_y
    integer :: op, stat

    call check_matrix(name, a, desc, info)
    storage => a%storage()
    if (is_bad_trans(name, trans, op, info)) continue
    of_x => x%parts(name, desc%get_local_rows(), info, desc%get_local_cols(), reads_only=.true.)
    of_y => y%parts(name, desc%get_local_rows(), info, desc%get_local_cols())
    stat = 0
    if (op == spry_op_n) then
      if (is_abandoned()) return
      if (swaps) call desc%halo%exchange(of_x%owned, of_x%ghosts, stat=stat)
      if (failed(name, stat, info)) return
      call multiply_parts(storage, name, op, alpha, of_x, of_x%local, beta, of_y, of_y%owned, info)
    else
      if (info == 0 .and. desc%is_spread) then
        call of_y%ghosts%fill(0, stat=stat)
        if (failed(name, stat, info)) continue
      end if
      if (info == 0) call multiply_parts(storage, name, op, alpha, of_x, of_x%owned, beta, of_y, &
                                         of_y%local, info)
      if (is_abandoned()) return
      if (swaps) call desc%halo%exchange(of_y%owned, of_y%ghosts, spry_op_t, stat=stat)
      if (failed(name, stat, info)) return
    end if
  contains
    logical function is_abandoned()
      is_abandoned = info /= 0
      if (swaps) is_abandoned = withdraws(name, desc, info)
    end function is_abandoned
  end subroutine multiply_vectors

  !> No index has two owners, so every choice leaves y as it is.
  subroutine check_triangle(t, desc, info, choice)
    class(mat_wrapper), intent(in) :: t
    type(psb_desc_type), intent(in) :: desc
    integer, intent(out) :: info
    integer, intent(in), optional :: choice

    call check_matrix("psb_spsm", t, desc, info)
    if (info /= 0 .or. .not. present(choice)) return
    if (choice < psb_none_ .or. choice > psb_setzero_) then
      call complain("psb_spsm", "there is no choice " // decimal(choice), info)
    end if
  end subroutine check_triangle

  !> The largest sum of magnitudes in a row of op(A).
  real(real64) function largest_sum(name, op, a, desc, is_global, info) result(norm)
    character(*), intent(in) :: name
    integer, intent(in) :: op
    class(mat_wrapper), intent(in), target :: a
    type(psb_desc_type), intent(in) :: desc
    logical, intent(in) :: is_global
    integer, intent(out) :: info
    class(mat_state), pointer :: storage
    type(spry_mat) :: matrix
    type(vect_parts) :: sums
    integer :: stat

    norm = 0
    call check_matrix(name, a, desc, info)
    storage => a%storage()
    if (info == 0) call a%get_matrix(name, matrix, info)
    if (info == 0) then
      call sums%whole%create(default_context(), &
                             merge(storage%rows, storage%cols, op == spry_op_n), spry_f64, &
                             stat=stat)
      if (stat == 0) call sums%whole%place(placement_of(storage), stat=stat)
      if (stat == 0) call matrix%row_norms(sums%whole, op, stat=stat)
      if (stat == 0) call sums%whole%resize(desc%get_local_cols(), stat=stat)
      if (stat == 0) call sums%cut(desc%get_local_rows(), desc%get_local_cols(), stat)
      if (failed(name, stat, info)) continue
    end if
    if (is_global .and. desc%is_spread) then
      if (withdraws(name, desc, info)) return
      call desc%halo%exchange(sums%owned, sums%ghosts, spry_op_t, stat=stat)
      if (stat == 0) call sums%owned%set_partition(desc%partition, stat=stat)
      if (stat == 0) norm = sums%owned%norm_inf(stat=stat)
    else
      if (info /= 0) return
      norm = sums%whole%norm_inf(stat=stat)
    end if
    if (failed(name, stat, info)) return
  end function largest_sum

  !@ for s d c z
  !@ for NAME in spnrmi spnrm1
  function NAME_KK(a, desc_a, info, global) result(norm)
    type(psb_KKspmat_type), intent(in) :: a
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    logical, intent(in), optional :: global
    type(MODULUS_T) :: norm

    norm = real(largest_sum("psb_NAME", merge(spry_op_n, spry_op_t, "NAME" == "spnrmi"), a, &
                            desc_a, given_or(.true., global), info), VALUE_KIND)
  end function NAME_KK
  !@ end
  !@ end

  !@ for s d c z i
  !@ for FORM:OPERAND:RANK in vector:psb_KK_vect_type:0 array:VALUE_TYPE:1 columns:VALUE_TYPE:2
  subroutine spmm_FORM_KK(alpha, a, x, beta, y, desc_a, info, trans, work, doswap)
    type(VALUE_T), intent(in) :: alpha, beta
    type(psb_KKspmat_type), intent(in) :: a
    type(OPERAND), intent(inout) :: x(DIMS_RANK), y(DIMS_RANK)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans
    type(VALUE_T), intent(inout), optional :: work(:)
    logical, intent(in), optional :: doswap
    logical :: swaps
    !@ if array columns
    integer :: op
    !@ end

    swaps = desc_a%is_spread .and. given_or(.true., doswap)
    !@ if vector
    call multiply_vectors(alpha, a, x, beta, y, desc_a, swaps, info, trans)
    !@ else
    call check_matrix("psb_spmm", a, desc_a, info)
    if (is_bad_trans("psb_spmm", trans, op, info)) continue
    if (op == spry_op_n .and. swaps) call psb_halo(x, desc_a, info)
    if (op /= spry_op_n .and. info == 0) then
      !@ if array
      y(desc_a%get_local_rows() + 1:min(desc_a%get_local_cols(), size(y))) = 0
      !@ else
      y(desc_a%get_local_rows() + 1:min(desc_a%get_local_cols(), size(y, 1)), :) = 0
      !@ end
    end if
    if (info == 0) call a%spmm(alpha, x, beta, y, info, trans)
    if (op /= spry_op_n .and. swaps) call psb_halo(y, desc_a, info, tran="T")
    !@ end
  end subroutine spmm_FORM_KK

  subroutine spsm_FORM_KK(alpha, t, x, beta, y, desc_a, info, trans, scale, choice, diag, work)
    type(VALUE_T), intent(in) :: alpha, beta
    type(psb_KKspmat_type), intent(in) :: t
    type(OPERAND), intent(inout) :: y(DIMS_RANK)
    !@ if vector
    type(OPERAND), intent(inout) :: x
    type(OPERAND), intent(inout), optional :: diag
    !@ else
    type(OPERAND), intent(in) :: x(DIMS_RANK)
    type(VALUE_T), intent(in), optional :: diag(:)
    !@ end
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans, scale
    integer, intent(in), optional :: choice
    type(VALUE_T), intent(inout), optional :: work(:)

    call check_triangle(t, desc_a, info, choice)
    if (info /= 0) return
    !@ if vector
    call solve_vect(t%a, "psb_spsm", alpha, x, beta, y, info, trans, scale, diag)
    !@ else
    call t%spsm(alpha, x, beta, y, info, trans, scale, diag)
    !@ end
  end subroutine spsm_FORM_KK
  !@ end

  !> On k columns, which start at jx and jy.
  subroutine spmm_range_KK(alpha, a, x, beta, y, desc_a, info, trans, k, jx, jy, work, doswap)
    type(VALUE_T), intent(in) :: alpha, beta
    type(psb_KKspmat_type), intent(in) :: a
    type(VALUE_T), intent(inout), contiguous :: x(:, :), y(:, :)
    type(psb_desc_type), intent(in) :: desc_a
    integer, intent(out) :: info
    character(*), intent(in), optional :: trans
    integer, intent(in) :: k
    integer, intent(in), optional :: jx, jy
    type(VALUE_T), intent(inout), optional :: work(:)
    logical, intent(in), optional :: doswap
    integer :: i, j, count

    i = given_or(1, jx)
    j = given_or(1, jy)
    count = k
    if (k < 0 .or. min(i, j) < 1 .or. k > min(size(x, 2) - i, size(y, 2) - j) + 1) then
      call complain("psb_spmm", "x and y lack " // decimal(k) // " columns from jx and jy on")
      count = 0
    end if
    call spmm_columns_KK(alpha, a, x(:, i:i + count - 1), beta, y(:, j:j + count - 1), desc_a, &
                         info, trans, work, doswap)
  end subroutine spmm_range_KK
  !@ end

end module psb_mat_blas_mod
