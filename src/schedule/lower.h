// From a graph to the host's steps and the kernels that they launch.
#pragma once

#include "graph/graph.h"
#include "loop/ir.h"
#include "loop/target.h"
#include "runtime/program.h"

namespace braze::schedule {

struct Lowered {
  Routine main;
  std::vector<loop::Kernel> kernels;  ///< No two are equal.
};

struct LowerOptions {
  const Target& target;
  int threads;
  bool plain;  ///< No products and no chains.
};

/// `graph` and its regions must have been through `store_for_host`.
Lowered lower(const Graph& graph, const LowerOptions& options);

}  // namespace braze::schedule
