// braze._arrays: array programs as Python sees them. `make format` writes its stub.
#include "casters.h"

NB_MODULE(_arrays, module) {
  using namespace braze::python;        // NOLINT(google-build-using-namespace)
  nb::module_::import_("braze._core");  // For its exceptions.
  import_numpy();
  define_open_size(module);
  define_array(module);
  define_functions(module);
  define_transforms(module);
}
