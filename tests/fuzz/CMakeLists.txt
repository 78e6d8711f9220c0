# scripts/fuzz builds these with clang. This target tells the linter how they are compiled.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz_targets PRIVATE simulator)
