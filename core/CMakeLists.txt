# The part that the plugin shares, which needs nothing but the standard library.
set(base_sources base/cpu_set.cpp base/environment.cpp base/text.cpp base/system/cgroups.cpp base/system/files.cpp
                 base/system/lock.cpp base/system/process.cpp base/system/trusted_path.cpp base/system/unix_socket.cpp
                 model/options.cpp observe/libraries/elf_links.cpp observe/libraries/libraries.cpp
                 observe/libraries/settings_files.cpp observe/libraries/settings_syntax.cpp step/step_protocol.cpp)
list(TRANSFORM base_sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
add_library(fabric_check_base STATIC ${base_sources})
target_include_directories(fabric_check_base PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fabric_check_base PUBLIC tl::expected ${CMAKE_DL_LIBS})

# The shared fmt would bring the shared C++ library back with it; see FABRIC_CHECK_RUNTIME.
set(fmt_target $<IF:$<CONFIG:Debug>,fmt::fmt,fmt::fmt-header-only>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${base_sources})
add_library(fabric_check_core STATIC ${sources})
target_include_directories(fabric_check_core SYSTEM PUBLIC ${LIBFABRIC_INCLUDE_DIR} ${IBMAD_INCLUDE_DIR} ${RDMACM_INCLUDE_DIR}
                                                    ${NL_INCLUDE_DIR} PRIVATE ${TOML_INCLUDE_DIR})
# It changes macros that its neighbours use.
set_source_files_properties(store/toml_tree.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(fabric_check_core PUBLIC fabric_check_base ${fmt_target} nlohmann_json::nlohmann_json PkgConfig::VERBS
                                               Threads::Threads ${CMAKE_DL_LIBS})
# An object of its own, so that a test can link another rule in its place and show what that would drain.
set_source_files_properties(decide/confirmation.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
