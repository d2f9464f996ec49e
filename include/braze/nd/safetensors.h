#pragma once

#include <filesystem>
#include <map>

#include "braze/nd/array.h"

#pragma GCC visibility push(default)
namespace braze::nd {

struct Safetensors {
  std::map<std::string, NdArray> arrays;
  std::map<std::string, std::string> metadata{};
};

/// The arrays are copies, so the file may change afterwards.
Safetensors load(const std::filesystem::path& path);

/// An old file at `path` is replaced only once the new one is whole.
void save(const std::filesystem::path& path, const Safetensors& contents);

}  // namespace braze::nd
#pragma GCC visibility pop
