find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
lanewise_configure(_core)
lanewise_unify(_core)
# Each includes NumPy with macros of its own.
set_source_files_properties(src/ufunc.cpp src/values.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(_core PRIVATE lanewise::static)
# First, since Debian links the headers of its own, older NumPy in among those of Python.
target_include_directories(_core SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
# The library's own symbols stay inside, so another copy of it in the process cannot be confused with this one.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS _core LIBRARY DESTINATION lanewise COMPONENT python)
