# What `cmake --install` and `cpack` deliver. Every file finds the others by relative paths, so a prefix can move.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/lanewise)

install(DIRECTORY runtime/include/ TYPE INCLUDE)
foreach(kind shared static)
  install(TARGETS lanewise_${kind} EXPORT lanewise-${kind})
  install(EXPORT lanewise-${kind} NAMESPACE lanewise:: DESTINATION ${package_dir})
endforeach()

set(static_packages Threads)
list(TRANSFORM lanewise_cxx_runtime PREPEND -l REGEX "^[^/-]" OUTPUT_VARIABLE static_libraries)
list(APPEND static_libraries -pthread -Wl,-z,nodelete)
if(lanewise_has_system_asmjit)
  list(APPEND static_packages asmjit)
  get_target_property(asmjit_library asmjit::asmjit LOCATION)
  cmake_path(GET asmjit_library PARENT_PATH asmjit_folder)
  # pkg-config cannot tell a program from a plug-in, so both get what only a plug-in needs.
  get_target_property(asmjit_options lanewise_jit INTERFACE_LINK_OPTIONS)
  list(TRANSFORM asmjit_options REPLACE "^LINKER:" "-Wl,")
  list(PREPEND static_libraries -L${asmjit_folder} -lasmjit ${asmjit_options})
endif()

configure_file(cmake/lanewise-config.cmake.in lanewise-config.cmake @ONLY)
write_basic_package_version_file(lanewise-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lanewise-config.cmake ${PROJECT_BINARY_DIR}/lanewise-config-version.cmake
        DESTINATION ${package_dir})

list(JOIN static_libraries " " static_flags)
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/lanewise.pc.in lanewise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lanewise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY docs notices TYPE DOC)
install(FILES README.md LICENSE TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The lanewise developers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libasmjit-dev")  # For linking statically.
  include(CPack)
endif()
