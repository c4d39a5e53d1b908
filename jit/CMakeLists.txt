if(TARGET lanewise_vplan)
  lanewise_stage(jit USES ir vplan)
else()
  lanewise_stage(jit USES ir)
  target_include_directories(lanewise_jit PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
endif()
target_link_libraries(lanewise_jit PRIVATE asmjit::asmjit)
# Debian's archive names `stderr` in a way that no shared library can hold; see emit/stderr.cpp.
target_link_options(lanewise_jit INTERFACE LINKER:--wrap=stderr LINKER:--undefined=__wrap_stderr)
