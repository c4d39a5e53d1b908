# A project of its own, to copy: cmake -S . -B build -DCMAKE_PREFIX_PATH=<where lanewise is installed>
cmake_minimum_required(VERSION 3.24)
project(lanewise_examples LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)

set(LANEWISE_LIBRARY lanewise CACHE STRING "lanewise (the shared library) or static")
if(NOT TARGET lanewise::${LANEWISE_LIBRARY})
  find_package(lanewise REQUIRED COMPONENTS ${LANEWISE_LIBRARY})
endif()

foreach(source option_pricing.c query_filter.cpp image_pipeline.cpp audio_callback.c arrow_filter.cpp)
  cmake_path(GET source STEM example)
  add_executable(${example} ${source})
  target_link_libraries(${example} PRIVATE lanewise::${LANEWISE_LIBRARY})
endforeach()
