// RNN, GRU and LSTM. The input's share of every gate is one product before the loop.
#include "onnx/operators/activation_by_name.h"
#include "ops/expect.h"
#include "ops/recurrence.h"

namespace braze::onnx {
namespace {

/// What a cell sees in one step of one direction.
struct Cell {
  const Node& n;
  Tensor input;      ///< [batch, gates * hidden], with the biases that can be added early.
  Tensors state;     ///< Each [batch, hidden].
  Tensor weights;    ///< [gates * hidden, hidden]
  Tensor late_bias;  ///< What a GRU adds inside its reset gate, or null.
  Tensor peepholes;  ///< Or null.
  std::span<const Activation> activations;

  /// `h` times the recurrent weights of `count` gates from `first` on.
  Tensor feedback(Tensor h, int first, int count) const {
    const Dim& hidden = weights.dim(1);
    return matmul(h, swap_axes(narrow(weights, 0, first * hidden, count * hidden), 0, 1));
  }

  Tensor activate(int which, Tensor x) const {
    if (!n.has("clip")) return activations[which](x);
    double limit = n.float_attr("clip", 0);
    return activations[which](clip(x, -limit, limit));
  }
};

Tensors plain_cell(const Cell& cell) {
  return {cell.activate(0, cell.input + cell.feedback(cell.state[0], 0, 1))};
}

Tensors gru_cell(const Cell& cell) {
  Tensor h = cell.state[0];
  bool resets_late = cell.n.flag("linear_before_reset");
  int early = resets_late ? 3 : 2;
  Tensors inputs = split_evenly(cell.input, 1, 3);
  Tensors fed = split_evenly(cell.feedback(h, 0, early), 1, early);
  Tensor update = cell.activate(0, inputs[0] + fed[0]);
  Tensor reset = cell.activate(0, inputs[1] + fed[1]);
  Tensor past =
      resets_late ? reset * affine(fed[2], {}, cell.late_bias) : cell.feedback(reset * h, 2, 1);
  return {(1 - update) * cell.activate(1, inputs[2] + past) + update * h};
}

Tensors lstm_cell(const Cell& cell) {
  enum Gate { kInput, kOutput, kForget, kCandidate };
  Tensors sums = split_evenly(cell.input + cell.feedback(cell.state[0], 0, 4), 1, 4);
  auto gate = [&](Gate which, Tensor memory) {
    if (!cell.peepholes) return cell.activate(0, sums[which]);
    return cell.activate(0, sums[which] + split_evenly(cell.peepholes, 0, 3)[which] * memory);
  };
  Tensor admit = gate(kInput, cell.state[1]);
  Tensor keep = cell.n.flag("input_forget") ? 1 - admit : gate(kForget, cell.state[1]);
  Tensor memory = keep * cell.state[1] + admit * cell.activate(1, sums[kCandidate]);
  return {gate(kOutput, memory) * cell.activate(2, memory), memory};
}

struct Kind {
  int gates;
  int states;
  std::vector<std::string> activations;
  Tensors (*cell)(const Cell&);
};

std::vector<Activation> read_activations(const Node& n, const Kind& kind, int directions) {
  std::vector names = n.strings_attr("activations", join(kind.activations, kind.activations));
  size_t needed = directions * kind.activations.size();
  require(names.size() >= needed, "{} activations are needed, but {} are named", needed,
          names.size());
  auto queue = [&](std::string_view name) {
    std::vector<float> values = n.floats_attr(name);
    return std::deque(values.begin(), values.end());
  };
  std::deque alphas = queue("activation_alpha");
  std::deque betas = queue("activation_beta");
  return map(names,
             [&](const std::string& name) { return activation_by_name(name, alphas, betas); });
}

/// bool[steps, batch, 1]: whether each sequence reaches each step.
Tensor read_activity(const Node& n, Tensor x) {
  Tensor lengths = cast(with_shape(n[4], {x.dim(1)}, "sequence_lens and the batch"), DType::I64);
  require_all((lengths >= 0) & (lengths <= x.dim(0)), "a length is negative or past the last step");
  return along(arange(n.graph(), x.dim(0)), 0, 3) < along(lengths, 1, 3);
}

Tensors recurrent(const Node& n, const Kind& kind) {
  int direction = n.choice("direction", {"forward", "reverse", "bidirectional"});
  int directions = direction == 2 ? 2 : 1;
  int batch_axis = n.flag("layout") ? 0 : 1;
  Tensor x = swap_axes(with_rank(n[0], 3, "X"), batch_axis, 1);
  Dim hidden = n.has("hidden_size") ? n.int_attr("hidden_size") : n[2].dim(-1);
  Dim width = kind.gates * hidden;
  std::vector activations = read_activations(n, kind, directions);
  Tensor is_active = n.has_input(4) ? read_activity(n, x) : Tensor();

  auto run = [&](int d) {
    auto own = [&](int input, const Shape& shape, std::string_view name, int axis = 0) {
      if (input > 2 && !n.has_input(input)) return Tensor();
      Tensor both = swap_axes(n[input], 0, axis);
      return at(with_shape(both, join(Shape{directions}, shape),
                           fmt::format("{} and its expected shape", name)),
                0, d);
    };
    Tensor inputs = matmul(x, swap_axes(own(1, {width, x.dim(2)}, "W"), 0, 1));
    Tensor late_bias;
    if (Tensor bias = own(3, {2 * width}, "B")) {
      Dim late = n.flag("linear_before_reset") ? hidden : 0;
      Tensors parts = split(bias, 0, {width, width - late, late});
      inputs = inputs + (parts[0] + pad(parts[1], {0}, {late}));
      if (late != 0) late_bias = parts[2];
    }
    Tensors initial = map(interval(5, 5 + kind.states), [&](int input) {
      Tensor given = own(input, {x.dim(1), hidden}, "an initial state", 1 - batch_axis);
      return given ? given : zeros(n.graph(), {x.dtype(), {x.dim(1), hidden}});
    });
    Tensors fixed{own(2, {width, hidden}, "R"), late_bias, own(7, {3 * hidden}, "P")};
    auto step = [&](const Moment& now) {
      Tensors next =
          kind.cell({n, now.slices[0], now.state, now.fixed[0], now.fixed[1], now.fixed[2],
                     std::span(activations).subspan(d * kind.activations.size())});
      Tensor output = next[0];
      if (Tensor goes_on = now.slices[1]) {
        output = where(goes_on, output, 0);
        for (int i = 0; i < kind.states; ++i) next[i] = where(goes_on, next[i], now.state[i]);
      }
      return n.wants_output(0) ? join(next, Tensors{output}) : next;
    };
    return recur(initial, {inputs, is_active}, fixed, step, direction == 1 || d == 1);
  };

  std::vector<Tensors> runs = map(interval(0, directions), run);
  auto stacked = [&](int result, int axis) {
    return stack(map(runs, [&](const Tensors& results) { return results[result]; }), axis);
  };
  Tensor all = n.wants_output(0) ? move_axis(stacked(kind.states, 1), 2, 2 * batch_axis) : Tensor();
  return join(Tensors{all},
              map(interval(0, kind.states), [&](int i) { return stacked(i, 1 - batch_axis); }));
}

constexpr Operator kRecurrent[] = {
    {"RNN", 7, [](const Node& n) { return recurrent(n, {1, 1, {"Tanh"}, plain_cell}); }},
    {"GRU", 7, [](const Node& n) { return recurrent(n, {3, 1, {"Sigmoid", "Tanh"}, gru_cell}); }},
    {"LSTM", 7,
     [](const Node& n) { return recurrent(n, {4, 2, {"Sigmoid", "Tanh", "Tanh"}, lstm_cell}); }},
};

}  // namespace

Operators recurrent_operators() { return kRecurrent; }

}  // namespace braze::onnx
