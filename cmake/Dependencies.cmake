# The library's dependencies: the system's packages, or else pinned downloads.
include(FetchContent)

find_package(Threads REQUIRED)

# asmjit's package has no version file, and 1.18 renamed the whole API, so the headers are asked.
function(lanewise_check_asmjit is_usable)
  get_target_property(is_installed asmjit::asmjit IMPORTED)  # Otherwise a host project builds it, and has not yet.
  set(compiles FALSE)
  if(is_installed)
    try_compile(compiles SOURCE_FROM_CONTENT version.cpp [[
      #include <asmjit/core.h>
      static_assert(ASMJIT_LIBRARY_VERSION >= 0x010900 && ASMJIT_LIBRARY_VERSION < 0x011200, "1.9 to 1.17");
      int main() {}
    ]] LINK_LIBRARIES asmjit::asmjit CXX_STANDARD 20 NO_CACHE)
  endif()
  set(${is_usable} ${compiles} PARENT_SCOPE)
endfunction()

find_package(asmjit CONFIG QUIET)
set(lanewise_has_system_asmjit FALSE)
if(asmjit_FOUND)
  lanewise_check_asmjit(lanewise_has_system_asmjit)
endif()

if(lanewise_has_system_asmjit)
  set(lanewise_asmjit_target asmjit::asmjit)
else()
  message(STATUS "No asmjit from 1.9 to 1.17 is installed, so lanewise builds its own")
  # The download, the target and the symbols have names of our own, since a host may have another asmjit.
  # The folder has no CMakeLists.txt, so asmjit's own build is left out.
  FetchContent_Declare(lanewise_asmjit GIT_REPOSITORY https://github.com/asmjit/asmjit.git GIT_TAG 5b5b0b3
                       SOURCE_SUBDIR src)
  FetchContent_MakeAvailable(lanewise_asmjit)
  set(asmjit_root ${lanewise_asmjit_SOURCE_DIR}/src)
  file(GLOB asmjit_sources ${asmjit_root}/asmjit/core/*.cpp ${asmjit_root}/asmjit/x86/*.cpp)
  add_library(lanewise_asmjit STATIC ${asmjit_sources})
  target_include_directories(lanewise_asmjit SYSTEM PUBLIC ${asmjit_root})
  target_compile_definitions(lanewise_asmjit PUBLIC ASMJIT_STATIC ASMJIT_ABI_NAMESPACE=for_lanewise ASMJIT_NO_FOREIGN
                                                    ASMJIT_NO_BUILDER ASMJIT_NO_COMPILER ASMJIT_NO_JIT)
  set_target_properties(lanewise_asmjit PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
  set(lanewise_asmjit_target lanewise_asmjit)
endif()

# What the C++ compiler links by itself and the C compiler does not, such as stdc++ and m.
set(lanewise_cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM lanewise_cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
