#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "base/mapped_file.h"
#include "braze/array.h"
#include "onnx/wire.h"

namespace braze::onnx {

/// Where the elements of a model's tensors lie.
struct Storage {
  std::shared_ptr<const void> owner;            ///< Of the model's own bytes.
  std::optional<std::filesystem::path> folder;  ///< Of its external data.
  std::map<std::filesystem::path, MappedFile> files;
};

struct NamedArray {
  std::string name;
  Array array;
};

/// Reads a `TensorProto`. Elements that are stored as they lie in memory are not copied.
NamedArray read_tensor(wire::Message message, Storage& storage);

/// Reads a `SparseTensorProto` into a dense array.
NamedArray read_sparse_tensor(wire::Message message, Storage& storage);

/// What `bytes` are, if they are something that a failed download leaves in a file's place.
std::optional<std::string_view> describe_impostor(std::span<const std::byte> bytes);

}  // namespace braze::onnx
