# The extension modules. With links to the Python files beside them, <build>/python is importable.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${CMAKE_CURRENT_BINARY_DIR}/braze)
file(GLOB array_sources CONFIGURE_DEPENDS src/arrays/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS src/module.cpp src/numpy.cpp src/values.cpp)
nanobind_add_module(_arrays NOMINSIZE NB_SUPPRESS_WARNINGS ${array_sources} src/numpy.cpp)
target_compile_definitions(_core PRIVATE BRAZE_VERSION="${PROJECT_VERSION}")
foreach(module _core _arrays)
  target_link_libraries(${module} PRIVATE braze Python::NumPy)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
endforeach()

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS braze/*.py braze/*.pyi)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_BINARY_DIR}/braze ${package}/braze SYMBOLIC)

if(SKBUILD)
  set_target_properties(braze_command _core _arrays PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS braze braze_command _core _arrays DESTINATION braze)
endif()
