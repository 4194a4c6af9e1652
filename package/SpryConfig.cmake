# find_package(Spry 1.0 [COMPONENTS mpi fortran mpi_fortran psb])
#
# Defines Spry::spry, and Spry::COMPONENT for each component that is installed. Each is the shared
# library if there is one. With _static after its name, it is the static one.
#
# All flags come from Spry's .pc files, which this reads without pkg-config.
if(CMAKE_VERSION VERSION_LESS 3.13)
  set(Spry_FOUND FALSE)
  set(Spry_NOT_FOUND_MESSAGE "Spry needs CMake 3.13 or later.")
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.13...3.25)

# Sets pc_NAME for each variable and field of a .pc file, moved to where the library now is.
function(_spry_read_pc file library_folder)
  file(STRINGS "${file}" lines)
  foreach(line IN LISTS lines)
    if(line MATCHES "^([A-Za-z_.]+)[=:] *(.*)$")
      set(name "${CMAKE_MATCH_1}")
      string(CONFIGURE "${CMAKE_MATCH_2}" ${name})
      if(name STREQUAL "libdir")
        get_filename_component(installed_in "${libdir}" REALPATH)
      elseif(name STREQUAL "includedir" AND NOT installed_in STREQUAL library_folder)
        file(RELATIVE_PATH way "${libdir}" "${includedir}")
        get_filename_component(includedir "${library_folder}/${way}" ABSOLUTE)
      endif()
      set(pc_${name} "${${name}}" PARENT_SCOPE)
    endif()
  endforeach()
endfunction()

# Turns Spry's packages, such as spry-mpi-fortran, into components, such as mpi_fortran.
function(_spry_components text result)
  string(REGEX MATCHALL "spry[a-z-]*" names "${text}")
  list(TRANSFORM names REPLACE "^spry-" "")
  list(TRANSFORM names REPLACE "-" "_")
  set(${result} "${names}" PARENT_SCOPE)
endfunction()

# Defines Spry::<component><suffix> as a library, with the flags in the caller's pc_ variables.
function(_spry_add_target component suffix library)
  set(target Spry::${component}${suffix})
  if(TARGET ${target} OR NOT EXISTS "${library}")
    return()
  endif()

  # CMake finds Spry's own library by its path. The other flags stay one item, to keep their order.
  string(REGEX REPLACE "^.*-lspry[a-z_]*" "" others "${pc_Libs}")
  if(library MATCHES "\\.a$")
    add_library(${target} STATIC IMPORTED)
    string(APPEND others " ${pc_Libs.private}")
  else()
    add_library(${target} SHARED IMPORTED)
  endif()
  string(STRIP "${others}" others)
  _spry_components("${pc_Requires}" required)
  list(TRANSFORM required REPLACE "^.+$" "Spry::\\0${suffix}")
  set_property(TARGET ${target} PROPERTY IMPORTED_LOCATION "${library}")
  set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${required} ${others})

  separate_arguments(flags UNIX_COMMAND "${pc_Cflags}")
  foreach(flag IN LISTS flags)
    if(NOT flag MATCHES "^-I(.+)$")
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_COMPILE_OPTIONS "${flag}")
    elseif(IS_DIRECTORY "${CMAKE_MATCH_1}") # MPI may name a folder that is not there
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${CMAKE_MATCH_1}")
    endif()
  endforeach()
endfunction()

function(_spry_import package)
  # The real path, since CMake may have come here through a link such as /lib -> /usr/lib.
  get_filename_component(folder "${CMAKE_CURRENT_LIST_DIR}/../.." REALPATH)
  if(NOT EXISTS "${folder}/pkgconfig/${package}.pc")
    return()
  endif()
  _spry_read_pc("${folder}/pkgconfig/${package}.pc" "${folder}")
  _spry_components(${package} component)
  string(REPLACE "-" "_" library "lib${package}")

  _spry_add_target(${component} "" "${folder}/${library}.so")
  _spry_add_target(${component} "" "${folder}/${library}.a")
  _spry_add_target(${component} _static "${folder}/${library}.a")
  set(Spry_${component}_FOUND TRUE PARENT_SCOPE)
endfunction()

foreach(_spry_package spry spry-mpi spry-fortran spry-mpi-fortran spry-psb)
  _spry_import(${_spry_package})
endforeach()

foreach(_spry_component IN LISTS Spry_FIND_COMPONENTS)
  if(Spry_FIND_REQUIRED_${_spry_component} AND NOT Spry_${_spry_component}_FOUND)
    set(Spry_FOUND FALSE)
    string(CONCAT Spry_NOT_FOUND_MESSAGE "This Spry has no component ${_spry_component}. "
                  "A full one has mpi, fortran, mpi_fortran and psb.")
  endif()
endforeach()
cmake_policy(POP)
