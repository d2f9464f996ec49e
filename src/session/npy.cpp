#include "braze/npy.h"

#include <bit>
#include <charconv>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/memory.h"
#include "base/ranges.h"

namespace braze {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's code for a dtype, without the byte order: "f4".
std::string type_code(DType dtype) {
  bool is_raw = dtype == DType::BF16 || info(dtype).kind == DKind::Coded;
  return fmt::format("{}{}", is_raw ? 'V' : info(dtype).numpy[0], size_of(dtype));
}

DType find_dtype(std::string_view code) {
  for (const DTypeInfo& row : dtypes()) {
    if (type_code(row.dtype) == code && code[0] != 'V' && row.kind != DKind::String)
      return row.dtype;
  }
  fail("Braze cannot read elements of the type '{}'", code);
}

/// The text of the header's field `key`, from just after `open` up to `close`.
std::string_view field(std::string_view header, std::string_view key, char open, char close) {
  size_t colon = header.find(':', header.find(key));
  size_t begin = header.find(open, colon);
  size_t end = begin == std::string_view::npos ? begin : header.find(close, begin + 1);
  require(end != std::string_view::npos, "the header has no valid '{}'", key);
  return header.substr(begin + 1, end - begin - 1);
}

Extents parse_numbers(std::string_view text) {
  Extents numbers;
  for (size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    auto [end, error] = std::from_chars(&text[at], text.end(), numbers.emplace_back());
    require(error == std::errc(), "'{}' in the header is not a list of sizes", text);
    at = end - text.begin();
  }
  return numbers;
}

/// Puts elements that are stored with their first axis fastest into row-major order.
Array from_column_major(const Array& stored, int leading_axes) {
  Extents shape = part(stored.shape(), 0, leading_axes);
  Array result(stored.dtype(), stored.shape());
  int64_t count = Array(stored.dtype(), shape, nullptr).size();
  int64_t width = count == 0 ? 0 : stored.byte_size() / count;
  for (int64_t to = 0; to < count; ++to) {
    int64_t from = 0;
    for (int64_t axis = leading_axes - 1, rest = to; axis >= 0; rest /= shape[axis--]) {
      from = from * shape[axis] + rest % shape[axis];
    }
    std::memcpy(result.data() + to * width, stored.data() + from * width, width);
  }
  return result;
}

std::string to_utf8(std::span<const uint32_t> characters) {
  std::string text;
  for (uint32_t c : characters) {
    int tail = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    text += static_cast<char>(tail == 0 ? c : (0xff80 >> tail) | (c >> (6 * tail)));
    while (tail-- > 0) text += static_cast<char>(0x80 | ((c >> (6 * tail)) & 0x3f));
  }
  return text.erase(text.find_last_not_of('\0') + 1);
}

std::vector<uint32_t> from_utf8(std::string_view text) {
  std::vector<uint32_t> characters;
  for (unsigned char byte : text) {
    int ones = std::countl_one(byte);
    if (ones != 1 || characters.empty()) characters.push_back(0);
    characters.back() = (characters.back() << 6) | (byte & (0x7fU >> ones));
  }
  return characters;
}

/// Strings are stored as a further axis of characters, padded with zeros.
Array join_characters(const Array& characters) {
  Extents shape = part(characters.shape(), 0, characters.rank() - 1);
  int64_t length = characters.shape().back();
  std::vector<std::string> strings;
  for (int64_t at = 0; at < characters.size(); at += length) {
    strings.push_back(to_utf8(characters.values<uint32_t>().subspan(at, length)));
  }
  return Array::of_strings(std::move(strings), shape);
}

Array split_characters(const Array& strings) {
  std::vector<std::vector<uint32_t>> rows(strings.size());
  int64_t length = 1;
  for (int64_t i = 0; i < strings.size(); ++i) {
    rows[i] = from_utf8(strings.string(i));
    length = std::max(length, std::ssize(rows[i]));
  }
  std::vector<uint32_t> characters(strings.size() * length);
  for (int64_t i = 0; i < strings.size(); ++i) std::ranges::copy(rows[i], &characters[i * length]);
  return Array::of(characters, join(strings.shape(), Extents{length}));
}

Array parse(std::span<const std::byte> file) {
  constexpr size_t kLengthAt = 8;
  std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  require(text.starts_with(kMagic) && text.size() >= kLengthAt + 4, "it is not a .npy file");
  size_t length_bytes = text[kMagic.size()] == 1 ? 2 : 4;
  size_t length = 0;
  std::memcpy(&length, &text[kLengthAt], length_bytes);
  size_t start = kLengthAt + length_bytes + length;
  require(start <= text.size(), "it ends inside its header");
  std::string_view header = text.substr(start - length, length);

  std::string_view type = field(header, "descr", '\'', '\'');
  require(type.size() >= 3, "Braze cannot read elements of the type '{}'", type);
  bool is_text = type[1] == 'U';
  Extents shape = parse_numbers(field(header, "shape", '(', ')'));
  Array array = Array::copy_of(is_text ? DType::U32 : find_dtype(type.substr(1)),
                               is_text ? join(shape, parse_numbers(type.substr(2))) : shape,
                               file.subspan(start));
  int64_t width = size_of(array.dtype());
  for (int64_t at = 0; type[0] == '>' && at < array.byte_size(); at += width) {
    std::ranges::reverse(array.bytes().subspan(at, width));
  }
  if (field(header, "fortran_order", ':', ',').ends_with("True")) {
    array = from_column_major(array, static_cast<int>(shape.size()));
  }
  return is_text ? join_characters(array) : array;
}

}  // namespace

Array read_npy(const std::filesystem::path& path) {
  MappedFile file = map_file(path);
  try {
    return parse(file.bytes);
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

void write_npy(const std::filesystem::path& path, const Array& array) {
  constexpr int64_t kPrefix = 10;
  bool is_text = array.dtype() == DType::String;
  Array stored = is_text ? split_characters(array) : array;
  std::string header =
      fmt::format("{{'descr': '<{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  is_text ? fmt::format("U{}", stored.shape().back()) : type_code(array.dtype()),
                  fmt::join(array.shape(), ", "), array.rank() == 1 ? "," : "");
  int64_t length = round_up(kPrefix + std::ssize(header) + 1, kCacheLine) - kPrefix;
  header = fmt::format("{}\1{:c}{:c}{:c}{:{}}\n", kMagic, 0, length % 256, length / 256, header,
                       length - 1);

  std::FILE* file = std::fopen(path.c_str(), "wb");
  require(file != nullptr, "cannot write {}: {}", path.string(), std::strerror(errno));
  std::fwrite(header.data(), 1, header.size(), file);
  std::fwrite(stored.data(), 1, stored.byte_size(), file);
  bool failed = std::ferror(file) != 0;
  failed |= std::fclose(file) != 0;
  require(!failed, "cannot write {}: {}", path.string(), std::strerror(errno));
}

}  // namespace braze
