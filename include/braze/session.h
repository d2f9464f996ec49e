#pragma once

#include <filesystem>
#include <optional>
#include <variant>

#include "braze/error.h"
#include "braze/run_options.h"
#include "braze/value.h"

#pragma GCC visibility push(default)
namespace braze {

struct SessionOptions {
  /// The caller's included. 0 means as many as the affinity mask and the CPU quota allow.
  int threads = 0;

  /// "host", or a family that this machine can run: "avx512", "avx2" or "neon".
  std::string target = "host";
};

/// An input or an output as the model declares it.
struct Port {
  /// Unknown, a number or a name.
  using Size = std::variant<std::monostate, int64_t, std::string>;

  std::string name;
  std::string type;                        ///< As ONNX spells it: "tensor(float)".
  std::optional<Form> form;                ///< This and the next three may be left undeclared.
  std::optional<DType> key_dtype;          ///< Of a map.
  std::optional<DType> dtype;              ///< Of a tensor, or of those in a sequence or a map.
  std::optional<std::vector<Size>> shape;  ///< Of a tensor, or of each in a sequence.
  bool is_optional = false;
  bool has_default = false;  ///< An initializer gives its value unless a run feeds one.
};

/// A value for the input `name`.
struct Feed {
  std::string_view name;
  Value value;
};

/// A compiled ONNX model. Any number of threads may run it at once, and copies share it.
///
/// It compiles when it is made, for all the sizes that the model declares. A run compiles only if
/// its inputs decide something more, such as a rank or an axis, and that code is kept too.
class Session {
 public:
  explicit Session(const std::filesystem::path& model, const SessionOptions& options = {});

  /// `model` must live as long as the session, which `owner` may see to.
  Session(std::span<const std::byte> model, std::shared_ptr<const void> owner,
          const SessionOptions& options = {});

  const std::vector<Port>& inputs() const;
  const std::vector<Port>& outputs() const;

  /// Throws an `Error` that lists the inputs if none has this name.
  const Port& input(std::string_view name) const;

  /// The values named by `outputs`, which may be any in the main graph, or else all the model's
  /// outputs. Each has memory of its own. The feeds are only read, and only during the call.
  std::vector<Value> run(std::vector<Feed> feeds, std::span<const std::string_view> outputs = {},
                         const RunOptions& options = {}) const;

  /// How many times this session has compiled its model.
  int compilations() const;

  struct State;
  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

}  // namespace braze
#pragma GCC visibility pop
