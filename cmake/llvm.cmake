# braze_llvm: the parts of LLVM that generate x86-64 and AArch64 code, linked statically.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19 /usr/lib/llvm-22)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "Braze needs LLVM 19 or later, but ${LLVM_DIR} has ${LLVM_VERSION}")
endif()
llvm_map_components_to_libnames(llvm_libraries X86CodeGen AArch64CodeGen)

add_library(braze_llvm INTERFACE)
target_include_directories(braze_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(braze_llvm INTERFACE ${llvm_libraries})
