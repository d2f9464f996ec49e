#pragma once

#include "session/ports.h"
#include "session/variants.h"

namespace braze {

struct Session::State {
  State(Source model, const SessionOptions& options);

  Source source;
  Ports ports;
  ThreadPool threads;
  Variants variants;
};

}  // namespace braze
