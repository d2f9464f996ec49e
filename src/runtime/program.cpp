#include "runtime/program.h"

#include "base/ranges.h"

namespace braze {
namespace {

std::string describe(const Operand& operand) {
  return fmt::format("b{}: {}", operand.buffer, operand.type);
}

std::string describe_all(const std::vector<Operand>& operands) {
  return fmt::format("({})", fmt::join(map(operands, describe), ", "));
}

std::string describe_step(const Routine& routine, const Step& step) {
  return std::visit(
      Cases{
          [](const step::Plan& plan) {
            std::string text = "plan";
            for (const step::Plan::Tenant& tenant : plan.tenants) {
              text += fmt::format("\n      {} for steps {} to {}",
                                  describe({tenant.buffer, plan.types[tenant.type]}),
                                  tenant.first_step, tenant.last_step);
            }
            return text;
          },
          [](const step::Check& check) { return "check " + check.check.message; },
          [](const step::Allocate& allocate) { return "allocate " + describe(allocate.operand); },
          [](const step::Extend& extend) {
            return fmt::format("extend input {} to {}", extend.input, describe(extend.operand));
          },
          [](const step::Release& release) { return fmt::format("release b{}", release.buffer); },
          [&](const step::Launch& launch) {
            return fmt::format("launch {}(b{}) {} on {} tasks  // {}", kernel_name(launch.kernel),
                               fmt::join(launch.buffers, ", b"), pick(routine.sizes, launch.sizes),
                               routine.sizes[launch.tasks], launch.name);
          },
          [](const step::Bind& bind) { return fmt::format("s{} = b{}", bind.symbol, bind.buffer); },
          [](const step::Invoke& invoke) {
            std::string text = fmt::format("{} = invoke{}  // {}", describe_all(invoke.results),
                                           describe_all(invoke.arguments), invoke.source);
            for (const Routine& region : invoke.regions) text += "\n" + to_string(region);
            return text;
          },
      },
      step);
}

}  // namespace

std::string kernel_name(int kernel) { return fmt::format("kernel{}", kernel); }

std::vector<BufferId> buffers_of(const Step& step) {
  if (const auto* launch = std::get_if<step::Launch>(&step)) return launch->buffers;
  if (const auto* bind = std::get_if<step::Bind>(&step)) return {bind->buffer};
  const auto* invoke = std::get_if<step::Invoke>(&step);
  return invoke ? map(join(invoke->arguments, invoke->results), &Operand::buffer)
                : std::vector<BufferId>();
}

std::vector<bool> idle_steps(const Routine& routine, const std::vector<bool>& wanted) {
  std::vector<bool> is_needed(routine.buffer_count);
  for (size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) is_needed[routine.outputs[i].buffer] = true;
  }
  std::vector<bool> is_idle(routine.steps.size());
  for (auto i = std::ssize(is_idle) - 1; i >= 0; --i) {
    const auto* launch = std::get_if<step::Launch>(&routine.steps[i]);
    is_idle[i] = launch && !launch->draws_border &&
                 std::ranges::none_of(launch->written, [&](BufferId b) { return is_needed[b]; });
    if (is_idle[i] || (launch && launch->draws_border)) continue;
    for (BufferId buffer : buffers_of(routine.steps[i])) is_needed[buffer] = true;
  }
  return is_idle;
}

std::string to_string(const Routine& routine) {
  std::string text = fmt::format("routine{} {{\n", describe_all(routine.inputs));
  for (size_t i = 0; i < routine.steps.size(); ++i) {
    text += fmt::format("{:4} {}\n", i, describe_step(routine, routine.steps[i]));
  }
  return text + fmt::format("}} return {}\n", describe_all(routine.outputs));
}

}  // namespace braze
