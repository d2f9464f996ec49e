#include "runtime/host_call.h"

#include "base/error.h"

namespace braze {

HostFunction find_host_function(std::string_view name) {
  bug("no host function is named {}", name);
}

}  // namespace braze
