#include "onnx/inputs.h"

#include <utility>

#include "graph/evaluate.h"
#include "graph/fold.h"

namespace braze::onnx {
namespace {

using Kind = DeclaredType::Kind;

const DeclaredType& innermost(const DeclaredType& type) {
  return type.element.empty() ? type : innermost(type.element[0]);
}

int id_of(const sym::Expr& symbol) { return symbol.atom()->id; }

/// Calls `visit` on the id of each symbol in `x`.
void for_each_symbol(const sym::Expr& x, const std::function<void(int)>& visit) {
  for_each_atom(x, [&](const sym::AtomPtr& atom) {
    if (atom->kind == sym::Atom::Kind::Symbol) visit(atom->id);
  });
}

/// The nodes of `graph` that `wanted` and `symbols` depend on, in order. An input counts only for
/// its elements. `symbols` is left with those that come from an input or from outside.
std::vector<NodeId> cone_of(const Graph& graph, std::set<NodeId> wanted, std::set<int>& symbols) {
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    const braze::Node& node = graph[id];
    if (node.op == Op::Input) continue;
    auto is_needed = [&](const sym::Expr& symbol) { return symbols.contains(id_of(symbol)); };
    if (std::ranges::any_of(node.binds, is_needed)) wanted.insert(id);
    if (!wanted.contains(id)) continue;
    wanted.insert(node.inputs.begin(), node.inputs.end());
    for_each_expr(node, [&](const sym::Expr& x) {
      for_each_symbol(x, [&](int symbol) { symbols.insert(symbol); });
    });
    for (const sym::Expr& symbol : node.binds) symbols.erase(id_of(symbol));
  }
  return {wanted.begin(), wanted.end()};
}

/// The value of `x`, whose `cone` holds no input.
Array evaluate_cone(Tensor x, const std::vector<NodeId>& cone) {
  auto closed = x.graph().sibling();
  std::map<NodeId, NodeId> moved;
  for (NodeId id : cone) {
    braze::Node node = x.graph()[id];
    for (NodeId& input : node.inputs) input = moved.at(input);
    moved[id] = closed->add(std::move(node)).id();
  }
  closed->outputs = {moved.at(x.id())};
  ThreadPool caller(1);
  return evaluate(*closed, {}, caller).at(0);
}

}  // namespace

Inputs::Inputs(const GraphDef& model, std::optional<Feeds> example, const Pins& pins, Graph& graph,
               Interface& interface)
    : model_(model),
      example_(example),
      ignores_names_(pins.ignores_names),
      graph_(graph),
      interface_(interface) {
  for (int input = 0; input < std::ssize(model.inputs); ++input) {
    values_.push_back(add(input, pins));
  }
  interface.symbol_count = graph.symbol_count();
}

const Value& Inputs::example_of(int input, std::string_view need) const {
  if (example_) return (*example_)[input];
  throw NeedsExample(
      fmt::format("compiling needs the {} of input \"{}\"", need, model_.inputs[input].name));
}

Traced Inputs::add(int input, const Pins& pins) {
  const auto& [name, declared] = model_.inputs[input];
  Interface::Input& described = interface_.inputs.emplace_back();
  auto fallback = model_.initializers.find(name);
  bool is_fed = example_ && (*example_)[input].form != Form::None;
  if (!is_fed && fallback != model_.initializers.end()) {
    return prim::constant(graph_, fallback->second);
  }
  if (!example_ && declared.kind == Kind::Tensor && declared.dtype && declared.shape) {
    described = {Form::Tensor, {type_of(declared, nullptr, false)}};
    return add_part(input, described.parts[0]);
  }

  const Value& example = example_of(input, "type and rank");
  require(is_fed || declared.kind == Kind::Optional, "input \"{}\" is missing", name);
  bool is_constant = pins.values.contains(input);
  bool is_tensor = example.form == Form::Tensor;
  described.form = example.form;
  Traced traced(example.form, {});
  for (const Array& part : example.parts) {
    Type type = type_of(is_tensor ? innermost(declared) : DeclaredType(), &part,
                        is_constant || pins.shapes.contains(input));
    described.parts.push_back(type);
    if (is_constant) described.fixed_parts.push_back(part.clone());
    traced.parts.push_back(is_constant ? prim::constant(graph_, described.fixed_parts.back())
                                       : add_part(input, type));
  }
  return traced;
}

