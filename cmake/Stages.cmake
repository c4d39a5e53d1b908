# Compiler settings shared by everything that we build.
function(lanewise_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Constant folding and the interpreter must round each operation as written.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off
                                           $<$<CONFIG:Release>:-O2> $<$<BOOL:${LANEWISE_WERROR}>:-Werror>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_EXTENSIONS OFF
                                             CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Compiles the sources of each folder as one unit, or as a few if they are many. Alone, a file spends most of its time
# on the headers and templates that it shares with its neighbours. So their private names must differ.
function(lanewise_unify target)
  set(files_in_unit 16)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    math(EXPR seen_in_${name} "${seen_in_${name}} + 1")
    math(EXPR unit "(${seen_in_${name}} - 1) / ${files_in_unit}")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${name}_${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Makes the current folder the target lanewise_<name>. Its include path holds only its own folder and those
# of the stages that it USES, so an include that points the wrong way does not compile.
function(lanewise_stage name)
  cmake_parse_arguments(STAGE "" "" "USES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(lanewise_${name} STATIC ${sources})
  lanewise_configure(lanewise_${name})
  lanewise_unify(lanewise_${name})

  set(include_root ${PROJECT_BINARY_DIR}/stages/${name})
  file(MAKE_DIRECTORY ${include_root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${name} SYMBOLIC)
  target_include_directories(lanewise_${name} PUBLIC $<BUILD_INTERFACE:${include_root}>)

  list(TRANSFORM STAGE_USES PREPEND lanewise_)
  target_link_libraries(lanewise_${name} PUBLIC ${STAGE_USES})
endfunction()
