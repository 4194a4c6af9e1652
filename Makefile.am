ACLOCAL_AMFLAGS = -I m4

includes = -I$(srcdir)/include -I$(srcdir)/src
AM_CPPFLAGS = $(includes) $(CUDA_CPPFLAGS) -D_XOPEN_SOURCE=700
AM_CFLAGS = -std=c11 -fvisibility=hidden $(OPENMP_CFLAGS) \
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
AM_NVCCFLAGS = -std=c++17 $(includes) $(NVCC_ARCH) --compiler-options=-fvisibility=hidden,-Wall,-Wextra
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += --Werror=all-warnings --compiler-options=-Werror
endif

EXTRA_DIST = LICENSE README.md bootstrap doc examples

## The library

include_HEADERS = include/spry.h
pkginclude_HEADERS = \
  include/spry/context.h include/spry/io.h include/spry/matrix.h include/spry/solver.h \
  include/spry/types.h include/spry/vector.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = spry.pc

lib_LTLIBRARIES = libspry.la
libspry_la_LDFLAGS = -no-undefined -version-info 0:0:0
libspry_la_LIBADD = libspry_core.la
libspry_la_SOURCES =

noinst_LTLIBRARIES = libspry_core.la
libspry_core_la_LIBADD = $(CUDA_LIBS)
libspry_core_la_SOURCES = \
  src/base/access.h src/base/backend.h src/base/comm.h src/base/context.c src/base/context.h \
  src/base/memory.c src/base/mirror.c src/base/mirror.h src/base/options.c src/base/options.h \
  src/base/scalar.h src/base/sparse.h src/base/status.c src/base/status.h src/base/text.c \
  src/base/text.h src/base/value.c src/base/value.h \
  src/kernels/bicgstab.inc src/kernels/cg.inc src/kernels/norm.h src/kernels/random.h \
  src/kernels/rules.h src/kernels/sweeps.h src/kernels/sweeps.inc src/kernels/vector.inc \
  src/host/checked.c src/host/host.c src/host/host.h src/host/kernels.c src/host/typed.inc \
  src/vector/arithmetic.c src/vector/run.c src/vector/vector.c src/vector/vector.h \
  src/matrix/assemble.c src/matrix/build.c src/matrix/convert.c src/matrix/format.c \
  src/matrix/format.h src/matrix/matrix.c src/matrix/matrix.h src/matrix/operations.c \
  src/matrix/plan.c \
  src/precond/jacobi.c src/precond/precond.c src/precond/precond.h \
  src/krylov/bicgstab.c src/krylov/cg.c src/krylov/hermitian.c src/krylov/iterate.c \
  src/krylov/solve.c src/krylov/solver.c src/krylov/solver.h \
  src/io/banner.c src/io/banner.h src/io/generate.c src/io/lines.c src/io/lines.h \
  src/io/market_read.c src/io/market_write.c src/io/output.c src/io/read.c src/io/triplets.c \
  src/io/triplets.h

if CUDA
libspry_core_la_SOURCES += \
  cuda/backend.cu cuda/cublas.cu cuda/cusparse.cu cuda/direct.cu cuda/gpu.cuh cuda/pack.cu \
  cuda/packed.cuh cuda/packed_spmv.cu cuda/reduce.cu cuda/reduce.cuh cuda/runtime.cu \
  cuda/sweep.cu cuda/value.cuh
endif

# Libtool takes nvcc for a C compiler, and nvcc hands on the flags that it does not know. Automake
# tracks no dependencies for it, so nvcc writes them.
.cu.lo:
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(NVCC) \
	  --forward-unknown-to-host-compiler $(AM_NVCCFLAGS) $(NVCCFLAGS) \
	  -MMD -MP -MT $@ -MF $(@:.lo=.d) -c -o $@ $<
-include $(wildcard cuda/*.d)
CLEANFILES = cuda/*.d

## The program

bin_PROGRAMS = spry
spry_LDADD = libspry.la
spry_SOURCES = \
  src/cli/arguments.c src/cli/cli.h src/cli/compute.c src/cli/info.c src/cli/main.c \
  src/cli/record.c \
  bench/bench.c bench/bench.h bench/measure.c bench/one_thread.c
if CUDA
spry_SOURCES += bench/cusparse.c
spry_LDADD += $(CUDA_LIBS)
endif

## Tests

TESTS = test/host.test test/checked.test test/cuda.test test/cli.test test/install.test
AM_TESTS_ENVIRONMENT = export CC='$(CC)' CXX='$(CXX)' LDFLAGS='$(LDFLAGS)' \
  bindir='$(bindir)' includedir='$(includedir)' libdir='$(libdir)';
EXTRA_DIST += $(TESTS) test/backend.sh

# The suite plants faults and a communicator, so it needs the library's hidden parts too.
check_PROGRAMS = test/suite test/late_cleanup
test_late_cleanup_LDADD = libspry.la
test_suite_LDADD = libspry_core.la
test_suite_LDFLAGS = -pthread
test_suite_SOURCES = \
  test/harness.c test/harness.h test/fixture.c test/fixture.h \
  test/assembly.c test/collection.c test/context.c test/faults.c test/files.c test/generators.c \
  test/kernels.c test/product.c test/sequences.c test/solver.c test/state.c test/vector.c
if CUDA
test_suite_SOURCES += cuda/interop_test.c
endif
