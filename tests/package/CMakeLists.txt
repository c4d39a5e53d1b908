# Puts the examples under our warnings and linter. check.sh runs them, against an installed copy.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/embedding examples)
foreach(example option_pricing query_filter image_pipeline audio_callback arrow_filter)
  lanewise_configure(${example})
endforeach()
# A sanitized library needs the sanitizers' C++ runtime, which a C link leaves out.
set_target_properties(option_pricing audio_callback PROPERTIES LINKER_LANGUAGE CXX)

# check.sh builds these itself. The linter needs their compile commands.
add_library(package_hosts OBJECT EXCLUDE_FROM_ALL c_host/load.c thread_free.c)
target_link_libraries(package_hosts PRIVATE lanewise::lanewise)
