// The format: a little-endian u64 length, that many bytes of JSON, and then the tensors' bytes.
#include "braze/nd/safetensors.h"

#include <cstring>
#include <nlohmann/json.hpp>

#include "base/mapped_file.h"
#include "base/whole_file.h"
#include "nd/step.h"

namespace braze::nd {
namespace {

using enum DType;
using nlohmann::json;

constexpr char kMetadata[] = "__metadata__";

using Name = std::pair<std::string_view, DType>;
constexpr Name kNames[] = {
    {"BOOL", Bool},      {"I8", I8},   {"I16", I16}, {"I32", I32},          {"I64", I64},
    {"U8", U8},          {"U16", U16}, {"U32", U32}, {"U64", U64},          {"F16", F16},
    {"BF16", BF16},      {"F32", F32}, {"F64", F64}, {"F8_E4M3", F8E4M3FN}, {"F8_E5M2", F8E5M2},
    {"F8_E8M0", F8E8M0},
};

Array read_array(const std::string& name, const json& entry, std::span<const std::byte> data) {
  auto dtype = entry.at("dtype").get<std::string>();
  const Name* known = std::ranges::find(kNames, dtype, &Name::first);
  require(known != std::end(kNames), "\"{}\" has the dtype {}, which Braze does not have", name,
          dtype);
  auto shape = entry.at("shape").get<Extents>();
  auto [begin, end] = entry.at("data_offsets").get<std::pair<uint64_t, uint64_t>>();
  require(begin <= end && end <= data.size(), "\"{}\" lies past the end: the file may be cut off",
          name);
  require(std::cmp_equal(count_elements(shape) * size_of(known->second), end - begin),
          "\"{}\" has {} bytes, which do not make {}{}", name, end - begin, known->second, shape);
  return Array::copy_of(known->second, shape, data.subspan(begin, end - begin));
}

Safetensors read(const MappedFile& file) {
  uint64_t length = 0;
  require(file.bytes.size() > sizeof length, "it is too short to be a safetensors file");
  std::memcpy(&length, file.bytes.data(), sizeof length);
  std::span rest = file.bytes.subspan(sizeof length);
  require(length <= rest.size(), "it is no safetensors file, or is cut off");
  json header = json::parse(std::string_view(reinterpret_cast<const char*>(rest.data()), length));
  Safetensors contents;
  for (const auto& [name, entry] : header.get_ref<const json::object_t&>()) {
    if (name != kMetadata) {
      contents.arrays.emplace(name, read_array(name, entry, rest.subspan(length)));
      release_pages(file.owner, rest);
    } else if (!entry.is_null()) {
      entry.get_to(contents.metadata);
    }
  }
  return contents;
}

}  // namespace

Safetensors load(const std::filesystem::path& path) {
  MappedFile file = map_file(path);
  try {
    return read(file);
  } catch (const json::exception& error) {
    fail("{}: its header is damaged: {}", path.string(), error.what());
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

void save(const std::filesystem::path& path, const Safetensors& contents) {
  using Entry = std::pair<std::string, NdArray>;
  std::vector<Entry> entries(contents.arrays.begin(), contents.arrays.end());
  // With the widest first, each array is aligned.
  std::ranges::sort(entries, {}, [](const Entry& it) {
    return std::pair(-size_of(it.second.dtype()), it.first);
  });
  eval(map(entries, &Entry::second));

  json header = json::object();
  if (!contents.metadata.empty()) header[kMetadata] = contents.metadata;
  std::vector<std::span<const std::byte>> pieces(2);
  int64_t offset = 0;
  for (const auto& [name, x] : entries) {
    const Name* known = std::ranges::find(kNames, x.dtype(), &Name::second);
    require(known != std::end(kNames), "\"{}\" is {}, which safetensors does not have", name,
            x.dtype());
    require(name != kMetadata, "an array cannot be named {}", name);
    int64_t end = offset + x.data().byte_size();
    header[name] = {
        {"dtype", known->first}, {"shape", x.data().shape()}, {"data_offsets", {offset, end}}};
    pieces.emplace_back(x.data().bytes());
    offset = end;
  }
  std::string text = header.dump();
  uint64_t length = (text.size() + 7) / 8 * 8;
  text.resize(length, ' ');
  pieces[0] = std::as_bytes(std::span(&length, 1));
  pieces[1] = std::as_bytes(std::span(text));
  write_whole_file(path, pieces);
}

}  // namespace braze::nd
