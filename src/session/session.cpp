#include "braze/session.h"

#include "base/error.h"
#include "base/ranges.h"
#include "codegen/targets.h"
#include "session/state.h"

namespace braze {
namespace {

int checked_threads(int count) {
  constexpr int kMostThreads = 1024;
  require(0 <= count && count <= kMostThreads,
          "cannot use {} threads: give 1 to {}, or 0 for all that are available", count,
          kMostThreads);
  return count;
}

Target checked_target(std::string_view name) {
  Target target = find_target(name);
  require(runs_here(target), "this machine cannot run code for the target \"{}\"", name);
  return target;
}

}  // namespace

Session::State::State(Source model, const SessionOptions& options)
    : source(std::move(model)),
      ports(source.outline().graph),
      threads(checked_threads(options.threads)),
      variants(source, checked_target(options.target), threads) {}

Session::Session(const std::filesystem::path& model, const SessionOptions& options)
    : state_(std::make_shared<State>(Source(model), options)) {}

Session::Session(std::span<const std::byte> model, std::shared_ptr<const void> owner,
                 const SessionOptions& options)
    : state_(std::make_shared<State>(Source(model, std::move(owner)), options)) {}

const std::vector<Port>& Session::inputs() const { return state_->ports.inputs(); }
const std::vector<Port>& Session::outputs() const { return state_->ports.outputs(); }
int Session::compilations() const { return state_->variants.compilations(); }

const Port& Session::input(std::string_view name) const {
  return inputs()[state_->ports.input_position(name)];
}

std::vector<Value> Session::run(std::vector<Feed> feeds, std::span<const std::string_view> outputs,
                                const RunOptions& options) const {
  const Ports& ports = state_->ports;
  std::vector<std::string> extra_outputs;
  std::vector<int> positions = map(outputs, [&](std::string_view name) {
    if (auto position = ports.output_position(name)) return *position;
    return static_cast<int>(ports.outputs().size()) + position_in(extra_outputs, std::string(name));
  });
  std::vector<Value> results =
      state_->variants.run(ports.arrange(std::move(feeds)), extra_outputs, positions, options);
  if (outputs.empty()) return results;

  std::vector<bool> taken(results.size());
  return map(positions, [&](int position) {
    const Value& result = results[position];
    if (taken[position]) return Value(result.form, map(result.parts, &Array::clone));
    taken[position] = true;
    return result;
  });
}

}  // namespace braze
