#include "schedule/lifetimes.h"

#include "base/mapped_file.h"
#include "base/ranges.h"

namespace braze::schedule {
namespace {

/// The kernels that draw it, and their sizes.
using Border = std::vector<std::pair<int, std::vector<SizeId>>>;

struct Life {
  enum class Memory : uint8_t { Arena, Output, Borrowed, Released };
  Memory memory = Memory::Arena;
  int first = -1, last = -1;
  Border border;
};

std::vector<Life> lives_in(const Routine& routine, const std::vector<Type>& buffers) {
  using enum Life::Memory;
  std::vector<Life> lives(buffers.size());
  for (const Operand& output : routine.outputs) lives[output.buffer].memory = Output;
  for (const Operand& input : routine.inputs) lives[input.buffer].memory = Borrowed;
  for (const auto& [buffer, array] : routine.constants) {
    lives[buffer].memory = is_mapped_file(array.owner()) ? Released : Borrowed;
  }
  for (int i = 0; i < std::ssize(routine.steps); ++i) {
    for (BufferId buffer : buffers_of(routine.steps[i])) {
      lives[buffer].first = lives[buffer].first < 0 ? i : lives[buffer].first;
      lives[buffer].last = i;
    }
    if (const auto* extend = std::get_if<step::Extend>(&routine.steps[i]))
      lives[extend->operand.buffer].memory = Borrowed;
    const auto* launch = std::get_if<step::Launch>(&routine.steps[i]);
    if (launch && launch->draws_border)
      lives[launch->buffers[0]].border.emplace_back(launch->kernel, launch->sizes);
    const auto* invoke = std::get_if<step::Invoke>(&routine.steps[i]);
    if (!invoke) continue;
    for (const auto& [buffer, type] : invoke->results) {
      // Kernels copy pointers to strings, so the strings must stay.
      bool stays = lives[buffer].memory == Output || type.dtype == DType::String;
      lives[buffer].memory = stays ? Borrowed : Released;
    }
  }
  return lives;
}

}  // namespace

void plan_memory(Routine& routine, const std::vector<Type>& buffers) {
  using enum Life::Memory;
  std::vector<Life> lives = lives_in(routine, buffers);
  std::vector<Step> steps;
  size_t plan = 0;
  std::vector<std::pair<Type, Border>> borders;
  for (int i = 0; i < std::ssize(routine.steps); ++i) {
    std::vector<BufferId> touched;
    for (BufferId buffer : buffers_of(routine.steps[i])) position_in(touched, buffer);
    for (BufferId buffer : filter(touched, [&](BufferId b) { return lives[b].first == i; })) {
      Operand operand{buffer, buffers[buffer]};
      if (lives[buffer].memory == Output) steps.emplace_back(step::Allocate{operand});
      if (lives[buffer].memory == Arena) {
        const Border& drawn = lives[buffer].border;
        int border = drawn.empty() ? 0 : 1 + position_in(borders, std::pair(operand.type, drawn));
        auto& own = std::get<step::Plan>(steps[plan]);
        own.tenants.push_back(
            {buffer, position_in(own.types, operand.type), i, lives[buffer].last, border});
      }
    }
    if (std::holds_alternative<step::Plan>(routine.steps[i])) plan = steps.size();
    steps.push_back(std::move(routine.steps[i]));
    for (BufferId buffer : filter(touched, [&](BufferId b) { return lives[b].last == i; })) {
      if (lives[buffer].memory == Released) steps.emplace_back(step::Release{buffer});
    }
  }
  routine.steps = std::move(steps);
}

}  // namespace braze::schedule
