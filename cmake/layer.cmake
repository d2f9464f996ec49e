# braze_layer(name USES layers... LIBRARIES targets... PRIVATE_LIBRARIES targets...)
#
# Builds src/<name> as a library. Its include path holds a link to its own folder, beside the links
# of the layers that it uses, so an include of any other layer does not compile.
function(braze_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES;PRIVATE_LIBRARIES")
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(links ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${links})
  file(CREATE_LINK ${folder} ${links}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM arg_USES PREPEND braze_)

  add_library(braze_${name} STATIC ${sources})
  target_include_directories(braze_${name} PUBLIC ${links} ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(braze_${name}
    PUBLIC ${arg_USES} ${arg_LIBRARIES}
    PRIVATE ${arg_PRIVATE_LIBRARIES})
endfunction()
