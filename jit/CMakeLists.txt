lanewise_stage(jit USES ir vplan)
target_link_libraries(lanewise_jit PRIVATE ${lanewise_asmjit_target})
# Debian's archive names `stderr` in a way that no shared library can hold; see x86/emit/stderr.cpp.
target_link_options(lanewise_jit INTERFACE LINKER:--wrap=stderr LINKER:--undefined=__wrap_stderr)
# The first keeps asmjit and its private classes to itself. A program must be able to link without the second.
set_source_files_properties(x86/emit/assembler.cpp x86/emit/stderr.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
