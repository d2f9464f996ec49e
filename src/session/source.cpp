#include "session/source.h"

#include <sys/stat.h>

#include "base/error.h"
#include "base/ranges.h"
#include "session/digest.h"

namespace braze {
namespace {

constexpr int64_t kMostBytesCopied = 16 << 20;

void collect_arrays(onnx::GraphDef& graph, std::vector<Array*>& arrays);

void collect_arrays(std::vector<onnx::Attribute>& attributes, std::vector<Array*>& arrays) {
  for (onnx::Attribute& attribute : attributes) {
    if (auto* array = std::get_if<Array>(&attribute.value)) arrays.push_back(array);
    if (auto* graph = std::get_if<std::shared_ptr<const onnx::GraphDef>>(&attribute.value)) {
      auto writable = std::make_shared<onnx::GraphDef>(**graph);
      collect_arrays(*writable, arrays);
      *graph = writable;
    }
  }
}

void collect_arrays(onnx::GraphDef& graph, std::vector<Array*>& arrays) {
  for (auto& [name, array] : graph.initializers) arrays.push_back(&array);
  for (onnx::NodeDef& node : graph.nodes) collect_arrays(node.attributes, arrays);
}

std::vector<Array*> arrays_of(onnx::Model& model) {
  std::vector<Array*> arrays;
  collect_arrays(model.graph, arrays);
  for (onnx::FunctionDef& function : model.functions) {
    collect_arrays(function.body, arrays);
    collect_arrays(function.defaults, arrays);
  }
  return arrays;
}

}  // namespace

Source::Stamp Source::Stamp::of(const std::filesystem::path& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0) return {};
  return {absolute(path), file.st_dev,         file.st_ino,
          file.st_size,   file.st_mtim.tv_sec, file.st_mtim.tv_nsec};
}

Source::Source(const std::filesystem::path& path) {
  MappedFile file = map_file(path);
  try {
    model_ = onnx::read_model(file.bytes, file.owner, absolute(path).parent_path());
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
  std::vector<Array*> arrays = arrays_of(model_);
  Digest digest;
  auto add = [&](auto slice) { digest.add(slice); };
  read_in_slices(file.owner, file.bytes, add);
  int64_t bytes = 0;
  for (const Array* array : arrays) {
    bytes += array->byte_size();
    if (is_mapped_file(array->owner()) && array->owner() != file.owner)
      read_in_slices(array->owner(), array->bytes(), add);
  }
  digest_ = digest.text();

  if (bytes <= kMostBytesCopied) {
    for (Array* array : arrays) *array = array->clone();
  } else {
    auto files = join(model_.external_files, std::vector{path});
    stamps_ = map(files, Stamp::of);
    pins_ = map(files, map_file);
  }
  weights_ = map(arrays, [](const Array* array) { return *array; });
}

Source::Source(std::span<const std::byte> bytes, std::shared_ptr<const void> owner)
    : model_(onnx::read_model(bytes, std::move(owner))) {}

const onnx::Model& Source::model() const {
  for (const Stamp& then : stamps_) {
    Stamp now = Stamp::of(then.path);
    // If the path now leads to another file or to none, the mapping still has the old one.
    require(now == then || now.device != then.device || now.inode != then.inode,
            "these inputs need the model compiled again, but {} was rewritten after it was loaded",
            then.path.string());
  }
  return model_;
}

void Source::release() const {
  for (const Array& array : weights_) release_pages(array.owner(), array.bytes());
}

}  // namespace braze
