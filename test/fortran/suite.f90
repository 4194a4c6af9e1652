!> The tests of `use spry`. SPRY_OPTIONS chooses the backend.
program suite
  use fixture, only: check_for_leaks, fresh_context
  use harness, only: finish_tests, start_tests
  !@ for PART in ownership statement argument option vector matrix solver thread
  use PART_tests, only: run_PART_tests
  !@ end
  implicit none

  call start_tests(fresh_context, check_for_leaks)
  !@ for PART in ownership statement argument option vector matrix solver thread
  call run_PART_tests()
  !@ end
  call finish_tests()
end program suite
