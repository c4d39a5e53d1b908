# A host written in C alone, which links the archive into a program and into a plug-in.
cmake_minimum_required(VERSION 3.24)
project(c_host LANGUAGES C)

if(NOT TARGET lanewise::static)
  find_package(lanewise REQUIRED COMPONENTS static ${MORE_COMPONENTS})
endif()

set(example ${CMAKE_CURRENT_SOURCE_DIR}/../../../examples/embedding/option_pricing.c)
add_executable(program ${example})
target_link_libraries(program PRIVATE lanewise::static)
add_library(plugin MODULE ${example})
target_link_libraries(plugin PRIVATE lanewise::static)

add_executable(load load.c)
target_link_libraries(load PRIVATE ${CMAKE_DL_LIBS})
