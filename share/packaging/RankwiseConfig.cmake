# find_package(Rankwise) gives these targets:
#   Rankwise::rankwise   zones, assertions and crash reports
#   Rankwise::mpi        the same with the MPI wrappers; list it before MPI
#   Rankwise::disabled   the header with everything compiled away, and no library
#   Rankwise::plotfile   reading and writing plotfiles
get_filename_component(_rankwise_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

function(_rankwise_add_library target file)
  if(NOT TARGET Rankwise::${target} AND EXISTS "${_rankwise_root}/lib/${file}")
    add_library(Rankwise::${target} SHARED IMPORTED)
    set_target_properties(Rankwise::${target} PROPERTIES
      IMPORTED_LOCATION "${_rankwise_root}/lib/${file}"
      INTERFACE_INCLUDE_DIRECTORIES "${_rankwise_root}/include")
  endif()
endfunction()

_rankwise_add_library(rankwise librankwise.so)
_rankwise_add_library(mpi librankwise-mpi.so)
_rankwise_add_library(plotfile librankwise-plotfile.so)

if(NOT TARGET Rankwise::disabled)
  add_library(Rankwise::disabled INTERFACE IMPORTED)
  set_target_properties(Rankwise::disabled PROPERTIES
    INTERFACE_COMPILE_DEFINITIONS RANKWISE_DISABLE
    INTERFACE_INCLUDE_DIRECTORIES "${_rankwise_root}/include")
endif()
