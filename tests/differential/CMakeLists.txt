# Runs a program on a target and in the interpreter, and compares. The file tests and the fuzzer stand on it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(differential STATIC ${sources})
lanewise_configure(differential)
lanewise_unify(differential)
target_include_directories(differential PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(differential PUBLIC lanewise_runtime emulator)

file(GLOB sources CONFIGURE_DEPENDS generator/*.cpp spellings/*.cpp)
add_library(differential_fuzz STATIC ${sources} fuzz/case.cpp fuzz/edits.cpp fuzz/shrink.cpp)
lanewise_configure(differential_fuzz)
lanewise_unify(differential_fuzz)
target_compile_options(differential_fuzz PRIVATE -O1)
target_link_libraries(differential_fuzz PUBLIC differential)

add_executable(fuzz fuzz/main.cpp)
lanewise_configure(fuzz)
target_link_libraries(fuzz PRIVATE differential_fuzz)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_test(NAME fuzz COMMAND fuzz count=1500)

find_program(PYTHON3 python3)
add_test(NAME planted_texts COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/plant_bugs.py --check)

add_subdirectory(harness)
