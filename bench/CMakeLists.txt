add_library(bench_workloads STATIC workload.cpp arguments.cpp elements.cpp)
lanewise_configure(bench_workloads)
target_compile_definitions(bench_workloads PUBLIC LANEWISE_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")
target_link_libraries(bench_workloads PUBLIC lanewise::lanewise)

add_executable(bench_plans plans.cpp)
lanewise_configure(bench_plans)
target_link_libraries(bench_plans PRIVATE bench_workloads)

# Its loops come from the generator of the differential tests.
if(TARGET differential_fuzz)
  add_executable(bench_speed_fuzzer speed_fuzzer/main.cpp speed_fuzzer/race.cpp)
  lanewise_configure(bench_speed_fuzzer)
  target_include_directories(bench_speed_fuzzer PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(bench_speed_fuzzer PRIVATE bench_workloads differential_fuzz)
endif()

add_executable(bench_embedding embedding.cpp)
lanewise_configure(bench_embedding)
target_link_libraries(bench_embedding PRIVATE lanewise::lanewise Threads::Threads)

add_executable(bench_timings timings/main.cpp timings/probes.cpp timings/stopwatch.cpp)
lanewise_configure(bench_timings)
target_link_libraries(bench_timings PRIVATE lanewise_jit)

find_package(benchmark CONFIG QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "Google Benchmark is not installed, so bench_kernels is left out")
  return()
endif()
add_executable(bench_kernels main.cpp races.cpp compile_times.cpp)
lanewise_configure(bench_kernels)
target_link_libraries(bench_kernels PRIVATE bench_workloads benchmark::benchmark ${CMAKE_DL_LIBS})
