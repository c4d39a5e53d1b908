set(INSTALL_GTEST OFF)
FetchContent_Declare(GTest GIT_REPOSITORY https://github.com/google/googletest.git GIT_TAG release-1.12.1
                     GIT_SHALLOW ON FIND_PACKAGE_ARGS CONFIG)
FetchContent_MakeAvailable(GTest)

# Makes the current folder's sources the program test_<name>, and one CTest test.
function(lanewise_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${name} ${sources})
  lanewise_configure(test_${name})
  lanewise_unify(test_${name})
  target_compile_options(test_${name} PRIVATE -O0)  # Tests build far longer than they run.
  target_compile_definitions(test_${name} PRIVATE LANEWISE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(test_${name} PRIVATE GTest::gmock GTest::gtest_main ${ARGN})
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
