target_link_libraries(hooks_test PRIVATE GTest::gmock)
