#include "inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "braze/npy.h"

namespace braze::cli {
namespace {

std::pair<std::string, std::string> split_assignment(const std::string& text) {
  size_t at = text.find('=');
  if (at == std::string::npos) throw Error(fmt::format("expected NAME=VALUE, got \"{}\"", text));
  return {text.substr(0, at), text.substr(at + 1)};
}

template <class Number>
std::vector<Number> parse_list(std::string_view text, char separator) {
  std::vector<Number> numbers;
  for (size_t begin = 0, end = 0; end < text.size(); begin = end + 1) {
    end = std::min(text.find(separator, begin), text.size());
    auto [stop, error] =
        std::from_chars(text.data() + begin, text.data() + end, numbers.emplace_back());
    if (error != std::errc() || stop != text.data() + end) {
      throw Error(fmt::format("expected numbers as in 1{}128, got \"{}\"", separator, text));
    }
  }
  return numbers;
}

template <class Number>
auto parse_lists(const std::vector<std::string>& assignments, char separator) {
  std::map<std::string, std::vector<Number>> lists;
  for (const std::string& assignment : assignments) {
    auto [name, text] = split_assignment(assignment);
    lists[name] = parse_list<Number>(text, separator);
  }
  return lists;
}

}  // namespace

std::vector<Feed> read_feeds(const Session& session, const Arguments& arguments) {
  std::vector<Feed> feeds;
  for (const std::string& assignment : arguments.files) {
    auto [name, path] = split_assignment(assignment);
    feeds.push_back({session.input(name).name, read_npy(path)});
  }
  return feeds;
}

std::vector<Feed> all_feeds(const Session& session, const Arguments& arguments) {
  return complete_feeds(session, read_feeds(session, arguments),
                        {.shapes = parse_lists<int64_t>(arguments.shapes, 'x'),
                         .elements = parse_lists<double>(arguments.fills, ',')});
}

}  // namespace braze::cli
