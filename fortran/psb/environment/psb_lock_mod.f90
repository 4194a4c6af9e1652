!> The calls that a program may make from several threads take turns, since all objects share one
!> Spry context and one stack of errors. A thread that holds the lock may take it again.
module psb_lock_mod
  implicit none
  private
  public :: lock, unlock

  interface
    !@ for VERB in lock unlock
    subroutine VERB() bind(c, name="spry_psb_VERB")
      implicit none
    end subroutine VERB
    !@ end
  end interface

end module psb_lock_mod
