ACLOCAL_AMFLAGS = -I m4

includes = -I$(srcdir)/include -I$(srcdir)/src
AM_CPPFLAGS = $(includes) -I$(srcdir)/test $(CUDA_CPPFLAGS) $(MPI_CFLAGS) $(SUPERLU_CFLAGS) \
  -D_XOPEN_SOURCE=700
AM_CFLAGS = -std=c11 -fvisibility=hidden \
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(OPENMP_CFLAGS)
# Spry has no half precision, whose headers would take a tenth of nvcc's time.
AM_NVCCFLAGS = -std=c++17 $(includes) -I$(srcdir)/cuda $(CUDA_CPPFLAGS) $(NVCC_ARCH) \
  -DCCCL_DISABLE_FP16_SUPPORT \
  --compiler-options=-fvisibility=hidden,-Wall,-Wextra
if WERROR
AM_CFLAGS += -Werror
AM_NVCCFLAGS += --Werror=all-warnings --compiler-options=-Werror
endif

EXTRA_DIST = CHANGELOG.md LICENSE README.md bootstrap fortitude.toml examples/first.c
EXTRA_DIST += \
  bench/problems/large.py bench/problems/matrices.py bench/problems/mesh.py \
  bench/problems/peers.py bench/problems/ruff.toml bench/problems/small.py

## The library

include_HEADERS = include/spry.h
pkgconfig_DATA = package/spry.pc

# Version X.Y.Z gives libNAME.so.X.Y.Z, with the soname libNAME.so.X. Hidden visibility alone would
# let out instances of C++'s templates and OpenMP's locks.
library_flags = -no-undefined -version-number $(subst .,:,$(PACKAGE_VERSION))
c_library_flags = $(library_flags) -export-symbols-regex '^spry_'

lib_LTLIBRARIES = libspry.la
libspry_la_LDFLAGS = $(c_library_flags)
libspry_la_LIBADD = libspry_core.la
libspry_la_SOURCES =

noinst_LTLIBRARIES = libspry_core.la
libspry_core_la_LIBADD = $(CUDA_LIBS) $(OPENMP_LIBS) $(SUPERLU_LIBS) $(METIS_LIBS)
# Libtool hands on no run path from a convenience library, so every link takes it.
LIBS += $(CUDA_RPATH)

# Libtool takes nvcc for a C compiler, and nvcc hands on the flags that it does not know. Automake
# tracks no dependencies for it, so nvcc writes them.
.cu.lo:
	$(AM_V_GEN)$(LIBTOOL) $(AM_V_lt) --tag=CC $(COMPILE_ONCE) --mode=compile $(NVCC) \
	  --forward-unknown-to-host-compiler $(AM_NVCCFLAGS) $(CPPFLAGS) $(NVCCFLAGS) \
	  -MMD -MP -MT $@ -MF $(@:.lo=.d) -c -o $@ $<
-include $(wildcard cuda/*.d cuda/*/*.d)
CLEANFILES = cuda/*.d cuda/*/*.d

## The program

bin_PROGRAMS = spry
spry_LDADD = libspry.la
spry_SOURCES =

.PHONY: programs
programs: $(bin_PROGRAMS)

## Tests

AM_TESTS_ENVIRONMENT = export CC='$(CC)' CXX='$(CXX)' LDFLAGS='$(LDFLAGS)' MPIRUN='$(MPIRUN)' \
  NVCC='$(NVCC)' CUDA_CPPFLAGS='$(CUDA_CPPFLAGS)' \
  FC='$(FC)' MPI_CFLAGS='$(MPI_CFLAGS)' MPI_FCFLAGS='$(MPI_FCFLAGS)' \
  VERSION='$(VERSION)' bindir='$(bindir)' includedir='$(includedir)' libdir='$(libdir)' \
  mandir='$(mandir)';

## Each part lists its own files.

include $(srcdir)/src/part.am
include $(srcdir)/cuda/part.am
include $(srcdir)/test/part.am
include $(srcdir)/src/cli/part.am
include $(srcdir)/fortran/part.am
include $(srcdir)/fortran/psb/part.am
include $(srcdir)/petsc/part.am
include $(srcdir)/examples/part.am
include $(srcdir)/doc/part.am
include $(srcdir)/package/part.am
include $(srcdir)/test/install/part.am
include $(srcdir)/python/part.am
include $(srcdir)/test/cuda/stand_ins/part.am
include $(srcdir)/test/fortran/part.am
include $(srcdir)/test/fortran/psb/part.am
