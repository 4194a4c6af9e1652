!> What a program has asked of a preconditioner, and the Spry options that stand for it.
module psb_prec_choice_mod
  use psb_environment_mod
  use psb_prec_key_mod, only: key_values, keys, listed, own_keys, own_options
  implicit none
  private
  public :: choice_of, exact_text

  character(9), parameter :: types(*) = [character(9) :: "NONE", "DIAG", "BJAC", "AMG", "AS", &
                                         "L1-JACOBI", "POLY", "GS", "FWGS", "BWGS", "FBGS", &
                                         "L1-GS", "L1-FBGS", "L1-BJAC"]
  integer, parameter :: usual_degree = 3, most_degree = 100, most_coarse_rows = 4096

  type, public :: prec_choice
    character(9) :: ptype = "" !< One of `types`, once there is one.
    !> Whether texts that it does not know are passed over, as PSBLAS's own types do.
    logical :: is_lenient = .false.
    type(key_values) :: values = key_values()
  contains
    procedure :: set, options, request, stand_ins, is_global, varies
  end type prec_choice

  !> Options in the making. A key is struck from `left` once they do what it asks.
  type :: translation
    character(:), allocatable :: options, prefix
    type(key_values) :: left
  contains
    procedure :: add
  end type translation

contains

  type(prec_choice) function choice_of(ptype, info) result(choice)
    character(*), intent(in) :: ptype
    integer, intent(inout) :: info
    character(:), allocatable :: word

    word = upper_case(adjustl(ptype))
    if (word == "NOPREC") word = "NONE"
    if (word == "JACOBI") word = "DIAG"
    if (word == "ML") word = "AMG"
    choice = prec_choice(word, any(word == types(:3)))
    if (any(word == types)) return
    call complain("prec%init", "the type is one of ML, JACOBI, " // listed(types) // ", not '" // &
                  trim(ptype) // "'", info, psb_err_invalid_preca_)
  end function choice_of

  !> All levels of the multigrid are alike, and it smooths after a correction as it does before.
  subroutine set(choice, what, val, info, ilev, pos)
    class(prec_choice), intent(inout) :: choice
    character(*), intent(in) :: what
    class(*), intent(in) :: val
    integer, intent(out) :: info
    integer, intent(in), optional :: ilev
    character(*), intent(in), optional :: pos
    character(:), allocatable :: key
    logical :: is_for_part

    info = 0
    key = trim(upper_case(adjustl(what)))
    select type (val)
    type is (character(*))
      if (choice%is_lenient .and. key == "SUB_SOLVE") then
        if (all(upper_case(adjustl(val)) /= ["ILU ", "ILUT", "AINV", "INVK", "INVT"])) then
          call choice%values%set(key, "ILU(0)", .false., info)
          return
        end if
      else if (choice%is_lenient .and. key /= "ILU_ALG" .and. key /= "ILUT_SCALE") then
        return
      end if
    end select
    is_for_part = present(ilev)
    if (present(pos)) is_for_part = is_for_part .or. upper_case(adjustl(pos)) == "POST"
    call choice%values%set(key, val, is_for_part .and. choice%ptype == "AMG", info)
  end subroutine set

  !> Whether it is made from all ranks' rows, and they apply it together.
  pure logical function is_global(choice)
    class(prec_choice), intent(in) :: choice

    is_global = choice%ptype == "AMG" .or. choice%ptype == "AS" .or. degree_of(choice) > 0
  end function is_global

  !> Whether it holds a Krylov method, and so is no linear operator.
  pure logical function varies(choice)
    class(prec_choice), intent(in) :: choice

    varies = choice%ptype == "AMG" .and. choice%values%word("COARSE_SOLVE", "") == "KRM"
  end function varies

  !> Of the polynomial that it is, if any. Jacobi's first sweep takes no product.
  pure integer function degree_of(choice) result(degree)
    type(prec_choice), intent(in) :: choice

    select case (choice%ptype)
    case ("DIAG", "L1-JACOBI")
      degree = min(choice%values%whole("SMOOTHER_SWEEPS", 1) - 1, most_degree)
    case ("POLY")
      degree = swept(choice%values, choice%values%whole("POLY_DEGREE", usual_degree))
    case default
      degree = 0
    end select
  end function degree_of

  !> One polynomial of the whole degree takes the place of several sweeps of a lower one.
  pure integer function swept(values, degree)
    type(key_values), intent(in) :: values
    integer, intent(in) :: degree

    swept = int(min(max(degree * values%number("SMOOTHER_SWEEPS", done), done), &
                    done * most_degree))
  end function swept

  function options(choice)
    class(prec_choice), intent(in) :: choice
    character(:), allocatable :: options
    type(translation) :: t

    call translate(choice, t)
    options = t%options
  end function options

  subroutine add(t, option, key)
    class(translation), intent(inout) :: t
    character(*), intent(in) :: option
    character(*), intent(in), optional :: key

    t%options = t%options // " " // t%prefix // option
    if (present(key)) call t%left%strike(key)
  end subroutine add

  subroutine translate(choice, t)
    type(prec_choice), intent(in) :: choice
    type(translation), intent(out) :: t
    integer :: degree

    t%options = "overlap=0" ! which AS alone overrules
    t%prefix = ""
    t%left = choice%values
    degree = degree_of(choice)
    select case (choice%ptype)
    case ("NONE")
      call t%add("precond=none")
    case ("DIAG", "L1-JACOBI", "POLY")
      if (degree <= 0) call t%add("precond=jacobi zero_as_one=1")
      if (degree > 0) call t%add("precond=chebyshev zero_as_one=1 degree=" // decimal(degree))
      if (choice%ptype == "POLY") call t%left%strike("POLY_DEGREE")
    case ("BJAC", "L1-BJAC", "AS")
      if (choice%ptype == "AS") call add_overlap(t, choice%values)
      call add_factors(t, choice%values, "SUB_SOLVE", "SUB_FILLIN", "SUB_ILUTHRS")
    case ("AMG")
      call add_hierarchy(t, choice%values)
      call add_smoother(t, choice%values)
      call add_coarse_solver(t, choice%values)
    case default ! Gauss-Seidel
      call t%add("precond=ilu fill=0 relax=0")
    end select
    if (choice%values%whole("SMOOTHER_SWEEPS", 1) == 1) call t%left%strike("SMOOTHER_SWEEPS")
  end subroutine translate

  !> The method that is named only chooses between Spry's symmetric and restricted forms.
  subroutine add_overlap(t, v)
    type(translation), intent(inout) :: t
    type(key_values), intent(in) :: v

    call t%add("overlap=" // decimal(v%whole("SUB_OVR", 1)), "SUB_OVR")
    if (v%word("SUB_RESTR", "") == "HALO") call t%left%strike("SUB_RESTR")
    if (v%word("SUB_PROL", "") /= "AVG") call t%left%strike("SUB_PROL")
    if (v%word("SUB_PROL", "") /= "SUM") then
      call t%add("method=gmres")
    else if (.not. is_inverse(v%word("SUB_SOLVE", ""))) then
      call t%add("method=cg")
    end if
  end subroutine add_overlap

  pure logical function is_inverse(solver)
    character(*), intent(in) :: solver

    is_inverse = any(solver == ["AINV", "INVK", "INVT"])
  end function is_inverse

  !> The solver of a block, by the keys that choose it, its fill and its threshold.
  subroutine add_factors(t, v, solver, fillin, threshold)
    type(translation), intent(inout) :: t
    type(key_values), intent(in) :: v
    character(*), intent(in) :: solver, fillin, threshold
    character(8), parameter :: scales(*) = ["DIAG  ", "ARWSUM", "ACLSUM", "ARCSUM"]
    !> Spry's ILUT drops the same entries of any multiple of a matrix, so MAXVAL is no scaling.
    character(8), parameter :: scalings(0:*) = ["none    ", "diagonal", "rows    ", "columns ", &
                                                "both    "]
    integer :: fill, further

    fill = v%whole(fillin, 0)
    further = v%whole("INV_FILLIN", 0)
    select case (v%word(solver, "ILU"))
    case ("ILU", "MILU", "ILU(0)")
      call t%add("precond=ilu", solver)
      if (v%word(solver, "") == "ILU(0)") call t%add("fill=0")
      if (v%word(solver, "") /= "ILU(0)") call t%add("fill=" // decimal(fill), fillin)
      call t%add("relax=" // merge("1", "0", is_modified(v, solver)), "ILU_ALG")
    case ("ILUT")
      call t%add("precond=ilut", solver)
      call t%add("keep=" // decimal(fill), fillin)
      call t%add("drop=" // exact_text(min(v%number(threshold, dzero), done)), threshold)
      call t%add("scaling=" // scalings(findloc(v%word("ILUT_SCALE", "") == scales, .true., 1)), &
                 "ILUT_SCALE")
    case ("INVK", "AINV", "INVT") ! the last two count entries, not levels
      fill = min(fill, 99) + min(further, 99)
      if (v%word(solver, "") /= "INVK") fill = min(fill, 1)
      call t%add("precond=fsai", "INV_FILLIN")
      call t%add("fill=" // decimal(fill), fillin)
    case ("UMF", "SLU", "SLUDIST", "MUMPS")
      call t%add("precond=lu", solver)
    case ("JACOBI", "L1-JACOBI")
      call t%add("precond=jacobi")
    case default ! Gauss-Seidel
      call t%add("precond=ilu")
      call t%add("fill=0")
    end select
  end subroutine add_factors

  pure logical function is_modified(v, solver)
    type(key_values), intent(in) :: v
    character(*), intent(in) :: solver

    is_modified = v%word(solver, "") == "MILU" .or. v%word("ILU_ALG", "") == "MILU"
  end function is_modified

  !> The coarsest level lies on one process, so a size for each is that of the whole.
  subroutine add_hierarchy(t, v)
    type(translation), intent(inout) :: t
    type(key_values), intent(in) :: v
    character(27), parameter :: sizes(2) = [character(27) :: "MIN_COARSE_SIZE_PER_PROCESS", &
                                            "MIN_COARSE_SIZE"]
    character(:), allocatable :: word
    integer :: i, rows

    call t%add("precond=amg")
    word = v%word("ML_CYCLE", "")
    if (word /= "") call t%add("cycle=" // merge("w", "v", scan(word(:1), "WK") > 0))
    if (any(word == ["VCYCLE", "MULT  ", "WCYCLE"])) call t%left%strike("ML_CYCLE")
    if (v%whole("OUTER_SWEEPS", 1) == 1) call t%left%strike("OUTER_SWEEPS")
    if (v%whole("CYCLE_SWEEPS", 1) == 1) call t%left%strike("CYCLE_SWEEPS")
    word = v%word("ML_PRECISION", "")
    if (word /= "") call t%add("single=" // merge("1", "0", word == "SINGLE"), "ML_PRECISION")
    do i = 1, size(sizes)
      rows = v%whole(sizes(i), 0)
      if (rows > 0) call t%add("coarsest=" // decimal(min(rows, most_coarse_rows)))
      if (rows <= most_coarse_rows) call t%left%strike(sizes(i))
    end do
    do i = 1, size(own_keys)
      if (v%word(own_keys(i), "") == "") cycle
      call t%add(trim(own_options(i)) // "=" // exact_text(v%number(own_keys(i), dzero)), &
                 own_keys(i))
    end do
  end subroutine add_hierarchy

  subroutine add_smoother(t, v)
    type(translation), intent(inout) :: t
    type(key_values), intent(in) :: v
    character(:), allocatable :: smoother
    integer :: degree

    smoother = v%word("SMOOTHER_TYPE", "")
    select case (smoother)
    case ("", "POLY")
      if (smoother == "POLY") call t%add("smoother=chebyshev", "SMOOTHER_TYPE")
      degree = v%whole("POLY_DEGREE", 1)
      call t%left%strike("POLY_DEGREE")
    case ("JACOBI", "L1-JACOBI")
      call t%add("smoother=l1-jacobi")
      if (smoother == "L1-JACOBI") call t%left%strike("SMOOTHER_TYPE")
      degree = 1
    case default ! these smooth about as well in one sweep as Spry's do by default
      degree = usual_degree
    end select
    if (v%whole("SMOOTHER_SWEEPS", 0) > 0) then
      call t%add("degree=" // decimal(swept(v, degree)), "SMOOTHER_SWEEPS")
    else if (v%word("POLY_DEGREE", "") /= "" .and. index(smoother, "JACOBI") == 0) then
      call t%add("degree=" // decimal(swept(v, degree)))
    end if
  end subroutine add_smoother

  !> Spry's direct solve is the counterpart of those of other packages, and stands in for sweeps.
  subroutine add_coarse_solver(t, v)
    type(translation), intent(inout) :: t
    type(key_values), intent(in) :: v
    character(:), allocatable :: method

    t%prefix = "coarse."
    select case (v%word("COARSE_SOLVE", ""))
    case ("UMF", "SLU", "SLUDIST", "MUMPS")
      call t%left%strike("COARSE_SOLVE")
    case ("ILU", "MILU", "ILUT", "INVK", "INVT", "AINV")
      call add_factors(t, v, "COARSE_SOLVE", "COARSE_FILLIN", "COARSE_ILUTHRS")
    case ("BJAC")
      if (v%whole("COARSE_SWEEPS", 10) /= 1) return
      call add_factors(t, v, "COARSE_SUBSOLVE", "COARSE_FILLIN", "COARSE_ILUTHRS")
      call t%left%strike("COARSE_SOLVE")
      call t%left%strike("COARSE_SWEEPS")
    case ("KRM")
      method = lower_case(v%word("KRM_METHOD", "FCG"))
      if (method == "rgmres") method = "gmres"
      call t%add("method=" // method, "KRM_METHOD")
      call t%add("rtol=" // exact_text(min(v%number("KRM_EPS", 1e-6_real64), done)), "KRM_EPS")
      call t%add("maxit=" // decimal(v%whole("KRM_ITMAX", 40)), "KRM_ITMAX")
      if (method == "gmres" .or. method == "gcr") then
        call t%add("restart=" // decimal(v%whole("KRM_IRST", 30)), "KRM_IRST")
      end if
      call add_factors(t, v, "KRM_SUB_SOLVE", "KRM_FILLIN", "COARSE_ILUTHRS")
      call t%left%strike("COARSE_SOLVE")
    case default
    end select
  end subroutine add_coarse_solver

  !> In the program's own words.
  function request(choice)
    class(prec_choice), intent(in) :: choice
    character(:), allocatable :: request, solver, fill

    request = trim(choice%ptype)
    if (request /= "BJAC" .and. request /= "AS") return
    associate (v => choice%values)
      solver = v%word("SUB_SOLVE", "ILU")
      if (solver(:2) == "IL" .and. solver /= "ILUT" .and. is_modified(v, "SUB_SOLVE")) then
        solver = "M" // solver
      end if
      fill = "(" // v%word("SUB_FILLIN", "0")
      request = request // " with " // solver
      if (solver == "ILU" .or. solver == "MILU") request = request // fill // ")"
      if (solver == "ILUT") request = request // fill // ", " // v%word("SUB_ILUTHRS", "0") // &
                                      "), scale " // v%word("ILUT_SCALE", "NONE")
    end associate
  end function request

  !> A line for each part that has run in place of what some keys ask for.
  function stand_ins(choice) result(text)
    class(prec_choice), intent(in) :: choice
    character(:), allocatable :: text
    character(len(keys) + 25) :: settings(size(keys))
    character(16) :: parts(size(keys))
    type(translation) :: t
    integer :: i

    call translate(choice, t)
    do i = 1, size(keys)
      settings(i) = trim(keys(i)) // "=" // t%left%words(i)
      parts(i) = merge(part_of(keys(i)), repeat(" ", len(parts)), t%left%words(i) /= "")
    end do
    text = ""
    if (choice%ptype == "AMG") then
      call tell("one cycle of that kind runs in place of ", settings, parts == "cycle")
      call tell("Spry's smoothed aggregation runs in place of ", settings, parts == "coarsening")
      call tell("that smoother runs in place of ", settings, parts == "smoother")
      i = index(t%options // " coarse.", " coarse.")
      if (i > len(t%options)) t%options = t%options // " a direct solve"
      call tell(t%options(i + 1:) // " runs in place of ", settings, parts == "coarse solver")
      call tell("all levels are alike, and smooth alike before and after, in spite of ilev or " // &
                "pos with ", keys, t%left%is_for_part)
    else
      if (index(t%options, "fsai") > 0) text = "that is a factorised approximate inverse on a " // &
        "fixed pattern, with no thresholds and no AINV_ALG" // new_line("")
      call tell("that runs once, in place of ", settings, parts /= "")
    end if

  contains

    subroutine tell(lead, items, mask)
      character(*), intent(in) :: lead, items(:)
      logical, intent(in) :: mask(:)

      if (any(mask)) text = text // lead // listed(pack(items, mask)) // new_line("")
    end subroutine tell

  end function stand_ins

  pure character(16) function part_of(key) result(part)
    character(*), intent(in) :: key

    select case (key(:index(key, "_") - 1))
    case ("ML", "OUTER", "CYCLE")
      part = "cycle"
    case ("AGGR", "PAR", "MIN", "MAX")
      part = "coarsening"
    case ("COARSE", "KRM", "BJAC")
      part = "coarse solver"
    case default
      part = "smoother"
    end select
  end function part_of

  pure function exact_text(number) result(text)
    real(real64), intent(in) :: number
    character(:), allocatable :: text
    character(25) :: digits

    write (digits, "(es25.16e3)") number
    text = trim(adjustl(digits))
  end function exact_text

end module psb_prec_choice_mod
