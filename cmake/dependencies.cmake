# Each library comes from the system, or else from a pinned release.

include(FetchContent)

function(opscope_fetch name repository tag)
  message(STATUS "opscope: ${name} is not installed; fetching ${tag}")
  FetchContent_Declare(${name} GIT_REPOSITORY https://github.com/${repository}.git
    GIT_TAG ${tag} ${ARGN})
  FetchContent_MakeAvailable(${name})
  set(${name}_SOURCE_DIR ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Defines the target opscope_NAME for a library that is used through its headers.
function(opscope_header_library name header repository tag include_dir)
  find_path(OPSCOPE_${name}_INCLUDE ${header})
  set(directory ${OPSCOPE_${name}_INCLUDE})
  if(NOT directory)
    opscope_fetch(${name} ${repository} ${tag} SOURCE_SUBDIR headers-only)
    set(directory ${${name}_SOURCE_DIR}/${include_dir})
  endif()
  add_library(opscope_${name} INTERFACE)
  target_include_directories(opscope_${name} SYSTEM INTERFACE ${directory})
endfunction()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
if(NOT SKBUILD)  # The Python package uploads through Python.
  find_package(CURL 7.84 QUIET)
endif()

opscope_header_library(xxhash xxhash.h Cyan4973/xxHash v0.8.1 .)
opscope_header_library(protozero protozero/pbf_writer.hpp mapbox/protozero v1.7.1
  include)

# The generated code needs the headers of the compiler's own version.
find_program(OPSCOPE_FLATC flatc)
find_path(OPSCOPE_FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h)
if(OPSCOPE_FLATC AND OPSCOPE_FLATBUFFERS_INCLUDE)
  set(opscope_flatc ${OPSCOPE_FLATC})
  set(flatbuffers_include ${OPSCOPE_FLATBUFFERS_INCLUDE})
elseif(CMAKE_CROSSCOMPILING)
  # The compiler must run here, so it is built without this project's toolchain.
  include(ExternalProject)
  opscope_fetch(flatbuffers google/flatbuffers v2.0.8 SOURCE_SUBDIR headers-only)
  set(opscope_flatc ${PROJECT_BINARY_DIR}/host/flatc)
  ExternalProject_Add(opscope_host_flatc SOURCE_DIR ${flatbuffers_SOURCE_DIR}
    BINARY_DIR ${PROJECT_BINARY_DIR}/host BUILD_BYPRODUCTS ${opscope_flatc}
    CMAKE_ARGS -DFLATBUFFERS_BUILD_TESTS=OFF -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM}
    INSTALL_COMMAND "")
  set(flatbuffers_include ${flatbuffers_SOURCE_DIR}/include)
else()
  set(FLATBUFFERS_BUILD_TESTS OFF CACHE BOOL "")
  set(FLATBUFFERS_INSTALL OFF CACHE BOOL "")
  opscope_fetch(flatbuffers google/flatbuffers v2.0.8)
  set(opscope_flatc flatc)
  set(flatbuffers_include ${flatbuffers_SOURCE_DIR}/include)
endif()
add_library(opscope_flatbuffers INTERFACE)
target_include_directories(opscope_flatbuffers SYSTEM INTERFACE
  ${flatbuffers_include})

find_library(OPSCOPE_CPUINFO_LIBRARY cpuinfo)
find_path(OPSCOPE_CPUINFO_INCLUDE cpuinfo.h)
if(OPSCOPE_CPUINFO_LIBRARY AND OPSCOPE_CPUINFO_INCLUDE)
  set(opscope_cpuinfo ${OPSCOPE_CPUINFO_LIBRARY})
  set(opscope_cpuinfo_include ${OPSCOPE_CPUINFO_INCLUDE})
else()
  foreach(part TOOLS UNIT_TESTS MOCK_TESTS BENCHMARKS)
    set(CPUINFO_BUILD_${part} OFF CACHE BOOL "")
  endforeach()
  set(CPUINFO_LIBRARY_TYPE static CACHE STRING "")
  set(CPUINFO_LOG_LEVEL none CACHE STRING "")
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  opscope_fetch(cpuinfo pytorch/cpuinfo d6108819d1d41c749b076e250be454c4559cb771)
  set(opscope_cpuinfo cpuinfo)
  set(opscope_cpuinfo_include ${cpuinfo_SOURCE_DIR}/include)
endif()

if(OPSCOPE_BUILD_CLI)
  opscope_header_library(cli11 CLI/CLI.hpp CLIUtils/CLI11 v2.1.2 include)
  opscope_header_library(json nlohmann/json.hpp nlohmann/json v3.11.2 include)
  find_package(fmt 9 QUIET)
  if(NOT fmt_FOUND)
    opscope_fetch(fmt fmtlib/fmt 9.1.0)
  endif()
endif()
