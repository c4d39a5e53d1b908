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
