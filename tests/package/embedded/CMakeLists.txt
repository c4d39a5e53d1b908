# A host that builds lanewise as part of itself. FetchContent does that by add_subdirectory, so this tests both.
cmake_minimum_required(VERSION 3.24)
project(host LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(lanewise SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
FetchContent_MakeAvailable(lanewise)

add_subdirectory(${lanewise_SOURCE_DIR}/examples/embedding examples)
