find_library(LANEWISE_MPFR mpfr)
find_path(LANEWISE_MPFR_INCLUDE mpfr.h)
if(NOT LANEWISE_MPFR OR NOT LANEWISE_MPFR_INCLUDE)
  message(WARNING "The math tests are skipped: they need MPFR (libmpfr-dev).")
  return()
endif()

add_library(math_reference INTERFACE)
target_include_directories(math_reference SYSTEM INTERFACE ${LANEWISE_MPFR_INCLUDE})
target_include_directories(math_reference INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(math_reference INTERFACE lanewise::lanewise ${LANEWISE_MPFR})

lanewise_test(math math_reference)

add_executable(math_accuracy accuracy/main.cpp)
lanewise_configure(math_accuracy)
target_link_libraries(math_accuracy PRIVATE math_reference)
