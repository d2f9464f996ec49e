#include "loop/builder.h"

#include "base/hash.h"
#include "base/ranges.h"

namespace braze::loop {

Kernel Builder::finish(int buffer_count) {
  kernel_.buffer_count = buffer_count;
  return std::move(kernel_);
}

Value Builder::append(int depth, Instruction instruction) {
  auto id = static_cast<ValueId>(kernel_.values.size());
  kernel_.values.push_back(std::move(instruction));
  homes_.push_back(scopes_[depth].block);
  kernel_.blocks[scopes_[depth].block].body.push_back(id);
  return {this, id};
}

Value Builder::pure(Instruction instruction) {
  int home = instruction.opcode == Opcode::Load ? scopes_.back().floor : 0;
  uint64_t key = mix(0, instruction.opcode, instruction.scalar, instruction.number);
  for (ValueId operand : instruction.operands) {
    home = std::max(home, depth({this, operand}));
    key = mix(key, operand);
  }
  auto& known = scopes_.at(home).known;
  for (auto [same, end] = known.equal_range(key); same != end; ++same) {
    if (kernel_.values[same->second] == instruction) return {this, same->second};
  }
  Value value = append(home, std::move(instruction));
  known.emplace(key, value.id);
  return value;
}

Value Builder::effect(Instruction instruction) {
  return append(static_cast<int>(scopes_.size()) - 1, std::move(instruction));
}

Value Builder::constant(Scalar value, int lanes) {
  return pure({Opcode::Constant, value.dtype, lanes, {}, {}, static_cast<int64_t>(value.bits)});
}

Value Builder::splat(Value x, int lanes) {
  if (x->lanes == lanes) return x;
  if (x->opcode != Opcode::Constant) return pure({Opcode::Splat, x->dtype, lanes, {x.id}});
  return constant({x->dtype, static_cast<uint64_t>(x->number)}, lanes);
}

Value Builder::apply(ScalarOp op, Values operands, DType result) {
  if (op != ScalarOp::Cast && op != ScalarOp::Bitcast) {
    result = is_comparison(op) ? DType::Bool : operands.back()->dtype;
  } else if (operands[0]->dtype == result) {
    return operands[0];
  }
  int lanes = 1;
  for (Value operand : operands) lanes = std::max(lanes, operand->lanes);
  auto ids = map(operands, [&](Value operand) { return splat(operand, lanes).id; });
  return pure({Opcode::Apply, result, lanes, std::move(ids), op});
}

Value Builder::shuffle(Value a, Value b, const std::function<int(int)>& source) {
  return pure({.opcode = Opcode::Shuffle,
               .dtype = a->dtype,
               .lanes = a->lanes,
               .operands = {a.id, b.id},
               .pattern = map(interval(0, a->lanes), source)});
}

Value Builder::fold(ScalarOp combiner, Value x) {
  return x->lanes == 1 ? x : pure({Opcode::Fold, x->dtype, 1, {x.id}, combiner});
}

int Builder::open(bool is_floor) {
  int block = static_cast<int>(kernel_.blocks.size());
  int depth = static_cast<int>(scopes_.size());
  kernel_.blocks.emplace_back();
  depths_.push_back(depth);
  scopes_.push_back({block, is_floor ? depth : scopes_.back().floor});
  return block;
}

// A block's instruction is added when the block closes, after all that was hoisted out of it.
void Builder::when(Value condition, const std::function<void()>& body, Opcode how) {
  int block = open(true);
  body();
  scopes_.pop_back();
  effect({.opcode = how, .operands = {condition.id}, .number = block});
}

Values Builder::loop(Value begin, Value end, const Values& initial,
                     const std::function<Values(Value, const Values&)>& body) {
  auto like_initial = [&](Opcode opcode, const std::vector<ValueId>& operands, int64_t number) {
    return map(initial, [&](Value x) {
      return effect({opcode, x->dtype, x->lanes, operands, {}, number++});
    });
  };
  int block = open(false);
  Value counter = effect({Opcode::Parameter});
  Values next = body(counter, like_initial(Opcode::Parameter, {}, 1));
  kernel_.blocks[block].yields = map(next, &Value::id);
  scopes_.pop_back();
  Value whole = effect({.opcode = Opcode::Loop,
                        .operands = map(join(Values{begin, end}, initial), &Value::id),
                        .number = block});
  return like_initial(Opcode::Result, {whole.id}, 0);
}

void Builder::interleave(const std::function<void()>& body) {
  auto first = std::ssize(kernel_.blocks[scopes_.back().block].body);
  body();
  std::span added = std::span(kernel_.blocks[scopes_.back().block].body).subspan(first);
  // Counted back from the stores, which keep their order, so that nothing is made long before use.
  std::unordered_map<ValueId, int> lead;
  for (auto id = added.rbegin(); id != added.rend(); ++id) {
    const Instruction& it = kernel_.values[*id];
    if (it.has_block()) return;
    for (ValueId operand : it.operands) lead[operand] = std::max(lead[operand], lead[*id] + 1);
  }
  std::ranges::sort(added, {}, [&](ValueId id) { return std::pair(-lead[id], id); });
}

void Builder::hoist(int depth, const std::function<void()>& body) {
  auto first_left = scopes_.begin() + std::max(depth, scopes_.back().floor) + 1;
  std::vector<Scope> left(std::make_move_iterator(first_left),
                          std::make_move_iterator(scopes_.end()));
  scopes_.erase(first_left, scopes_.end());
  body();
  std::ranges::move(left, std::back_inserter(scopes_));
}

bool Builder::is_in_scope(Value x) const {
  return depth(x) < std::ssize(scopes_) && scopes_[depth(x)].block == homes_[x.id];
}

// Shuffles within 16 bytes are the cheap ones, so small squares turn first, and then change places.
Values transpose(Values rows) {
  auto count = static_cast<int>(rows.size());
  int side = std::min(count, 4);
  // Transposes `n` rows that lie `unit` apart, as matrices of elements of `unit` lanes.
  auto turn = [&](int first, int n, int unit) {
    for (int round = 1; round < n; round *= 2) {
      Values old = rows;
      for (int i = 0; i < n; ++i) {
        auto source = [&](int lane) {
          int element = lane / unit % n;
          return element % 2 * count + lane + (i % 2 * n / 2 + element / 2 - element) * unit;
        };
        rows[first + i * unit] = rows[0].builder->shuffle(
            old[first + i / 2 * unit], old[first + (i / 2 + n / 2) * unit], source);
      }
    }
  };
  for (int first = 0; first < count; first += side) turn(first, side, 1);
  for (int first = 0; first < side; ++first) turn(first, count / side, side);
  return rows;
}

}  // namespace braze::loop
