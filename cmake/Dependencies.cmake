# The library's dependencies: the system's packages, or else pinned downloads.
include(FetchContent)

find_package(Threads REQUIRED)
find_package(asmjit CONFIG QUIET)

# A function, so that the settings stay out of a project that includes this one.
function(lanewise_fetch_missing)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Let these variables override the projects' options.
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  if(NOT TARGET asmjit::asmjit)
    set(ASMJIT_STATIC ON)
    set(ASMJIT_NO_INSTALL ON)
    FetchContent_Declare(asmjit GIT_REPOSITORY https://github.com/asmjit/asmjit.git GIT_TAG 5b5b0b3)
    FetchContent_MakeAvailable(asmjit)
  endif()
endfunction()
lanewise_fetch_missing()
