file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(simulator STATIC ${sources})
target_link_libraries(simulator PUBLIC fabric_check_core)

add_executable(simulate main.cpp)
target_link_libraries(simulate PRIVATE simulator CLI11::CLI11)
