!> Matrix Market and Harwell-Boeing files. Spry tells them apart by their content.
module psb_io_mod
  use psb_environment_mod
  use psb_file_mod, only: psb_file_type
  use psb_mat_mod
  use psb_mat_wrapper_mod, only: mat_wrapper
  use psb_vect_mod
  implicit none
  private
  public :: mm_mat_read, mm_mat_write, mm_array_read, mm_array_write, hb_read, hb_write

  !@ interface mm_mat_read mat_read_*
  !@ interface mm_array_read array_read_* vect_read_*
  !@ interface mm_array_write array_write_* vect_write_*
  !@ interface hb_read hb_read_*
  !@ interface hb_write hb_write_*

contains

  !> Closes the file, and complains of its fault or else of Spry's. It always sets `info`.
  subroutine finish(name, file, stat, info)
    character(*), intent(in) :: name
    type(psb_file_type), intent(inout) :: file
    integer, intent(in) :: stat
    integer, intent(out) :: info

    if (stat /= 0) file%fault = file%explain(spry_last_error())
    call file%close()
    info = 0
    if (allocated(file%fault)) call complain(name, file%fault, info)
  end subroutine finish

  subroutine pass_on_note(name, found)
    character(*), intent(in) :: name
    type(spry_file_info), intent(in) :: found

    if (found%note /= "") write (psb_err_unit, "(3a)") name, ": warning: ", found%note
  end subroutine pass_on_note

  !> Reads a matrix, and those of the parts of a Harwell-Boeing file that it has and are `wanted`.
  subroutine read_matrix(name, tag, matrix, info, iunit, filename, wanted, parts, title)
    character(*), intent(in) :: name
    integer, intent(in) :: tag
    type(spry_mat), intent(inout) :: matrix
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    logical, intent(in), optional :: wanted(3)
    type(spry_block), intent(inout), optional :: parts(3)
    character(:), allocatable, intent(out), optional :: title
    integer, parameter :: kinds(3) = [spry_right_hand_sides, spry_guesses, spry_solutions]
    type(psb_file_type) :: file
    type(spry_file_info) :: found
    logical :: takes(3)
    integer :: i, stat

    if (halted(info)) return
    stat = 0
    call file%open_input(iunit, filename)
    if (.not. allocated(file%fault)) then
      call matrix%read(default_context(), file%path, tag, spry_coo, found, stat)
      takes = [found%right_hand_sides, found%guesses, found%solutions] > 0 .and. present(wanted)
      if (present(wanted)) takes = takes .and. wanted
      do i = 1, 3
        if (stat == 0 .and. takes(i)) then
          call parts(i)%read(default_context(), file%path, tag, kinds(i), stat)
        end if
      end do
    end if
    call finish(name, file, stat, info)
    if (info /= 0) return
    call pass_on_note(name, found)
    if (present(title)) title = found%title(:len(found%title) - len(found%key))
  end subroutine read_matrix

  subroutine mm_mat_write(a, mtitle, info, iunit, filename)
    class(mat_wrapper), intent(in) :: a
    character(*), intent(in) :: mtitle
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(psb_file_type) :: file
    type(spry_mat) :: matrix
    integer :: stat

    call a%get_matrix("mm_mat_write", matrix, info)
    if (info /= 0) return
    stat = 0
    call file%open_output(iunit, filename)
    if (.not. allocated(file%fault)) call matrix%write(file%path, comment=mtitle, stat=stat)
    call finish("mm_mat_write", file, stat, info)
  end subroutine mm_mat_write

  !@ for s d c z
  subroutine mat_read_KK(a, info, iunit, filename)
    class(spmat_KK), intent(inout) :: a
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(spry_mat) :: matrix

    call read_matrix("mm_mat_read", VALUE_TAG, matrix, info, iunit, filename)
    if (info == 0) call a%set_matrix("mm_mat_read", matrix, info, "COO")
  end subroutine mat_read_KK

  subroutine hb_read_KK(a, iret, iunit, filename, b, g, x, mtitle)
    class(spmat_KK), intent(inout) :: a
    integer, intent(out) :: iret
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(VALUE_T), allocatable, intent(inout), optional :: b(:, :), g(:, :), x(:, :)
    ! allow(assumed-size-character-intent)
    character(*), intent(out), optional :: mtitle
    character(:), allocatable :: title
    type(spry_mat) :: matrix
    type(spry_block) :: parts(3)

    call read_matrix("hb_read", VALUE_TAG, matrix, iret, iunit, filename, &
                     [present(b), present(g), present(x)], parts, title)
    if (iret == 0 .and. present(mtitle)) mtitle = title
    if (iret == 0) call a%set_matrix("hb_read", matrix, iret, "COO")
    if (iret == 0 .and. present(b)) call unpack_KK("hb_read", parts(1), b, iret)
    if (iret == 0 .and. present(g)) call unpack_KK("hb_read", parts(2), g, iret)
    if (iret == 0 .and. present(x)) call unpack_KK("hb_read", parts(3), x, iret)
  end subroutine hb_read_KK

  !> Arrays may be longer than the matrix, as those with a halo are.
  subroutine hb_write_KK(a, iret, iunit, filename, key, rhs, g, x, mtitle)
    class(spmat_KK), intent(in) :: a
    integer, intent(out) :: iret
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename, key, mtitle
    type(VALUE_T), intent(in), optional :: rhs(:), g(:), x(:)
    type(psb_file_type) :: file
    type(spry_mat) :: matrix
    type(spry_block), allocatable :: of_rhs, of_g, of_x
    integer :: stat

    call a%get_matrix("hb_write", matrix, iret)
    if (iret /= 0) return
    stat = 0
    !@ for PART in rhs g x
    if (present(PART) .and. stat == 0) then
      allocate (of_PART)
      call pack_KK(PART, min(size(PART), matrix%rows()), 1, of_PART, stat)
    end if
    !@ end
    call file%open_output(iunit, filename)
    if (stat == 0 .and. .not. allocated(file%fault)) then
      call matrix%write_boeing(file%path, mtitle, key, of_rhs, of_g, of_x, stat)
    end if
    call finish("hb_write", file, stat, iret)
  end subroutine hb_write_KK

  subroutine pack_KK(values, rows, cols, block, stat)
    integer, intent(in) :: rows, cols
    type(VALUE_T), intent(in) :: values(rows * cols)
    type(spry_block), intent(inout) :: block
    integer, intent(out) :: stat
    type(spry_vec) :: vector

    call vector%create(default_context(), values, stat)
    if (stat == 0) call view_as_block(vector, rows, cols, block)
  end subroutine pack_KK

  !> An empty block leaves the array unallocated.
  subroutine unpack_KK(name, block, array, info)
    character(*), intent(in) :: name
    type(spry_block), intent(in) :: block
    type(VALUE_T), allocatable, intent(out), target :: array(:, :)
    integer, intent(out) :: info
    type(VALUE_T), pointer, contiguous :: values(:)
    type(spry_vec) :: vector
    integer :: stat

    info = 0
    if (.not. block%exists()) return
    allocate (array(block%rows, block%cols), stat=stat)
    if (stat /= 0) then
      call complain(name, "out of memory", info, psb_err_alloc_dealloc_)
      return
    end if
    values(1:size(array)) => array
    call block%get_vector(vector)
    call vector%store(values, stat=stat)
    if (failed(name, stat, info)) return
  end subroutine unpack_KK

  subroutine array_read_KK2(b, info, iunit, filename)
    type(VALUE_T), allocatable, intent(inout) :: b(:, :)
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(psb_file_type) :: file
    type(spry_file_info) :: found
    type(spry_block) :: block
    integer :: stat

    if (halted(info)) return
    stat = 0
    call file%open_input(iunit, filename)
    if (.not. allocated(file%fault)) then
      call block%read_info(default_context(), file%path, found, VALUE_TAG, stat=stat)
    end if
    call finish("mm_array_read", file, stat, info)
    if (info == 0) call pass_on_note("mm_array_read", found)
    if (info == 0) call unpack_KK("mm_array_read", block, b, info)
  end subroutine array_read_KK2

  subroutine array_read_KK1(b, info, iunit, filename)
    type(VALUE_T), allocatable, intent(inout) :: b(:)
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(VALUE_T), allocatable :: table(:, :)

    call mm_array_read(table, info, iunit, filename)
    if (info /= 0) return
    if (any(shape(table) == 1)) then
      b = reshape(table, [size(table)])
    else
      call complain("mm_array_read", "the file is " // decimal(size(table, 1)) // " x " // &
                    decimal(size(table, 2)) // ", and a vector has one column or row", info)
    end if
  end subroutine array_read_KK1

  subroutine vect_read_KK(b, info, iunit, filename)
    type(psb_KK_vect_type), intent(inout) :: b
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(VALUE_T), allocatable :: values(:)

    call mm_array_read(values, info, iunit, filename)
    if (info /= 0) return
    call b%bld(values)
    if (halted(info)) return
  end subroutine vect_read_KK

  !@ for RANK in 1 2
  subroutine array_write_KKRANK(b, header, info, iunit, filename)
    type(VALUE_T), intent(in) :: b(DIMS_RANK)
    character(*), intent(in) :: header
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename
    type(psb_file_type) :: file
    type(spry_block) :: block
    integer :: extents(RANK), stat

    if (halted(info)) return
    extents = shape(b)
    call pack_KK(b, extents(1), product(extents(2:)), block, stat)
    call file%open_output(iunit, filename)
    if (stat == 0 .and. .not. allocated(file%fault)) call block%write(file%path, header, stat)
    call finish("mm_array_write", file, stat, info)
  end subroutine array_write_KKRANK
  !@ end

  subroutine vect_write_KK(b, header, info, iunit, filename)
    type(psb_KK_vect_type), intent(inout) :: b
    character(*), intent(in) :: header
    integer, intent(out) :: info
    integer, intent(in), optional :: iunit
    character(*), intent(in), optional :: filename

    if (halted(info)) return
    if (is_null("mm_array_write", b, info)) return
    call mm_array_write(b%get_vect(), header, info, iunit, filename)
  end subroutine vect_write_KK
  !@ end

  subroutine view_as_block(vector, rows, cols, block)
    type(spry_vec), intent(in) :: vector
    integer, intent(in) :: rows, cols
    type(spry_block), intent(inout) :: block

    block = spry_block(vector, rows, cols)
  end subroutine view_as_block

end module psb_io_mod
