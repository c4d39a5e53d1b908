lanewise_test(jit emulator)

# An emulated CPU without AVX-512 refuses any such instruction that strays into AVX2 code.
find_program(QEMU qemu-x86_64)
if(QEMU)
  add_test(NAME jit_on_haswell COMMAND ${QEMU} -cpu Haswell $<TARGET_FILE:test_jit> --gtest_filter=*/avx2-*GuardPage*)
  set_tests_properties(jit_on_haswell PROPERTIES LABELS unsanitized)
endif()
