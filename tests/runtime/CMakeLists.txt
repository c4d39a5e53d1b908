lanewise_test(runtime lanewise::lanewise)
# The library does not export the reader of cgroups, which is tested on made-up files.
target_sources(test_runtime PRIVATE ${PROJECT_SOURCE_DIR}/runtime/process/cgroup.cpp)
target_include_directories(test_runtime PRIVATE ${PROJECT_SOURCE_DIR})
