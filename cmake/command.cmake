# The opscope command, and the code at the desk behind it.

# The page's style and script, as string literals.
foreach(file page.css page.js)
  set(source ${PROJECT_SOURCE_DIR}/analysis/render/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} content)
  file(CONFIGURE OUTPUT ${generated}/${file}.inc CONTENT "R\"page(@content@)page\"" @ONLY)
endforeach()

opscope_sources(sources analysis/* cli)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.cc$")
add_library(opscope_desk STATIC ${sources})
target_link_libraries(opscope_desk PUBLIC $<TARGET_NAME_IF_EXISTS:opscope_curl>
  opscope_static opscope_internal
  opscope_json opscope_protozero fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})
opscope_unite(opscope_desk)

if(NOT TARGET opscope_curl)
  message(STATUS "opscope: without libcurl 7.84, the command cannot upload")
  set_source_files_properties(${PROJECT_SOURCE_DIR}/cli/upload_command.cc
    PROPERTIES COMPILE_DEFINITIONS OPSCOPE_WITHOUT_CURL)
endif()

# Relative to the command, so that a prefix can move.
set(installed_runtime ../lib/opscope/libtensorflowlite_c.so)
set_source_files_properties(${PROJECT_SOURCE_DIR}/cli/runtime_library.cc
  PROPERTIES COMPILE_DEFINITIONS OPSCOPE_INSTALLED_RUNTIME="${installed_runtime}")

add_library(opscope_main OBJECT ${PROJECT_SOURCE_DIR}/cli/main.cc)
target_link_libraries(opscope_main PUBLIC opscope_desk opscope_cli11)

# The same command, for the Python package to run on its own Interpreter.
add_library(opscope_command MODULE)
target_link_libraries(opscope_command PRIVATE opscope_main)
target_link_options(opscope_command PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)

add_executable(opscope_cli)
target_link_libraries(opscope_cli PRIVATE opscope_main)
set_target_properties(opscope_cli PROPERTIES OUTPUT_NAME opscope)
install(TARGETS opscope_cli)

# Like a vendor's, it does not link opscope.
opscope_sources(sources delegates/example)
add_library(opscope_example_delegate MODULE ${sources})
target_include_directories(opscope_example_delegate PRIVATE ${opscope_include})
target_link_libraries(opscope_example_delegate PRIVATE Threads::Threads)
target_link_options(opscope_example_delegate PRIVATE LINKER:--no-undefined)

set(runtime ${OPSCOPE_RUNTIME})
set(fetched_runtime ${OPSCOPE_DEPS}/runtimes/2.21/libjnitensorflowlite.so)
if(NOT runtime AND NOT SKBUILD AND EXISTS ${fetched_runtime})
  set(runtime ${fetched_runtime})
endif()
if(runtime)
  set(copy ${PROJECT_BINARY_DIR}/bin/${installed_runtime})
  configure_file(${runtime} ${copy} COPYONLY)
  cmake_path(GET installed_runtime PARENT_PATH folder)
  cmake_path(SET folder NORMALIZE ${CMAKE_INSTALL_BINDIR}/${folder})
  cmake_path(NORMAL_PATH copy)
  install(FILES ${copy} DESTINATION ${folder})
endif()
