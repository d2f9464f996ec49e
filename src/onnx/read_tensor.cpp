#include "onnx/read_tensor.h"

#include <charconv>
#include <cstring>

#include "base/error.h"
#include "base/ranges.h"
#include "base/scalar.h"
#include "onnx/model.h"

namespace braze::onnx {
namespace {

using namespace wire;  // NOLINT(google-build-using-namespace)
using Bytes = std::span<const std::byte>;
using Entries = std::map<std::string, std::string>;

struct TensorFields {
  std::string name;
  int64_t data_type = 0;
  Extents shape;
  std::vector<Bytes> chunks;  ///< Of raw or floating-point data.
  std::vector<int64_t> integers;
  std::vector<std::string> strings;
  Entries external;
  bool is_external = false;
};

Bytes to_bytes(protozero::data_view view) {
  return std::as_bytes(std::span(view.data(), view.size()));
}

TensorFields read_fields(Message message) {
  TensorFields fields;
  // A fixed-width value ends where the rest of the message starts.
  auto fixed = [&](size_t width) {
    message.skip();
    return to_bytes({message.data().data() - width, width});
  };
  while (message.next()) {
    // clang-format off
    switch (message.tag_and_type()) {
      case number(1): case bytes(1): append(message, fields.shape); break;
      case number(2): fields.data_type = message.get_int64(); break;
      case real32(4): fields.chunks.push_back(fixed(4)); break;
      case real64(10): fields.chunks.push_back(fixed(8)); break;
      case bytes(4): case bytes(9): case bytes(10):
        fields.chunks.push_back(to_bytes(message.get_view()));
        break;
      case number(5): case bytes(5): case number(7): case bytes(7): case number(11): case bytes(11):
        append(message, fields.integers);
        break;
      case bytes(6): fields.strings.push_back(message.get_string()); break;
      case bytes(8): fields.name = message.get_string(); break;
      case bytes(13): fields.external.insert(read_entry(message.get_message())); break;
      case number(14): fields.is_external = message.get_int64() == 1; break;
      default: message.skip();
    }
    // clang-format on
  }
  return fields;
}

size_t byte_count(const Entries& entries, const std::string& key, size_t fallback) {
  auto entry = entries.find(key);
  if (entry == entries.end()) return fallback;
  const std::string& text = entry->second;
  size_t count = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  require(error == std::errc() && end == text.data() + text.size(), "its {} is \"{}\"", key, text);
  return count;
}

MappedFile external_data(Entries entries, size_t expected, Storage& storage) {
  const std::string& location = entries["location"];
  require(storage.folder.has_value(),
          "its data is in the file \"{}\", so the model must be loaded from its path", location);
  // Only the name is judged. A symbolic link may lead anywhere, as in a Hugging Face cache.
  std::filesystem::path relative = std::filesystem::path(location).lexically_normal();
  require(!relative.empty() && relative.is_relative() && !contains(relative, "..") &&
              !contains(location, '\0'),
          "its location \"{}\" is outside the model's folder", location);
  std::filesystem::path path = *storage.folder / relative;
  if (!storage.files.contains(path)) storage.files.emplace(path, map_file(path));
  const MappedFile& file = storage.files.at(path);

  size_t size = file.bytes.size();
  size_t offset = byte_count(entries, "offset", 0);
  size_t length = byte_count(entries, "length", expected);
  auto impostor = describe_impostor(file.bytes);
  require(!impostor, "{} is {}", path.string(), impostor.value_or(""));
  require(offset <= size && length <= size - offset,
          "{} is cut off: it has {} bytes, and {} are wanted from byte {}", path.string(), size,
          length, offset);
  return {file.bytes.subspan(offset, length), file.owner};
}

/// The elements as `raw_data` would hold them.
MappedFile raw_data(const TensorFields& fields, DType dtype, const Storage& storage) {
  if (fields.chunks.size() == 1) return {fields.chunks[0], storage.owner};
  auto raw = std::make_shared<std::vector<std::byte>>();
  for (Bytes chunk : fields.chunks) raw->insert(raw->end(), chunk.begin(), chunk.end());
  for (const int64_t& value : fields.integers) {
    Bytes low = std::as_bytes(std::span(&value, 1)).first(size_of(dtype));
    raw->insert(raw->end(), low.begin(), low.end());
  }
  return {*raw, raw};
}

int64_t stored_bits(DType dtype) {
  using enum DType;
  if (dtype == I2 || dtype == U2) return 2;
  return dtype == I4 || dtype == U4 || dtype == F4E2M1 ? 4 : 8 * size_of(dtype);
}

Array decode(TensorFields& fields, Storage& storage) {
  DType dtype = to_dtype(fields.data_type);
  if (dtype == DType::String) return Array::of_strings(std::move(fields.strings), fields.shape);
  int64_t count = Array(dtype, fields.shape, nullptr).size();
  int64_t bits = stored_bits(dtype);
  size_t expected = (count * bits + 7) / 8;
  auto [raw, owner] = fields.is_external ? external_data(fields.external, expected, storage)
                                         : raw_data(fields, dtype, storage);
  require(raw.size() == expected, "it has {} bytes of data, but {}{} takes {}", raw.size(), dtype,
          fields.shape, expected);
  if (bits >= 8 && dtype != DType::Bool) return {dtype, fields.shape, raw.data(), owner};

  Array array(dtype, fields.shape);
  for (int64_t i = 0; i < count; ++i) {
    int code = std::to_integer<int>(raw[i * bits / 8]) >> (i * bits % 8) & ((1 << bits) - 1);
    array.data()[i] = static_cast<std::byte>(dtype == DType::Bool ? std::min(code, 1) : code);
  }
  return array;
}

}  // namespace

NamedArray read_tensor(Message message, Storage& storage) {
  TensorFields fields = read_fields(message);
  try {
    return {fields.name, decode(fields, storage)};
  } catch (const Error& error) {
    fail("tensor \"{}\": {}", fields.name, error.what());
  }
}

NamedArray read_sparse_tensor(Message message, Storage& storage) {
  NamedArray values;
  Array indices;
  Extents shape;
  while (message.next()) {
    switch (message.tag_and_type()) {
      case bytes(1): values = read_tensor(message.get_message(), storage); break;
      case bytes(2): indices = read_tensor(message.get_message(), storage).array; break;
      case number(3):
      case bytes(3): append(message, shape); break;
      default: message.skip();
    }
  }
  // String elements point into the values, so the dense array keeps those too.
  auto both =
      std::make_shared<std::pair<Array, Array>>(Array(values.array.dtype(), shape), values.array);
  const Array& dense = both->first;
  std::ranges::fill(dense.bytes(), std::byte{0});
  Extents limits = indices.rank() == 2 ? shape : Extents{dense.size()};
  require(indices.size() == values.array.size() * std::ssize(limits) &&
              (indices.size() == 0 || is_integer(indices.dtype())),
          "sparse tensor \"{}\": the indices {}{} do not fit its {} values", values.name,
          indices.dtype(), indices.shape(), values.array.size());
  for (int64_t i = 0, next = 0; i < values.array.size(); ++i) {
    int64_t position = 0;
    for (int64_t limit : limits) {
      int64_t index = Scalar::at(indices, next++).to_integer();
      require(0 <= index && index < limit, "sparse tensor \"{}\": index {} is outside the shape {}",
              values.name, index, shape);
      position = position * limit + index;
    }
    Scalar::at(values.array, i).store(dense, position);
  }
  return {values.name, {dense.dtype(), shape, dense.data(), both}};
}

std::optional<std::string_view> describe_impostor(Bytes bytes) {
  std::string start(reinterpret_cast<const char*>(bytes.data()),
                    std::min<size_t>(bytes.size(), 64));
  start.erase(0, start.find_first_not_of(" \t\r\n\xef\xbb\xbf"));
  for (char& c : start) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  if (start.starts_with("version https://git-lfs")) {
    return "a Git LFS pointer: fetch the real file with `git lfs pull`";
  }
  if (start.starts_with("<!doctype html") || start.starts_with("<html")) {
    return "an HTML page: download the raw file, not the page that shows it";
  }
  return {};
}

}  // namespace braze::onnx
