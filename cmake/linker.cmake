# Links with lld where there is one: it takes a second over LLVM, and GNU ld takes ten.
include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=lld BRAZE_HAS_LLD)
if(BRAZE_HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()
add_link_options(LINKER:--gc-sections,--as-needed)
