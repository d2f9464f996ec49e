#include "session/archive.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <map>
#include <sstream>

#include "base/ranges.h"

namespace braze {
namespace {

/// The number of a known array, and an offset in it.
using Reference = std::pair<int64_t, int64_t>;

class Writer : public cereal::BinaryOutputArchive {
 public:
  using BinaryOutputArchive::BinaryOutputArchive;

  void know(const std::vector<Array>& arrays) {
    for (const Array& array : arrays) {
      if (array.size() > 0) known_[array.data()] = {count_, array.byte_size()};
      ++count_;
    }
  }

  std::optional<Reference> find(const Array& array) const {
    auto after = known_.upper_bound(array.data());
    if (after == known_.begin() || array.size() == 0) return {};
    const auto& [start, known] = *std::prev(after);
    int64_t offset = array.data() - start;
    return offset + array.byte_size() <= known.second
               ? std::optional(Reference{known.first, offset})
               : std::nullopt;
  }

 private:
  std::map<const std::byte*, std::pair<int64_t, int64_t>> known_;  ///< The number and size of each.
  int64_t count_ = 0;
};

struct Reader : cereal::BinaryInputArchive {
  using BinaryInputArchive::BinaryInputArchive;
  std::vector<Array> known;
};

}  // namespace

// A structured binding names every field, so one that is added to a type and not here is an error.
#define BRAZE_FIELDS(Type, ...)                   \
  template <class Archive>                        \
  void serialize(Archive& archive, Type& whole) { \
    auto& [__VA_ARGS__] = whole;                  \
    archive(__VA_ARGS__);                         \
  }

namespace sym {

BRAZE_FIELDS(Interval, lo, hi)
BRAZE_FIELDS(Term, coefficient, factors)
BRAZE_FIELDS(Atom, kind, id, a, b, range, hash, has_index)

void save(cereal::BinaryOutputArchive& archive, const Expr& x) {
  archive(x.offset(), std::vector(x.terms().begin(), x.terms().end()));
}

void load(cereal::BinaryInputArchive& archive, Expr& x) {
  int64_t offset = 0;
  std::vector<Term> terms;
  archive(offset, terms);
  x = Expr(offset, std::move(terms));
}

}  // namespace sym

namespace step {

BRAZE_FIELDS(Plan::Tenant, buffer, type, first_step, last_step, border)
BRAZE_FIELDS(Plan, first_size, end_size, types, tenants, scratch)
BRAZE_FIELDS(Check, check, source)
BRAZE_FIELDS(Allocate, operand)
BRAZE_FIELDS(Extend, operand, input, kept, room)
BRAZE_FIELDS(Release, buffer)
BRAZE_FIELDS(Launch, kernel, buffers, written, sizes, tasks, flops, bytes, can_fault, draws_border,
             fault_sites, name, sources)
BRAZE_FIELDS(Bind, buffer, symbol)
BRAZE_FIELDS(Invoke::While, carried)
BRAZE_FIELDS(Invoke, callee, regions, arguments, results, binds, source)

template <class Archive>
void serialize(Archive& /*archive*/, Invoke::If& /*empty*/) {}

template <class Archive>
void serialize(Archive& archive, Invoke::Call& call) {
  archive(call.name);
  call.function = find_host_function(call.name);
}

}  // namespace step

namespace onnx {

BRAZE_FIELDS(Interface::Input, form, parts, fixed_parts)
BRAZE_FIELDS(Interface::Output, form, parts, packed)
BRAZE_FIELDS(Interface, inputs, outputs, fixed_sizes, symbol_count)

}  // namespace onnx

BRAZE_FIELDS(Type, dtype, shape)
BRAZE_FIELDS(Operand, buffer, type)
BRAZE_FIELDS(SizeCheck, left, relation, right, message, values, is_guess)
BRAZE_FIELDS(Routine, buffer_count, inputs, outputs, binds, constants, sizes, steps)
BRAZE_FIELDS(Program, main, symbol_count, kernel_count, objects)
BRAZE_FIELDS(Preparation, tables, copies, program)

void save(cereal::BinaryOutputArchive& archive, const Array& array) {
  std::optional<Reference> reference = static_cast<Writer&>(archive).find(array);
  archive(array.dtype(), array.shape(), reference);
  if (reference) return;
  if (array.dtype() != DType::String) return archive.saveBinary(array.data(), array.byte_size());
  archive(map(interval(0, static_cast<int>(array.size())),
              [&](int i) { return std::string(array.string(i)); }));
}

void load(cereal::BinaryInputArchive& archive, Array& array) {
  DType dtype{};
  Extents shape;
  std::optional<Reference> reference;
  archive(dtype, shape, reference);
  if (reference) {
    const Array& whole = static_cast<Reader&>(archive).known.at(reference->first);
    array = Array(dtype, shape, whole.data() + reference->second, whole.owner());
  } else if (dtype == DType::String) {
    std::vector<std::string> strings;
    archive(strings);
    array = Array::of_strings(std::move(strings), shape);
  } else {
    array = Array(dtype, shape);
    archive.loadBinary(array.data(), array.byte_size());
  }
}

std::string write_archive(const onnx::Interface& interface, const Compilation& compilation,
                          const std::vector<Array>& weights) {
  std::ostringstream bytes;
  Writer writer(bytes);
  writer(interface, compilation.preparations.size());
  writer.know(weights);
  for (const auto& [preparation, results] : compilation.preparations) {
    writer(preparation);
    writer.know(results);
  }
  writer(compilation.program);
  return std::move(bytes).str();
}

std::optional<Compiled> read_archive(const std::string& bytes, const std::vector<Array>& weights,
                                     const std::function<bool(const onnx::Interface&)>& accepts,
                                     ThreadPool& threads) {
  std::istringstream stream(bytes);
  Reader reader(stream);
  Compiled result;
  size_t preparations = 0;
  reader(result.interface, preparations);
  if (!accepts(result.interface)) return {};
  reader.known = weights;
  for (size_t i = 0; i < preparations; ++i) {
    Preparation preparation;
    reader(preparation);
    reader.known = join(std::move(reader.known), prepare(preparation, threads));
  }
  reader(result.program);
  return result;
}

}  // namespace braze
