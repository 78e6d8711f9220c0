add_executable(message_cost message_cost.cpp)
target_link_libraries(message_cost PRIVATE fabric_check_step ${SLURM_LIBRARY})
