#pragma once

#include "base/mapped_file.h"
#include "onnx/model.h"

namespace braze {

/// A model that is kept in case it must be compiled again, at little cost in memory.
///
/// Small weights are copied, so the files no longer matter. Large ones stay mapped but not
/// resident. Those files may be deleted or replaced, but not rewritten in place.
class Source {
 public:
  explicit Source(const std::filesystem::path& path);
  Source(std::span<const std::byte> bytes, std::shared_ptr<const void> owner);

  /// Everything but the elements of its tensors is safe to read at any time.
  const onnx::Model& outline() const { return model_; }

  /// Throws `Error` if the weights are no longer those that were loaded.
  const onnx::Model& model() const;

  /// Every tensor in the model, in a fixed order. Read them only after `model` has returned.
  const std::vector<Array>& weights() const { return weights_; }

  /// Of the model and its external data. There is none for bytes, which may be meant to stay off
  /// the disk.
  const std::optional<std::string>& digest() const { return digest_; }

  /// Gives back the memory that reading the weights took.
  void release() const;

 private:
  struct Stamp {
    std::filesystem::path path;
    uint64_t device = 0, inode = 0;
    int64_t size = 0, seconds = 0, nanoseconds = 0;

    static Stamp of(const std::filesystem::path& path);
    bool operator==(const Stamp&) const = default;
  };

  onnx::Model model_;
  std::vector<Array> weights_;
  std::optional<std::string> digest_;
  std::vector<Stamp> stamps_;
  std::vector<MappedFile> pins_;  ///< So that no new file takes the inode of a stamped one.
};

}  // namespace braze
