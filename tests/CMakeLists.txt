find_package(GTest REQUIRED)

# One program per folder of unit/, none of which needs root. A folder's CMakeLists.txt may add fixtures to it.
file(GLOB suites CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS unit/${suite}/*.cpp)
  add_executable(${suite}_test ${sources})
  target_link_libraries(${suite}_test PRIVATE simulator GTest::gtest_main)
  target_compile_definitions(${suite}_test PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising assertions would take far longer than running them.
  target_compile_options(${suite}_test PRIVATE -O0)
  # The linker keeps the first copy of a template. Those of the libraries are optimised, and far quicker.
  target_link_options(${suite}_test PRIVATE
                      LINKER:--whole-archive,$<TARGET_FILE:fabric_check_core>,$<TARGET_FILE:simulator>,--no-whole-archive)
  add_test(NAME unit/${suite} COMMAND ${suite}_test)
  set_tests_properties(unit/${suite} PROPERTIES LABELS unit)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/unit/${suite}/CMakeLists.txt)
    add_subdirectory(unit/${suite})
  endif()
endforeach()

# Tests that are not unit tests bring their own build rules.
file(GLOB others CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other IN LISTS others)
  get_filename_component(folder ${other} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
