cmake_minimum_required(VERSION 3.20)
project(fabric-check VERSION 0.2.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(BUILD_TESTING "Build the tests" OFF)
option(CMAKE_UNITY_BUILD "Compile each source folder as one file, which is much quicker" ON)
option(FABRIC_CHECK_WERROR "Treat warnings as errors" OFF)
option(FABRIC_CHECK_PORTABLE "Find Slurm where the helper runs, and not where it was built" OFF)
# Loading the shared C++ library would take longer than the rest of a start-up. Empty this where there is no static one.
set(FABRIC_CHECK_RUNTIME -static-libstdc++ -static-libgcc CACHE STRING "How to link the C++ run-time library")

include(GNUInstallDirs)
include(scripts/unity.cmake)
# Designated initializers that leave members at their defaults are the house style.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    $<$<BOOL:${FABRIC_CHECK_WERROR}>:-Werror>)

# At -O3, GCC 12 takes "text" + std::string for an overlapping copy (its bug 105329).
add_compile_options($<$<AND:$<CXX_COMPILER_ID:GNU>,$<CONFIG:Release>>:-Wno-restrict>)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tl-expected REQUIRED)
find_package(CLI11 REQUIRED)
find_path(TOML_INCLUDE_DIR toml++/toml.h REQUIRED)
pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libibverbs)
# Headers only: libfabric takes 300 ms to load, so it is opened at run time and only when needed.
find_path(LIBFABRIC_INCLUDE_DIR rdma/fabric.h REQUIRED)
# So are libibmad, librdmacm and libnl.
find_path(NL_INCLUDE_DIR netlink/netlink.h PATH_SUFFIXES libnl3 REQUIRED)
find_path(RDMACM_INCLUDE_DIR rdma/rdma_cma.h REQUIRED)
find_path(IBMAD_INCLUDE_DIR infiniband/mad.h REQUIRED)

add_subdirectory(core)
add_subdirectory(spank)
add_subdirectory(packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
