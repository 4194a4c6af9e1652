module psb_string_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64
  implicit none
  private
  public :: psb_toupper, psb_tolower, decimal

  !> An integer's digits, for messages.
  interface decimal
    module procedure decimal_int32, decimal_int64
  end interface decimal

contains

  pure function psb_toupper(string)
    character(*), intent(in) :: string
    character(len(string)) :: psb_toupper

    psb_toupper = recased(string, iachar("a"), iachar("A"))
  end function psb_toupper

  pure function psb_tolower(string)
    character(*), intent(in) :: string
    character(len(string)) :: psb_tolower

    psb_tolower = recased(string, iachar("A"), iachar("a"))
  end function psb_tolower

  pure function recased(string, from, to)
    character(*), intent(in) :: string
    integer, intent(in) :: from, to
    character(len(string)) :: recased
    integer :: i, letter

    recased = string
    do i = 1, len(string)
      letter = iachar(string(i:i)) - from
      if (letter >= 0 .and. letter < 26) recased(i:i) = achar(to + letter)
    end do
  end function recased
  !@ for int32 int64

  pure function decimal_II(number) result(text)
    integer(II), intent(in) :: number
    character(:), allocatable :: text
    character(20) :: digits

    write (digits, "(i0)") number
    text = trim(digits)
  end function decimal_II
  !@ end

end module psb_string_mod
