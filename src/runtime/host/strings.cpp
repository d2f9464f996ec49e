// Comparing, joining, splitting and matching strings, which are UTF-8.
#include <re2/re2.h>

#include <algorithm>
#include <bit>
#include <clocale>
#include <cwctype>

#include "base/error.h"
#include "base/ranges.h"
#include "runtime/host/functions.h"

namespace braze::host {
namespace {

std::string_view view(const std::string* text) { return text ? *text : std::string_view(); }

std::vector<std::string_view> texts(const Array& strings) {
  return map(strings.values<const std::string*>(), view);
}

/// An array shaped like `strings`, with `f(i)` as element `i`.
template <class F>
Results tabulate(const Array& strings, F f) {
  using T = decltype(f(0));
  if constexpr (std::is_same_v<T, std::string>) {
    std::vector<std::string> values(strings.size());
    for (int64_t i = 0; i < strings.size(); ++i) values[i] = f(i);
    return {Array::of_strings(std::move(values), strings.shape())};
  } else {
    Array result(dtype_of<T>(), strings.shape());
    for (int64_t i = 0; i < strings.size(); ++i) result.values<T>()[i] = f(i);
    return {result};
  }
}

std::vector<std::string> split_at(std::string_view text, std::string_view delimiter, int64_t most) {
  std::vector<std::string> parts;
  for (size_t end = 0; std::ssize(parts) != most && (end = text.find(delimiter)) != text.npos;) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + delimiter.size());
  }
  parts.emplace_back(text);
  return parts;
}

std::vector<std::string> split_words(std::string_view text, int64_t most) {
  constexpr std::string_view kSpace = " \t\n\v\f\r";
  std::vector<std::string> words;
  text = text.substr(0, text.find_last_not_of(kSpace) + 1);
  for (size_t end = 0; end < text.size();) {
    size_t begin = text.find_first_not_of(kSpace, end);
    end = std::ssize(words) == most ? text.npos : text.find_first_of(kSpace, begin);
    words.emplace_back(text.substr(begin, end - begin));
  }
  return words;
}

void append_character(std::string& text, uint32_t code) {
  int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  text += static_cast<char>(more == 0 ? code : 0xff80 >> more | code >> 6 * more);
  while (more > 0) text += static_cast<char>(0x80 | (code >> 6 * --more & 0x3f));
}

/// Applies `f` to each code point.
template <class F>
std::string map_characters(std::string_view text, F f) {
  std::string result;
  for (size_t i = 0; i < text.size();) {
    auto lead = static_cast<uint8_t>(text[i++]);
    int length = std::countl_one(lead);
    uint32_t code = lead & 0x7f >> length;
    bool is_valid = length != 1 && length <= 4;
    for (; length > 1 && is_valid; --length) {
      is_valid = i < text.size() && (text[i] & 0xc0) == 0x80;
      if (is_valid) code = code << 6 | (text[i++] & 0x3f);
    }
    require(is_valid, "a string is not UTF-8 at byte {}", i - 1);
    append_character(result, f(code));
  }
  return result;
}

}  // namespace

Results rank_strings(Inputs inputs, ThreadPool&) {
  std::vector sorted = texts(inputs[0]);
  std::ranges::sort(sorted);
  return tabulate(inputs[0], [&](int64_t i) -> int64_t {
    return std::ranges::lower_bound(sorted, inputs[0].string(i)) - sorted.begin();
  });
}

Results find_strings(Inputs inputs, ThreadPool&) {
  std::span table = inputs[0].values<const std::string*>();
  return tabulate(inputs[1], [&](int64_t i) -> int64_t {
    auto found = std::ranges::equal_range(table, inputs[1].string(i), {}, view);
    return (found.empty() ? table.end() : found.begin()) - table.begin();
  });
}

Results equal_strings(Inputs inputs, ThreadPool&) {
  return tabulate(inputs[0], [&](int64_t i) { return inputs[0].string(i) == inputs[1].string(i); });
}

Results join_strings(Inputs inputs, ThreadPool&) {
  return tabulate(inputs[0], [&](int64_t i) -> std::string {
    return std::string(inputs[0].string(i)).append(inputs[1].string(i));
  });
}

Results split_strings(Inputs inputs, ThreadPool&) {
  std::string_view delimiter = inputs[1].string(0);
  int64_t most = inputs[2].values<int64_t>()[0];
  auto parts = map(texts(inputs[0]), [&](std::string_view text) {
    return delimiter.empty() ? split_words(text, most) : split_at(text, delimiter, most);
  });
  std::vector<int64_t> counts = map(parts, [](const auto& row) { return std::ssize(row); });
  int64_t width = counts.empty() ? 0 : std::ranges::max(counts);
  std::vector<std::string> table(parts.size() * width);
  for (int64_t i = 0; i < std::ssize(parts); ++i) {
    std::ranges::move(parts[i], table.begin() + i * width);
  }
  return {Array::of_strings(std::move(table), join(inputs[0].shape(), Extents{width})),
          Array::of(counts, inputs[0].shape())};
}

Results change_case(Inputs inputs, ThreadPool&) {
  static const locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  require(unicode != nullptr, "changing the case of strings needs the locale C.UTF-8");
  bool upper = inputs[1].values<bool>()[0];
  return tabulate(inputs[0], [&](int64_t i) {
    return map_characters(inputs[0].string(i), [&](wint_t code) {
      return upper ? towupper_l(code, unicode) : towlower_l(code, unicode);
    });
  });
}

Results match_pattern(Inputs inputs, ThreadPool&) {
  RE2 pattern(inputs[1].string(0), RE2::Quiet);
  require(pattern.ok(), "cannot use the pattern \"{}\": {}", pattern.pattern(), pattern.error());
  return tabulate(inputs[0],
                  [&](int64_t i) { return RE2::FullMatch(inputs[0].string(i), pattern); });
}

}  // namespace braze::host
