include(GNUInstallDirs)
include(dependencies.cmake)

# Of our own code, only cli/ and the public headers are on the include path.
set(include_root ${PROJECT_BINARY_DIR}/stages/cli)
file(MAKE_DIRECTORY ${include_root})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/cli SYMBOLIC)

file(GLOB array_sources CONFIGURE_DEPENDS arrays/*.cpp csv/*.cpp io/*.cpp)
add_library(lanewise_array_files STATIC ${array_sources})
lanewise_configure(lanewise_array_files)
lanewise_unify(lanewise_array_files)
target_include_directories(lanewise_array_files PUBLIC ${include_root})
target_link_libraries(lanewise_array_files PUBLIC lanewise::static PRIVATE lanewise_libcsv lanewise_unarr)

file(GLOB command_sources CONFIGURE_DEPENDS *.cpp commands/*.cpp report/*.cpp)
add_executable(lanewise_command ${command_sources})
lanewise_configure(lanewise_command)
lanewise_unify(lanewise_command)
target_link_libraries(lanewise_command PRIVATE lanewise_array_files lanewise_cli11 lanewise_rapidjson)
set_target_properties(lanewise_command PROPERTIES OUTPUT_NAME lanewise RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

install(TARGETS lanewise_command)
