program suite
  use harness, only: start_tests, finish_tests
  implicit none

  call start_tests()
  call finish_tests()
end program suite
