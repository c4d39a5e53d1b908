set(stages dsl ir frontend analysis opt vplan jit)
lanewise_stage(runtime USES ${stages})
target_include_directories(lanewise_runtime PUBLIC include)
# A prepared call must not wait for the loader to bind a symbol. And a call fills its frame sooner word by word.
target_compile_options(lanewise_runtime PRIVATE -fno-plt -fno-tree-slp-vectorize)
target_link_libraries(lanewise_runtime PRIVATE Threads::Threads)
set_source_files_properties(api/basics.cpp PROPERTIES COMPILE_DEFINITIONS LANEWISE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(process/background_thread.cpp PROPERTIES
                            COMPILE_DEFINITIONS LANEWISE_THREAD_FREE=$<BOOL:${LANEWISE_THREAD_FREE}>)

# The product: the objects of every stage, as lanewise::lanewise (liblanewise.so) and lanewise::static (liblanewise.a).
list(TRANSFORM stages REPLACE ".+" "$<TARGET_OBJECTS:lanewise_\\0>" OUTPUT_VARIABLE objects)
foreach(kind SHARED STATIC)
  string(TOLOWER lanewise_${kind} library)
  add_library(${library} ${kind} ${objects} $<TARGET_OBJECTS:lanewise_runtime>)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads)
  if(lanewise_has_system_asmjit)
    target_link_libraries(${library} PRIVATE asmjit::asmjit)
  else()
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:lanewise_asmjit>)  # It is not installed, so it goes inside.
  endif()
  set_target_properties(${library} PROPERTIES OUTPUT_NAME lanewise LINKER_LANGUAGE CXX
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
add_library(lanewise::lanewise ALIAS lanewise_shared)
add_library(lanewise::static ALIAS lanewise_static)

# In a project of C alone, CMake links with the C compiler.
list(TRANSFORM lanewise_cxx_runtime REPLACE ".+" "$<$<NOT:$<LINK_LANGUAGE:CXX>>:\\0>" OUTPUT_VARIABLE cxx_runtime)
target_link_libraries(lanewise_static INTERFACE ${cxx_runtime})

get_target_property(asmjit_link_options lanewise_jit INTERFACE_LINK_OPTIONS)
# These redirect the host's own `stderr` too, so a program, which does not need them, is spared.
set(is_shared $<NOT:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>>)
if(lanewise_has_system_asmjit)
  target_link_options(lanewise_static INTERFACE "$<${is_shared}:${asmjit_link_options}>")
endif()
# The library's threads outlive a `dlclose`, so their code must too, also in a plug-in that holds the archive.
target_link_options(lanewise_static INTERFACE "$<${is_shared}:LINKER:-z,nodelete>")
# Only lw_* is exported, so a host may have an asmjit of its own.
target_link_options(lanewise_shared PRIVATE ${asmjit_link_options} LINKER:--gc-sections LINKER:-z,nodelete
                    LINKER:-Bsymbolic-functions LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lanewise_shared PROPERTIES EXPORT_NAME lanewise VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(lanewise_static PROPERTIES EXPORT_NAME static)
