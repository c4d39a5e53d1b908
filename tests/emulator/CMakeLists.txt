# Runs vector SSA lane by lane: as the reference for the back end, and in place of code that this CPU cannot run.
add_library(emulator STATIC emulator.cpp interpreter.cpp native_call.cpp)
lanewise_configure(emulator)
lanewise_unify(emulator)
target_include_directories(emulator PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(emulator PUBLIC lanewise_jit)
