// A compiled model as bytes that the same build of Braze can read back. They hold no weights: an
// array that lies in the model, or that a preparation makes, is written as a reference.
#pragma once

#include "onnx/import.h"
#include "session/compile.h"

namespace braze {

struct Compiled {
  onnx::Interface interface;
  Program program;
};

std::string write_archive(const onnx::Interface& interface, const Compilation& compilation,
                          const std::vector<Array>& weights);

/// Prepares the program's constants from `weights`, unless `accepts` refuses the interface.
std::optional<Compiled> read_archive(const std::string& bytes, const std::vector<Array>& weights,
                                     const std::function<bool(const onnx::Interface&)>& accepts,
                                     ThreadPool& threads);

}  // namespace braze
