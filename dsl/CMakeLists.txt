lanewise_stage(dsl)

# Embeds the prelude's source as one string literal.
file(GLOB prelude_files CONFIGURE_DEPENDS prelude/*.lw)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${prelude_files})
set(prelude_text "")
foreach(file ${prelude_files})
  file(READ ${file} text)
  string(APPEND prelude_text "${text}\n")
endforeach()
file(CONFIGURE OUTPUT prelude_text.inc CONTENT "R\"prelude(@prelude_text@)prelude\"\n" @ONLY)
target_include_directories(lanewise_dsl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
