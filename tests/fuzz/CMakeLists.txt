if(NOT LANEWISE_FUZZERS)
  return()
endif()

# Makes <name>_fuzzer.cpp the program fuzz_<name>, and a short seeded run of it a test. scripts/fuzz runs it for longer.
function(lanewise_fuzzer name library seeds)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  lanewise_configure(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${library})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus_${name})
  file(MAKE_DIRECTORY ${corpus})
  file(GLOB seed_files ${seeds})
  file(COPY ${seed_files} DESTINATION ${corpus})
  add_test(NAME fuzz_${name} COMMAND fuzz_${name} -seed=1 -runs=5000 -dict=${CMAKE_CURRENT_SOURCE_DIR}/${name}.dict ${corpus})
endfunction()

lanewise_fuzzer(source lanewise::static "${PROJECT_SOURCE_DIR}/examples/*.lw;seeds/*.lw")
lanewise_fuzzer(array lanewise_array_files "${PROJECT_SOURCE_DIR}/examples/data/*;seeds/*.npy;seeds/*.csv")
