# The extension module. With links to the Python files beside it, <build>/python is importable.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/braze)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS src/module.cpp src/values.cpp)
target_compile_definitions(_core PRIVATE BRAZE_VERSION="${PROJECT_VERSION}")
target_link_libraries(_core PRIVATE braze Python::NumPy)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS braze/*.py braze/*.pyi)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/braze ${package}/braze SYMBOLIC)

if(SKBUILD)
  set_target_properties(braze_command _core PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS braze braze_command _core DESTINATION braze)
endif()