Type Inputs::type_of(const DeclaredType& declared, const Array* example, bool pinned) {
  if (pinned) return {example->dtype(), to_shape(example->shape())};
  Type type{example ? example->dtype() : *declared.dtype, {}};
  size_t rank = example ? example->shape().size() : declared.shape->size();
  for (size_t axis = 0; axis < rank; ++axis) {
    Size size = declared.shape && declared.shape->size() == rank ? (*declared.shape)[axis] : Size();
    int64_t actual = example ? example->shape()[axis] : size.number.value_or(0);
    require(actual <= sym::kSizes.hi, "an input declares a size of {}, over the limit of 2^48",
            actual);
    type.shape.push_back(size.number == actual ? Dim(actual) : symbol_for(size.name, actual));
  }
  return type;
}

Dim Inputs::symbol_for(const std::string& name, int64_t example) {
  auto known = named_.find(name);
  if (known != named_.end() && example_sizes_[id_of(known->second)] == example)
    return known->second;
  example_sizes_.push_back(example);
  Dim symbol = graph_.new_symbol();
  if (!name.empty() && name != "?" && !ignores_names_) named_.emplace(name, symbol);
  return symbol;
}

Tensor Inputs::add_part(int input, const Type& type) {
  sym::Exprs binds;
  for (const Dim& size : type.shape) {
    if (size.is_constant() || id_of(size) < symbols_bound_) continue;
    binds.push_back(size);
    ++symbols_bound_;
  }
  owners_.push_back(input);
  return graph_.add_input(type, binds);
}

int64_t Inputs::settle(const Region& region, const Dim& size) {
  if (size.is_constant()) return size.offset();
  bool is_of_inputs = true;
  for_each_symbol(size, [&](int id) { is_of_inputs &= id < interface_.symbol_count; });
  if (!is_of_inputs) return settle(region, from_size(region.graph, size)).values<int64_t>()[0];
  if (!example_) throw NeedsExample("compiling needs the sizes of the inputs");
  int64_t value = evaluate(size, example_sizes_);
  position_in(interface_.fixed_sizes, {size, value});
  return value;
}

Array Inputs::settle(const Region& region, Tensor x) {
  if (auto known = known_value(x)) return known->clone();
  std::set<int> symbols;
  std::set<NodeId> wanted{x.id()};
  std::vector<NodeId> cone = cone_of(region.graph, wanted, symbols);
  auto is_input = [&](NodeId id) { return region.graph[id].op == Op::Input; };
  if (symbols.empty() && std::ranges::none_of(cone, is_input)) return evaluate_cone(x, cone);

  Pins pins;
  for (const Region* level = &region; level; level = level->outer) {
    cone = cone_of(level->graph, std::exchange(wanted, {}), symbols);
    for (NodeId id : level->graph.inputs()) {
      const braze::Node& input = level->graph[id];
      bool for_elements = std::ranges::binary_search(cone, id);
      bool for_shape = std::ranges::any_of(
          input.binds, [&](const sym::Expr& symbol) { return symbols.contains(id_of(symbol)); });
      if (!for_elements && !for_shape) continue;
      if (!level->outer) {
        (for_elements ? pins.values : pins.shapes).insert(owners_[input.number]);
        example_of(owners_[input.number], for_elements ? "value" : "shape");
      } else if (Tensor argument = level->arguments[input.number]) {
        wanted.insert(argument.id());
      } else {
        throw VariesInLoop("a rank or an axis depends on a value that a loop changes");
      }
    }
  }
  require(!pins.values.empty() || !pins.shapes.empty(),
          "a rank or an axis depends on a value that is computed outside its branch or loop");
  throw pins;  // NOLINT(hicpp-exception-baseclass): no handler of errors may catch it.
}

}  // namespace braze::onnx
