find_path(SLURM_INCLUDE_DIR slurm/spank.h REQUIRED)
find_library(SLURM_LIBRARY slurm REQUIRED)
find_program(SLURM_SRUN srun)
# The helper opens libslurm.so.N at run time, so that `doctor` still starts after an upgrade of Slurm.
file(REAL_PATH ${SLURM_LIBRARY} slurm_library)
string(REGEX REPLACE "(\\.so\\.[0-9]+).*" "\\1" slurm_library ${slurm_library})

# The parts find each other by relative paths, so any prefix works.
set(plugin_dir ${CMAKE_INSTALL_FULL_LIBDIR}/slurm)
set(hook_dir ${CMAKE_INSTALL_FULL_LIBEXECDIR}/fabric-check)
file(RELATIVE_PATH plugin_to_bin ${plugin_dir} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH hooks_to_bin ${hook_dir} ${CMAKE_INSTALL_FULL_BINDIR})
file(RELATIVE_PATH bin_to_plugin ${CMAKE_INSTALL_FULL_BINDIR} ${plugin_dir})
file(RELATIVE_PATH bin_to_hooks ${CMAKE_INSTALL_FULL_BINDIR} ${hook_dir})
if(FABRIC_CHECK_PORTABLE)
  get_filename_component(slurm_library ${slurm_library} NAME)
  set(SLURM_SRUN "")
endif()
file(READ ${PROJECT_SOURCE_DIR}/docs/findings.md findings_page)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/findings.md)
configure_file(findings_page.hpp.in ${PROJECT_BINARY_DIR}/generated/spank/findings_page.hpp @ONLY)
configure_file(build_info.hpp.in ${PROJECT_BINARY_DIR}/generated/spank/build_info.hpp @ONLY)

add_library(fabric_check_step STATIC pending_check.cpp placement.cpp run_directory.cpp shared_node.cpp watcher_line.cpp)
target_include_directories(fabric_check_step PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
target_include_directories(fabric_check_step SYSTEM PUBLIC ${SLURM_INCLUDE_DIR})
target_link_libraries(fabric_check_step PUBLIC fabric_check_base)

# It loads into every srun and slurmstepd, so it brings no library with it and exports only its hooks.
file(GLOB plugin_sources CONFIGURE_DEPENDS plugin/*.cpp)
add_library(fabric_check MODULE ${plugin_sources})
set_target_properties(fabric_check PROPERTIES PREFIX "")
target_link_libraries(fabric_check PRIVATE fabric_check_step ${CMAKE_DL_LIBS})
target_link_options(fabric_check PRIVATE ${FABRIC_CHECK_RUNTIME} LINKER:--gc-sections,--as-needed,-z,lazy
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/plugin/exports.map)

file(GLOB helper_sources CONFIGURE_DEPENDS slurm/*.cpp helper/*.cpp step/*.cpp hooks/*.cpp admin/*.cpp watch/*.cpp cli/*.cpp)
add_executable(fabric-check ${helper_sources})
target_link_libraries(fabric-check PRIVATE fabric_check_step fabric_check_core CLI11::CLI11)
target_link_options(fabric-check PRIVATE ${FABRIC_CHECK_RUNTIME} LINKER:--gc-sections,--as-needed)

install(TARGETS fabric-check)
install(TARGETS fabric_check LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/slurm)
foreach(hook prolog epilog health)
  configure_file(${PROJECT_SOURCE_DIR}/scripts/hook.sh.in hooks/${hook} @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/hooks/${hook} DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/fabric-check)
endforeach()
