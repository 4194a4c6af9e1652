# SPRY_CUDA
# ---------
# Looks for a CUDA toolkit. Sets the conditional CUDA and substitutes NVCC, NVCC_ARCH,
# CUDA_CPPFLAGS, CUDA_LIBS and CUDA_RPATH; spry_cuda and spry_cuda_archs say what was found.
AC_DEFUN([SPRY_CUDA], [
AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@],
    [use the CUDA 12 or 13 toolkit in DIR; by default it is used if it is found])],
  [], [with_cuda=auto])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST],
    [GPU architectures, such as 80,90; by default the visible GPUs', else 80 and 90])])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [flags for the CUDA compiler])
: "${NVCCFLAGS=-O3}"

spry_cuda_problem=
AS_CASE([$with_cuda],
  [no], [spry_cuda_problem="turned off"],
  [yes|auto], [AC_PATH_PROG([NVCC], [nvcc], [], [$PATH:${CUDA_HOME:-/usr/local/cuda}/bin])],
  [NVCC=$with_cuda/bin/nvcc])
AS_IF([test -z "$spry_cuda_problem"], [_SPRY_CUDA_VERSION])
AS_IF([test -z "$spry_cuda_problem"], [_SPRY_CUDA_LIBRARIES])
AS_IF([test -z "$spry_cuda_problem"], [_SPRY_CUDA_ARCHS])

AS_IF([test -z "$spry_cuda_problem"],
  [spry_cuda="$spry_cuda_version in $spry_cuda_root"
   AC_DEFINE([SPRY_HAVE_CUDA], [1], [Define if the CUDA backend is built.])],
  [test "$with_cuda" = auto || test "$with_cuda" = no],
  [spry_cuda="no ($spry_cuda_problem)" spry_cuda_archs= CUDA_CPPFLAGS= CUDA_LIBS= CUDA_RPATH=],
  [AC_MSG_ERROR([CUDA was asked for, but $spry_cuda_problem])])
AM_CONDITIONAL([CUDA], [test -z "$spry_cuda_problem"])
AC_SUBST([NVCC_ARCH])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LIBS])
AC_SUBST([CUDA_RPATH])
])

AC_DEFUN([_SPRY_CUDA_VERSION], [
AC_MSG_CHECKING([the CUDA version])
spry_cuda_version=`"$NVCC" --version 2>/dev/null | sed -n 's/.*release \(@<:@0-9.@:>@*\).*/\1/p'`
AC_MSG_RESULT([${spry_cuda_version:-none}])
AS_CASE([$spry_cuda_version],
  [12.*|13.*], [],
  [""], [spry_cuda_problem="${NVCC:-nvcc} was not found"],
  [spry_cuda_problem="$NVCC is version $spry_cuda_version, and Spry needs 12 or 13"])
])

# _SPRY_CUDA_FOLDER(HEADER, FOLDERS): adds the flags of the first folder that has the header.
AC_DEFUN([_SPRY_CUDA_FOLDER], [
for spry_dir in $2; do
  test -f "$spry_dir/include/$1" || continue
  spry_dir=`cd "$spry_dir" && pwd`
  spry_lib=$spry_dir/lib64
  test -d "$spry_lib" || spry_lib=$spry_dir/lib
  AS_CASE(["$CUDA_CPPFLAGS "], [*" $spry_dir/include "*], [break])
  CUDA_CPPFLAGS="$CUDA_CPPFLAGS -isystem $spry_dir/include"
  CUDA_RPATH="$CUDA_RPATH -Wl,-rpath,$spry_lib"
  CUDA_LIBS="-L$spry_lib -Wl,-rpath,$spry_lib $CUDA_LIBS"
  break
done
])

# Never the driver's library, so that the result also loads on a machine with no GPU. NVIDIA's HPC
# SDK has nvcc in compilers/ and in cuda/VERSION/, and cuSPARSE and cuBLAS in math_libs/VERSION/.
AC_DEFUN([_SPRY_CUDA_LIBRARIES], [
spry_cuda_root=`readlink -f "$NVCC" | sed 's|/bin/@<:@^/@:>@*$||'`
CUDA_CPPFLAGS= CUDA_RPATH= CUDA_LIBS="-lcusparse -lcublas -lcudart -lstdc++ -ldl -lpthread"
AS_IF([test "$spry_cuda_root" != /usr], [
  _SPRY_CUDA_FOLDER([cuda_runtime_api.h],
    ["$spry_cuda_root" "$spry_cuda_root"/targets/* "$spry_cuda_root/../cuda/$spry_cuda_version"])
  _SPRY_CUDA_FOLDER([cusparse.h],
    ["$spry_cuda_root" "$spry_cuda_root"/targets/* \
     "$spry_cuda_root/../math_libs/$spry_cuda_version" \
     "$spry_cuda_root/../../math_libs/$spry_cuda_version"])])

AC_MSG_CHECKING([for cuSPARSE, cuBLAS and NVTX])
spry_saved_CPPFLAGS=$CPPFLAGS spry_saved_LIBS=$LIBS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS" LIBS="$CUDA_LIBS $LIBS"
AC_LINK_IFELSE(
  [AC_LANG_PROGRAM([[#include <cublas_v2.h>
                     #include <cusparse.h>
                     #include <nvtx3/nvToolsExt.h>]],
                   [[return cusparseCreate(0) || cublasCreate(0);]])],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   spry_cuda_problem="it needs g++, and cuSPARSE, cuBLAS and NVTX's headers in $spry_cuda_root"])
CPPFLAGS=$spry_saved_CPPFLAGS LIBS=$spry_saved_LIBS
])

# Machine code for each architecture, and PTX for the newest, which later GPUs compile at start.
AC_DEFUN([_SPRY_CUDA_ARCHS], [
spry_list=$with_cuda_arch
test -n "$spry_list" ||
  spry_list=`nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | grep -x '@<:@0-9.@:>@*'`
for spry_arch in `echo "${spry_list:-80,90}" | sed 's/sm_//g; s/\.//g' | tr ',; ' '\n\n\n' | sort -nu`; do
  AS_CASE([$spry_arch], [@<:@1-6@:>@?],
    [AC_MSG_ERROR([Spry needs a GPU of compute capability 7.0 or later, and sm_$spry_arch is older.
Try --with-cuda-arch=LIST or --without-cuda.])])
  NVCC_ARCH="$NVCC_ARCH -gencode=arch=compute_$spry_arch,code=sm_$spry_arch"
  spry_cuda_archs="${spry_cuda_archs}sm_$spry_arch "
done
NVCC_ARCH="$NVCC_ARCH -gencode=arch=compute_$spry_arch,code=compute_$spry_arch"
spry_cuda_archs="${spry_cuda_archs}and PTX"

AC_MSG_CHECKING([whether nvcc compiles for $spry_cuda_archs])
echo '__global__ void kernel() {}' > conftest.cu
AS_IF(["$NVCC" -std=c++17 $NVCC_ARCH $NVCCFLAGS -c conftest.cu >&AS_MESSAGE_LOG_FD 2>&1],
  [AC_MSG_RESULT([yes])],
  [AC_MSG_RESULT([no])
   AC_MSG_ERROR([$NVCC cannot compile for $spry_cuda_archs; config.log says why.
Try --with-cuda-arch=LIST, NVCCFLAGS="-O3 -ccbin=COMPILER" or --without-cuda.])])
rm -f conftest.cu conftest.o
])
