# Each library comes from the system where it is installed, and otherwise from a pinned download.
include(FetchContent)

# Makes lanewise_<name> a target for the header-only library that holds `header`.
function(lanewise_header_library name header repository tag)
  find_path(${name}_INCLUDE_DIR ${header})
  set(include_dir ${${name}_INCLUDE_DIR})
  if(NOT include_dir)
    # The folder has no CMakeLists.txt, so the library's own build is left out.
    FetchContent_Declare(${name} GIT_REPOSITORY ${repository} GIT_TAG ${tag} SOURCE_SUBDIR include)
    FetchContent_MakeAvailable(${name})
    set(include_dir ${${name}_SOURCE_DIR}/include)
  endif()
  add_library(lanewise_${name} INTERFACE)
  target_include_directories(lanewise_${name} SYSTEM INTERFACE ${include_dir})
endfunction()

lanewise_header_library(cli11 CLI/App.hpp https://github.com/CLIUtils/CLI11.git v2.1.2)
lanewise_header_library(rapidjson rapidjson/writer.h https://github.com/Tencent/rapidjson.git
                        24b5e7a8b27f42fa16b96fc70aade9106cf7102f)

# libcsv and unarr are under the LGPL, so they are only linked as shared libraries, which a user can replace.
# A downloaded one is installed in a folder of our own, where it hides no copy of the system's from other programs.
set(private_libdir ${CMAKE_INSTALL_LIBDIR}/lanewise)
file(RELATIVE_PATH private_libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lanewise)

# Makes lanewise_<name> a target for the library that has HEADER and is called lib<FILE>.so.<SOVERSION>.
function(lanewise_shared_library name)
  cmake_parse_arguments(ARG "" "HEADER;FILE;SOVERSION;REPOSITORY;TAG" "SOURCES" ${ARGN})
  find_path(${name}_INCLUDE_DIR ${ARG_HEADER})
  find_library(${name}_LIBRARY lib${ARG_FILE}.so)
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(lanewise_${name} INTERFACE)
    target_include_directories(lanewise_${name} SYSTEM INTERFACE ${${name}_INCLUDE_DIR})
    target_link_libraries(lanewise_${name} INTERFACE ${${name}_LIBRARY})
    return()
  endif()
  # There is no such folder, so the library's own build is left out.
  FetchContent_Declare(${name} GIT_REPOSITORY ${ARG_REPOSITORY} GIT_TAG ${ARG_TAG} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  list(TRANSFORM ARG_SOURCES PREPEND ${${name}_SOURCE_DIR}/)
  add_library(lanewise_${name} SHARED ${ARG_SOURCES})
  target_include_directories(lanewise_${name} SYSTEM PUBLIC ${${name}_SOURCE_DIR})
  set_target_properties(lanewise_${name} PROPERTIES OUTPUT_NAME ${ARG_FILE} SOVERSION ${ARG_SOVERSION}
                                                    C_VISIBILITY_PRESET default)
  install(TARGETS lanewise_${name} LIBRARY DESTINATION ${private_libdir} NAMELINK_SKIP)
  set(CMAKE_INSTALL_RPATH ${CMAKE_INSTALL_RPATH} $ORIGIN/${private_libdir_from_bindir} PARENT_SCOPE)
endfunction()

lanewise_shared_library(libcsv HEADER csv.h FILE csv SOVERSION 3 SOURCES libcsv.c
                        REPOSITORY https://github.com/rgamble/libcsv.git TAG b1d5212831842ee5869d99bc208a21837e4037d5)

# For .npz files. libzip would load OpenSSL at every start of the command, and Debian 12's minizip misreads Zip64.
lanewise_shared_library(unarr HEADER unarr.h FILE unarr SOVERSION 1
                        REPOSITORY https://github.com/selmf/unarr.git TAG 03a18251a51dbdd85359bc357f691a3539d8b668
                        SOURCES common/conv.c common/crc32.c common/stream.c common/unarr.c
                                lzmasdk/CpuArch.c lzmasdk/LzmaDec.c lzmasdk/Ppmd8.c lzmasdk/Ppmd8Dec.c
                                zip/inflate.c zip/parse-zip.c zip/uncompress-zip.c zip/zip.c)
