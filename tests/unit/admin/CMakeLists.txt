target_link_libraries(admin_test PRIVATE GTest::gmock)
