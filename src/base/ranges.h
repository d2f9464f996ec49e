// Whole-container helpers that C++20's ranges lack.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

namespace braze {

/// `f` of each element.
template <class Range, class F>
auto map(const Range& range, F&& f) {
  std::vector<std::decay_t<std::invoke_result_t<F&, decltype(*std::begin(range))>>> result;
  result.reserve(std::size(range));
  for (const auto& element : range) result.push_back(std::invoke(f, element));
  return result;
}

/// The elements that satisfy `keep`.
template <class T, class F>
std::vector<T> filter(std::vector<T> elements, F&& keep) {
  std::erase_if(elements, [&](const T& element) { return !std::invoke(keep, element); });
  return elements;
}

/// The vectors one after another.
template <class T, class... Rest>
std::vector<T> join(std::vector<T> first, const Rest&... rest) {
  (first.insert(first.end(), rest.begin(), rest.end()), ...);
  return first;
}

/// The elements from `begin` up to `end`.
template <class T>
std::vector<T> part(const std::vector<T>& elements, int64_t begin, int64_t end) {
  return {elements.begin() + begin, elements.begin() + end};
}

/// The elements from `begin` on.
template <class T>
std::vector<T> part(const std::vector<T>& elements, int64_t begin) {
  return {elements.begin() + begin, elements.end()};
}

/// The elements at `positions`.
template <class T>
std::vector<T> pick(const std::vector<T>& elements, const std::vector<int>& positions) {
  return map(positions, [&](int position) { return elements[position]; });
}

/// The integers from `begin` up to `end`.
inline std::vector<int> interval(int begin, int end) {
  std::vector<int> result(std::max(end - begin, 0));
  std::iota(result.begin(), result.end(), begin);
  return result;
}

/// The permutation that undoes `order`.
inline std::vector<int> inverse(const std::vector<int>& order) {
  std::vector<int> result(order.size());
  for (int i = 0; i < std::ssize(order); ++i) result[order[i]] = i;
  return result;
}

template <class Range, class T>
bool contains(const Range& range, const T& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

/// The elements that are not among `others`.
template <class T>
std::vector<T> without(std::vector<T> elements, const std::vector<T>& others) {
  return filter(std::move(elements), [&](const T& element) { return !contains(others, element); });
}

/// The position of `value`, which is appended if it is new.
template <class T>
int position_in(std::vector<T>& elements, const T& value) {
  auto found = std::find(elements.begin(), elements.end(), value);
  if (found == elements.end()) found = elements.insert(found, value);
  return static_cast<int>(found - elements.begin());
}

/// Whether row `i` of a table describes enumerator `i`.
template <class Row, size_t N, class Enum>
constexpr bool lists_in_order(const Row (&table)[N], Enum Row::* key) {
  for (size_t i = 0; i < N; ++i) {
    if (static_cast<size_t>(table[i].*key) != i) return false;
  }
  return true;
}

/// A visitor of a variant, made of one lambda for each alternative.
template <class... Lambdas>
struct Cases : Lambdas... {
  using Lambdas::operator()...;
};
template <class... Lambdas>
Cases(Lambdas...) -> Cases<Lambdas...>;

}  // namespace braze
