find_library(LIBFABRIC_LIBRARY fabric REQUIRED)
set(fixtures ${CMAKE_CURRENT_BINARY_DIR}/fixtures)

# libfabric providers that differ only in what binding a counter does.
foreach(kind healthy nobind nomemory crashing hanging)
  add_library(${kind}-fi MODULE fixtures/test_provider.cpp)
  target_compile_definitions(${kind}-fi PRIVATE PROVIDER_NAME="${kind}")
  target_include_directories(${kind}-fi SYSTEM PRIVATE ${LIBFABRIC_INCLUDE_DIR})
  target_link_libraries(${kind}-fi PRIVATE ${LIBFABRIC_LIBRARY})
  set_target_properties(${kind}-fi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${fixtures}/providers)
  add_dependencies(providers_test ${kind}-fi)
endforeach()

# An empty object that has only a file name and links, for job_libfabric to read.
function(add_linked_fixture target path)
  cmake_parse_arguments(FIXTURE "" "RUNPATH" "LINKS" ${ARGN})
  get_filename_component(folder ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  add_library(${target} SHARED fixtures/empty.c)
  target_link_libraries(${target} PRIVATE ${FIXTURE_LINKS})
  target_link_options(${target} PRIVATE -Wl,--no-as-needed)
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${name} BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH "${FIXTURE_RUNPATH}" LIBRARY_OUTPUT_DIRECTORY ${fixtures}/${folder})
  add_dependencies(providers_test ${target})
endfunction()

add_linked_fixture(fixture_fabric stack/lib/libfabric.so.1)
add_linked_fixture(fixture_ucp stack/lib/libucp.so.0)
add_linked_fixture(fixture_ofi_mpi stack/lib/libmpi.so.12 LINKS fixture_fabric RUNPATH "$ORIGIN")
add_linked_fixture(fixture_dual_mpi stack/lib/libmpi.so.0 LINKS fixture_fabric fixture_ucp RUNPATH "$ORIGIN")
add_linked_fixture(fixture_ofi_program stack/bin/ofi-program LINKS fixture_ofi_mpi RUNPATH "$ORIGIN/../lib")
add_linked_fixture(fixture_dual_program stack/bin/dual-program LINKS fixture_dual_mpi RUNPATH "$ORIGIN/../lib")
add_linked_fixture(fixture_direct_program stack/bin/direct-program LINKS fixture_fabric RUNPATH "$ORIGIN/../lib")

target_compile_definitions(providers_test PRIVATE FIXTURES="${fixtures}")
