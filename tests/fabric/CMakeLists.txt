# probes.bats runs this in the VM lab and on twins.
add_executable(fabric_probe_test probe_test.cpp)
target_link_libraries(fabric_probe_test PRIVATE fabric_check_core GTest::gtest_main)
target_compile_options(fabric_probe_test PRIVATE -O0)

# pci.bats runs this in a guest of its own.
add_executable(read_pci read_pci.cpp)
target_link_libraries(read_pci PRIVATE fabric_check_core)
target_compile_options(read_pci PRIVATE -O0)
