find_package(asmjit CONFIG QUIET)
if(NOT asmjit_FOUND)
  include(FetchContent)
  set(ASMJIT_STATIC ON)
  set(ASMJIT_NO_INSTALL ON)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  FetchContent_Declare(asmjit GIT_REPOSITORY https://github.com/asmjit/asmjit.git GIT_TAG 5b5b0b3)
  FetchContent_MakeAvailable(asmjit)
endif()

lanewise_stage(jit USES ir vplan)
target_link_libraries(lanewise_jit PRIVATE asmjit::asmjit)
# Debian's archive names `stderr` in a way that no shared library can hold; see emit/stderr.cpp.
target_link_options(lanewise_jit INTERFACE LINKER:--wrap=stderr)
