add_executable(forward_data forward_data.cpp)
target_link_libraries(forward_data PRIVATE fabric_check_step ${SLURM_LIBRARY})
