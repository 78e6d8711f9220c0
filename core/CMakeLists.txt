file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(fabric_check_core STATIC ${sources})
target_include_directories(fabric_check_core PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(fabric_check_core SYSTEM PUBLIC ${TOML_INCLUDE_DIR} ${LIBFABRIC_INCLUDE_DIR})
target_link_libraries(fabric_check_core PUBLIC fmt::fmt tl::expected nlohmann_json::nlohmann_json PkgConfig::VERBS
                                               PkgConfig::HWLOC Threads::Threads ${CMAKE_DL_LIBS})
