#include "runtime/preparation.h"

#include "base/mapped_file.h"
#include "base/memory.h"
#include "base/ranges.h"
#include "runtime/executable.h"

namespace braze {
namespace {

Array copy_to_memory(const Array& from, const Allocator& allocate) {
  if (from.dtype() == DType::String) return from.clone();
  Array to = allocate(from.dtype(), from.shape());
  std::byte* next = to.data();
  read_in_slices(from.owner(), from.bytes(),
                 [&](auto slice) { next = std::ranges::copy(slice, next).out; });
  return to;
}

Array copy_to_file(const Array& from) {
  std::optional<MappedFile> file = map_copy(from.owner(), from.bytes());
  return file ? Array(from.dtype(), from.shape(), file->bytes.data(), file->owner) : from.clone();
}

}  // namespace

std::vector<Array> prepare(const Preparation& preparation, ThreadPool& threads) {
  const auto& [tables, copies, program] = preparation;
  int64_t bytes = 0;
  for (const Array& array : copies) bytes += round_up(array.byte_size(), kCacheLine);
  for (const auto& [buffer, type] : program.main.outputs) {
    bytes += round_up(product(type.shape).offset() * size_of(type.dtype), kCacheLine);
  }
  std::shared_ptr<std::byte> pages = allocate_pages(bytes);
  std::byte* next = pages.get();
  Allocator allocate = [&](DType dtype, Extents shape) {
    Array array(dtype, std::move(shape), next, pages);
    next += round_up(array.byte_size(), kCacheLine);
    return array;
  };
  std::vector<Array> results = map(tables, copy_to_file);
  for (const Array& array : copies) results.push_back(copy_to_memory(array, allocate));
  return join(std::move(results), Executable(program).run({}, threads, {}, allocate));
}

}  // namespace braze
