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
              text += fmt::format("\n      {} for steps {} to {}", describe(tenant.operand),
                                  tenant.first_step, tenant.last_step);
            }
            return text;
          },
          [](const step::Check& check) { return "check " + check.check.message; },
          [](const step::Allocate& allocate) { return "allocate " + describe(allocate.operand); },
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

std::string to_string(const Routine& routine) {
  std::string text = fmt::format("routine{} {{\n", describe_all(routine.inputs));
  for (size_t i = 0; i < routine.steps.size(); ++i) {
    text += fmt::format("{:4} {}\n", i, describe_step(routine, routine.steps[i]));
  }
  return text + fmt::format("}} return {}\n", describe_all(routine.outputs));
}

}  // namespace braze
