if(NOT LANEWISE_CLI)
  return()
endif()

# NumPy writes the files that these tests read, and reads those that they write.
function(lanewise_has_test_modules result python)
  execute_process(COMMAND ${python} -c "import numpy, pytest" RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(LANEWISE_TEST_PYTHON python3 VALIDATOR lanewise_has_test_modules)
if(NOT LANEWISE_TEST_PYTHON)
  message(WARNING "No python3 has NumPy and pytest, so the test `cli` will fail. scripts/test installs them.")
endif()

add_test(NAME cli COMMAND ${LANEWISE_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(cli PROPERTIES TIMEOUT 600 ENVIRONMENT LANEWISE=$<TARGET_FILE:lanewise_command>)

# `auto` on emulated CPUs: one without AVX-512, and one without AVX.
find_program(QEMU qemu-x86_64)
function(lanewise_test_on_cpu cpu target)
  set(command ${QEMU} -cpu ${cpu} $<TARGET_FILE:lanewise_command>)
  add_test(NAME target_on_${cpu} COMMAND ${command} --version)
  set_tests_properties(target_on_${cpu} PROPERTIES PASS_REGULAR_EXPRESSION "target ${target}" LABELS unsanitized)
  add_test(NAME eval_on_${cpu} COMMAND ${command} eval "sum(sqrt(x) + exp(0 * x))" x=[1,4,9,16,25,36,49,64,81])
  set_tests_properties(eval_on_${cpu} PROPERTIES PASS_REGULAR_EXPRESSION "(^|\n)54\\.0\n" LABELS unsanitized)
endfunction()
if(QEMU)
  lanewise_test_on_cpu(Haswell avx2)
  lanewise_test_on_cpu(Dhyana avx2)  # Neither Intel nor AMD.
  lanewise_test_on_cpu(Nehalem interp)
endif()
