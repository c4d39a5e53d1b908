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

find_path(libcsv_INCLUDE_DIR csv.h)
find_library(libcsv_LIBRARY csv)
if(libcsv_INCLUDE_DIR AND libcsv_LIBRARY)
  add_library(lanewise_libcsv INTERFACE)
  target_include_directories(lanewise_libcsv SYSTEM INTERFACE ${libcsv_INCLUDE_DIR})
  target_link_libraries(lanewise_libcsv INTERFACE ${libcsv_LIBRARY})
else()
  FetchContent_Declare(libcsv GIT_REPOSITORY https://github.com/rgamble/libcsv.git
                       GIT_TAG b1d5212831842ee5869d99bc208a21837e4037d5 SOURCE_SUBDIR tests)
  FetchContent_MakeAvailable(libcsv)
  add_library(lanewise_libcsv STATIC ${libcsv_SOURCE_DIR}/libcsv.c)
  target_include_directories(lanewise_libcsv SYSTEM PUBLIC ${libcsv_SOURCE_DIR})
endif()

# For .npz files. libzip would load OpenSSL at every start of the command, and Debian 12's minizip misreads Zip64.
find_path(unarr_INCLUDE_DIR unarr.h)
find_library(unarr_LIBRARY unarr)
add_library(lanewise_unarr INTERFACE)
if(unarr_INCLUDE_DIR AND unarr_LIBRARY)
  target_include_directories(lanewise_unarr SYSTEM INTERFACE ${unarr_INCLUDE_DIR})
  target_link_libraries(lanewise_unarr INTERFACE ${unarr_LIBRARY})
else()
  FetchContent_Declare(unarr GIT_REPOSITORY https://github.com/selmf/unarr.git
                       GIT_TAG 03a18251a51dbdd85359bc357f691a3539d8b668 SOURCE_SUBDIR zip)
  FetchContent_MakeAvailable(unarr)
  set(unarr_sources common/conv.c common/crc32.c common/stream.c common/unarr.c
                    lzmasdk/CpuArch.c lzmasdk/LzmaDec.c lzmasdk/Ppmd8.c lzmasdk/Ppmd8Dec.c
                    zip/inflate.c zip/parse-zip.c zip/uncompress-zip.c zip/zip.c)
  list(TRANSFORM unarr_sources PREPEND ${unarr_SOURCE_DIR}/)
  add_library(lanewise_unarr_zip STATIC ${unarr_sources})
  target_include_directories(lanewise_unarr_zip SYSTEM PUBLIC ${unarr_SOURCE_DIR})
  target_link_libraries(lanewise_unarr INTERFACE lanewise_unarr_zip)
endif()
