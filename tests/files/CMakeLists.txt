add_executable(test_files main.cpp file_test.cpp)
lanewise_configure(test_files)
lanewise_unify(test_files)
target_link_libraries(test_files PRIVATE differential)
add_test(NAME files COMMAND test_files ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(files PROPERTIES COST 1000)  # The longest, so it starts first.
