!> The generic names of broadcasts, reductions and messages, for each kind and rank of data.
module psb_collective_mod
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use psb_ctxt_mod, only: psb_ctxt_type
  use psb_message_mod, only: collective, point_to_point
  implicit none
  private
  public :: psb_bcast, psb_sum, psb_amx, psb_amn, psb_max, psb_min, psb_snd, psb_rcv

  !@ for VERB in bcast sum amx amn max min snd rcv
  !@ interface psb_VERB VERB_*
  !@ end

contains
  !@ for RANK in 0 1 2
  !@ for s d c z i l b t
  !@ for VERB in bcast sum amx amn max min
  !@ if bcast s d c z i l
  !@ if bcast sum amx amn s d i l

  subroutine VERB_KK_RANK(ctxt, dat, root, mode, request)
    type(psb_ctxt_type), intent(in) :: ctxt
    type(VALUE_T), intent(inout) :: dat(DIMS_RANK)
    integer, intent(in), optional :: root, mode
    integer, intent(inout), optional :: request

    call collective("psb_VERB", "KK", ctxt, storage_size(dat), shape(dat), root, mode, request, dat)
  end subroutine VERB_KK_RANK
  !@ end
  !@ end
  !@ end

  !@ for VERB:PEER in snd:dst rcv:src
  subroutine VERB_KK_RANK(ctxt, dat, PEER)
    type(psb_ctxt_type), intent(in) :: ctxt
    !@ if snd
    type(VALUE_T), intent(in) :: dat(DIMS_RANK)
    !@ else
    type(VALUE_T), intent(inout) :: dat(DIMS_RANK)
    !@ end
    integer, intent(in) :: PEER

    call point_to_point("psb_VERB", "KK", ctxt, storage_size(dat), shape(dat), PEER, dat)
  end subroutine VERB_KK_RANK
  !@ end
  !@ end
  !@ end

end module psb_collective_mod
