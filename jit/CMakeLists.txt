lanewise_stage(jit USES ir vplan)
target_link_libraries(lanewise_jit PRIVATE asmjit::asmjit)
# Debian's archive names `stderr` in a way that no shared library can hold; see x86/emit/stderr.cpp.
target_link_options(lanewise_jit INTERFACE LINKER:--wrap=stderr LINKER:--undefined=__wrap_stderr)
