# What `scripts/lab up --machine` puts into a node. The demo builds this folder by itself.
cmake_minimum_required(VERSION 3.20)
project(fabric-check-twin LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)

# Programs that link libibverbs need every symbol of the real one, under its real version.
find_library(REAL_VERBS_LIBRARY ibverbs REQUIRED)
add_custom_command(
  OUTPUT unwritten.c versions.map
  COMMAND ${CMAKE_OBJDUMP} -T ${REAL_VERBS_LIBRARY} | awk -f ${CMAKE_CURRENT_SOURCE_DIR}/exports.awk
  DEPENDS exports.awk ${REAL_VERBS_LIBRARY})

file(GLOB sources CONFIGURE_DEPENDS verbs/*.cpp)
add_library(twin_verbs MODULE ${sources} unwritten.c)
set_source_files_properties(unwritten.c PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_options(twin_verbs PRIVATE -static-libstdc++ -static-libgcc -pthread LINKER:-soname,libibverbs.so.1,-z,nodelete
                    LINKER:--gc-sections,-Bsymbolic,--version-script=${CMAKE_CURRENT_BINARY_DIR}/versions.map)

add_library(twin_kernel MODULE kernel.c)
add_library(twin_mad MODULE mad.cpp verbs/cable.cpp)
target_include_directories(twin_mad PRIVATE ../..)
add_library(twin_cm MODULE cm.cpp)
target_include_directories(twin_cm PRIVATE ../..)
target_link_libraries(twin_cm PRIVATE ${REAL_VERBS_LIBRARY})
target_link_options(twin_cm PRIVATE LINKER:-soname,librdmacm.so.1,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/cm.map)
set_target_properties(twin_verbs twin_kernel twin_mad twin_cm PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(twin_verbs PRIVATE ../..)

# Linked to the real library, whose place the stand-in takes on a twin.
if(TARGET GTest::gtest_main)
  add_executable(twin_strictness_test strictness_test.cpp)
  target_include_directories(twin_strictness_test PRIVATE ../..)
  target_link_libraries(twin_strictness_test PRIVATE ${REAL_VERBS_LIBRARY} GTest::gtest_main)
  target_compile_options(twin_strictness_test PRIVATE -O0)
endif()
