!> Options, namelists, and what a context tells of itself.
module option_tests
  use, intrinsic :: iso_c_binding, only: c_associated
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use fixture
  use harness, only: check, has_gfortran, run
  use spry
  implicit none
  private
  public :: run_option_tests

  character, parameter :: lf = achar(10), cr = achar(13), tab = achar(9)

contains

  subroutine run_option_tests()
    !@ for TEST in options_by_name every_option_in_a_namelist namelists_as_typed broken_namelists
    call run("TEST", TEST)
    !@ end
    call run("dotted_names_reach_an_inner_solver", dotted_names)
    call run("devices_spread_a_solve", devices)
    call run("context_inquiries", context_inquiries)
  end subroutine run_option_tests

  subroutine options_by_name()
    type(spry_options) :: options
    type(spry_context) :: own
    type(spry_mat) :: a
    type(spry_solver) :: solver
    integer :: stat

    call options%set("Backend ", "HOST  ")
    call options%set("method", "cg")
    call options%set("method", "cgs")
    call options%set("maxit", 5_int64)
    call options%set("rtol", 0.5d0)
    call options%set("drop", 1e-3)
    call options%set("replay", .false.)
    call options%set("rtl", 1, stat)
    call check_error(stat, "spry_options_set: unknown option 'rtl'; the options are", HERE)
    call options%set("maxit", 1.5, stat)
    call check_error(stat, "for option maxit, which takes an integer", HERE)
    call options%set("method", "cg rtol=1", stat)
    call check_error(stat, "more than one word", HERE)
    call options%set("rtol", (1, 0), stat)
    call check_error(stat, "must be a word, an integer, a real or a logical", HERE)
    call check(options%text() == "backend=host method=cg method=cgs maxit=5 " // &
               "rtol=5.0000000000000000e-001 drop=1.0000000e-003 replay=0", options%text())
    call own%create(options)
    call check(own%backend() == "host", HERE)
    call a%read(own, "gen:chain:3")
    call solver%create(a)
    call check(solver%method_name() == "cgs", HERE)
    call own%create(1, stat=stat)
    call check_error(stat, "the options must be a string or a spry_options", HERE)
  end subroutine options_by_name

  subroutine every_option_in_a_namelist()
    type(spry_option), allocatable :: table(:)
    character(:), allocatable :: words
    integer :: i

    call spry_describe_options(table)
    words = ""
    do i = 1, size(table)
      words = words // " " // table(i)%name // "=" // table(i)%default_value
    end do
    call check(size(table) > 30, HERE)
    call expect("&spry" // words // " /", words(2:), HERE)
  end subroutine every_option_in_a_namelist

  subroutine dotted_names()
    type(spry_options) :: options
    type(spry_mat) :: a, m

    call expect("&spry coarse%method='cg', COARSE.maxit=10 /", "coarse.method=cg coarse.maxit=10", &
                HERE)
    call options%set("precond", "amg")
    call options%set("coarse.method", "gmres")
    call a%read(ctx, "gen:poisson2d:20")
    call m%create_precond(a, options)
    call check(index(m%precond_summary(), "coarse solver gmres with jacobi") > 0, HERE)
  end subroutine dotted_names

  subroutine devices()
    type(spry_options) :: options
    type(spry_mat) :: a
    type(spry_solver) :: solver
    type(spry_report) :: report
    real(real64) :: b(400), x(400)

    call options%set("devices", trim(merge("all", "0,0", ctx%backend() == "host")))
    call a%read(ctx, "gen:poisson2d:20")
    call a%multiply(spread(1.0_real64, 1, 400), b)
    call solver%create(a, options)
    x = 0
    call solver%solve(b, x, report)
    call check(report%converged .and. all(abs(x - 1) < 1e-6_real64), HERE)
    call check(index(solver%notes(), "2 devices") > 0 .neqv. ctx%backend() == "host", HERE)
  end subroutine devices

  subroutine expect(text, wanted, where, group)
    character(*), intent(in) :: text, wanted, where
    character(*), intent(in), optional :: group
    type(spry_options) :: options
    integer :: stat

    call write_text(text)
    call options%read(scratch_path() // "  ", group, stat)
    call check(text_of(scratch_path()) == text, where)
    call check(stat == spry_ok, where // " " // spry_last_error())
    call check(options%text() == wanted, where // " " // options%text())
  end subroutine expect

  subroutine namelists_as_typed()
    character(*), parameter :: clean = "method=cg rtol=1e-8 replay=1"
    type(spry_options) :: options
    integer :: unit, stat, maxit
    namelist /spry_solver_input/ maxit

    call expect("&spry method='cg', rtol=1e-8, replay=1 /" // lf, clean, HERE)
    call expect("&SPRY" // cr // lf // tab // "Method = ""CG  "" ! one / we like" // cr // lf // &
                cr // lf // " RTOL=1.D-8," // cr // lf // "replay=.TRUE.," // cr // lf // "/", &
                "method=cg rtol=1.e-8 replay=1", HERE)
    call expect(char(239) // char(187) // char(191) // "&spry method=cg;rtol" // lf // "=" // &
                lf // "1d-8 replay=T/ and so on", clean, HERE)
    call expect("Don't use &spry maxit=1 / here" // lf // "! &spry maxit=2 /" // lf // &
                "&mesh file='a/b!&spry maxit=3', note=""it's"" ! isn't" // lf // "/" // lf // &
                "&spry_old maxit=4 / $spry method=cg rtol=1d-8 replay=.t. $end" // lf // &
                "&spry maxit=5 /", clean, HERE)
    call expect("&spry maxit=, method= rtol=1d-8 format=hdia verify=F shift= &END", &
                "rtol=1e-8 format=hdia verify=0", HERE)
    call expect("&spry" // repeat(" ", 9000) // "precond=block-jacobi /", "precond=block-jacobi", &
                HERE)
    call expect("&spry maxit=1 /" // lf // "&Pressure /", "", HERE, "PRESSURE ")

    maxit = 7
    open (newunit=unit, status="scratch", action="readwrite")
    write (unit, nml=spry_solver_input)
    rewind (unit)
    call options%read(unit, "spry_solver_input")
    close (unit)
    call check(options%text() == "maxit=7", HERE)
    call options%read(unit, stat=stat)
    call check_error(stat, "the unit is not open", HERE)
    call expect("&spry devices = 0, 1,2 3, maxit=5 /", "devices=0,1,2,3 maxit=5", HERE)
    call expect("&spry devices='0,1' /", "devices=0,1", HERE)
  end subroutine namelists_as_typed

  subroutine expect_error(text, cause, where)
    character(*), intent(in) :: text, cause, where
    type(spry_options) :: options
    integer :: stat

    call options%set("ell", 4)
    call write_text(text)
    call options%read(scratch_path(), stat=stat)
    call check_error(stat, "spry_options_read: " // scratch_path() // cause, where)
    call check(text_of(scratch_path()) == text, where)
    call check(options%text() == "ell=4", where)
  end subroutine expect_error

  subroutine broken_namelists()
    type(spry_options) :: options
    integer :: stat

    call expect_error("", ": there is no group &spry", HERE)
    call expect_error("&mesh name='" // lf, ": there is no group &spry", HERE)
    call expect_error("&spry maxit=1" // lf, ", line 1: the group has no / to end it", HERE)
    call expect_error("&spry maxit=" // lf // "&mesh /", ", line 2: the group has no /", HERE)
    call expect_error("&spry maxit=1" // lf // "rtl=1" // lf // "/", &
                      ", line 2: unknown option 'rtl'", HERE)
    call expect_error("&spry" // lf // lf // "method=cgg /", ", line 3: bad value 'cgg'", HERE)
    call expect_error("&spry method='' /", ", line 1: bad value ''", HERE)
    call expect_error("&spry method='cg" // lf // "/", ", line 1: a quote is not closed", HERE)
    call expect_error("&spry rtol=0,5" // lf // "/", ", line 1: bad value '0,5'", HERE)
    call expect_error("&spry rtol 1d-8 /", ", line 1: 'rtol' is not followed by =", HERE)
    call expect_error("&spry =1 /", ", line 1: a name is missing before =", HERE)
    call expect_error("&spry rtol=1/1000" // lf // "maxit=5 /", ", line 1: '1/1000' is not", HERE)
    call options%read("no such file.nml", stat=stat)
    call check_error(stat, "no such file.nml", HERE)
    call check(stat == spry_err_file, HERE)
    call options%read(".", stat=stat)
    call check(stat == spry_err_file, HERE)
    if (.not. has_gfortran) return ! flang's own library takes in a whole line, however long
    call options%read("/dev/zero", stat=stat)
    call check_error(stat, "/dev/zero: the text passes the limit of 16 MiB", HERE)
  end subroutine broken_namelists

  subroutine context_inquiries()
    type(spry_context) :: own
    type(spry_vec) :: x
    type(spry_profile_row), allocatable :: rows(:)
    type(spry_gpu), allocatable :: gpus(:)
    integer :: stat

    call own%create("profile=1", ctx%stream())
    call check(c_associated(own%stream()) .eqv. own%backend() == "cuda", HERE)
    call check(own%device() == ctx%device(), HERE)
    call check(len(own%details()) > 0, HERE)
    call check(all([own%rank(), own%ranks()] == [0, 1]), HERE)
    call x%create(own, 4)
    call x%fill(1)
    call x%fill(2)
    call own%profile(rows)
    call check(size(rows) == 1 .and. rows(1)%name == "fill" .and. rows(1)%calls == 2, HERE)
    call own%agree(spry_err_file, stat)
    call check(stat == spry_err_file, HERE)
    call spry_describe_gpus(gpus)
    if (own%backend() == "cuda") call check(gpus(0)%memory_bytes > 0, HERE)
    call check(verify(spry_version(), "0123456789.") == 0, HERE)
    call check(spry_type_name(spry_c32) // spry_state_name(spry_dev) == "c32dev", HERE)
    call check(spry_type_size(spry_c64) == 16, HERE)
  end subroutine context_inquiries

end module option_tests
