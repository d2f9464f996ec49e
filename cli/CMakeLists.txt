find_package(CLI11 REQUIRED)

add_executable(braze_command main.cpp commands.cpp inputs.cpp profile.cpp)
target_compile_definitions(braze_command PRIVATE BRAZE_VERSION="${PROJECT_VERSION}")
target_link_libraries(braze_command PRIVATE braze CLI11::CLI11 fmt::fmt)
set_target_properties(braze_command PROPERTIES
  OUTPUT_NAME braze
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Parsing the command line takes no time, but optimising the parser takes a while.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
