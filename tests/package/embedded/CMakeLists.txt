# A host that builds lanewise as part of itself. FetchContent does that by add_subdirectory, so this tests both.
cmake_minimum_required(VERSION 3.24)
project(host LANGUAGES C)  # The examples enable C++ for themselves.

include(FetchContent)
FetchContent_Declare(lanewise SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../.. BINARY_DIR ${LIBRARY_BUILD})
FetchContent_MakeAvailable(lanewise)

add_subdirectory(${lanewise_SOURCE_DIR}/examples/embedding examples)
add_subdirectory(../c_host c_host)
