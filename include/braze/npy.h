// NumPy's file format for one array.
#pragma once

#include <filesystem>

#include "braze/array.h"

#pragma GCC visibility push(default)
namespace braze {

/// Reads numbers and Unicode strings, in either byte order and either axis order.
Array read_npy(const std::filesystem::path& path);

/// A dtype that NumPy lacks, such as bf16, is written as raw bytes of the same width.
void write_npy(const std::filesystem::path& path, const Array& array);

}  // namespace braze
#pragma GCC visibility pop
