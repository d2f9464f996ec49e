#include "commands.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <set>

#include "braze/npy.h"
#include "inputs.h"
#include "profile.h"

namespace braze::cli {
namespace {

const std::vector<Feed>& shown(const std::vector<Feed>& feeds) {
  for (const auto& [name, value] : feeds) fmt::print("input   {}: {}\n", name, summary(value));
  return feeds;
}

/// Writes values into a folder, under names that are safe there and differ from each other.
class Writer {
 public:
  explicit Writer(std::filesystem::path folder) : folder_(std::move(folder)) {
    create_directories(folder_);
  }

  void write(std::string name, const Value& value) {
    std::ranges::replace(name, '/', '_');
    while (!taken_.insert(name).second) name += '_';
    for (size_t i = 0; i < value.parts.size(); ++i) {
      std::string number = value.form == Form::Tensor ? "" : fmt::format(".{}", i);
      std::filesystem::path path = folder_ / fmt::format("{}{}.npy", name, number);
      write_npy(path, value.parts[i]);
      fmt::print("wrote   {}\n", path.string());
    }
  }

 private:
  std::filesystem::path folder_;
  std::set<std::string> taken_;
};

/// Not from `getrusage`, which counts the process that started this one too.
double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kilobytes = 0;
  status >> kilobytes;
  return kilobytes / 1024;
}

}  // namespace

int run(const Arguments& arguments) {
  Session session(arguments.model, arguments.session);
  bool makes_up = arguments.sample || !arguments.shapes.empty() || !arguments.fills.empty();
  std::vector<Feed> feeds = (makes_up ? all_feeds : read_feeds)(session, arguments);
  std::vector<std::string_view> names(arguments.outputs.begin(), arguments.outputs.end());
  if (names.empty()) {
    for (const Port& port : session.outputs()) names.emplace_back(port.name);
  }
  std::vector<Value> values = session.run(shown(feeds), names);
  for (size_t i = 0; i < names.size(); ++i) {
    fmt::print("output  {}: {}\n", names[i], summary(values[i]));
  }
  if (arguments.folder.empty()) return 0;
  Writer writer(arguments.folder);
  for (size_t i = 0; i < names.size(); ++i) writer.write(std::string(names[i]), values[i]);
  return 0;
}

int bench(const Arguments& arguments) {
  auto start = std::chrono::steady_clock::now();
  Session session(arguments.model, arguments.session);
  std::chrono::duration<double> loading = std::chrono::steady_clock::now() - start;
  Timing timing = time_runs(session, shown(all_feeds(session, arguments)), arguments.seconds);
  fmt::print("load    {:.3f} s\n", loading.count());
  fmt::print("run     {:.4g} ms median of {}; fastest {:.4g} ms; 90% within {:.4g} ms\n",
             timing.median * 1e3, timing.runs, timing.fastest * 1e3, timing.slow * 1e3);
  fmt::print("memory  {:.0f} MB at the peak\n", peak_megabytes());
  return 0;
}

int explain(const Arguments& arguments) {
  Session session(arguments.model, arguments.session);
  std::vector<Feed> feeds = all_feeds(session, arguments);
  if (arguments.pass.empty()) {
    print_profile(profile_runs(session, shown(feeds), arguments.seconds), arguments.top);
  } else {
    fmt::print("{}", ir_after(session, feeds, arguments.pass));
  }
  return 0;
}

int check(const Arguments& arguments) {
  std::vector<std::string> missing = missing_operators(arguments.model);
  if (!missing.empty()) {
    fmt::print("Braze lacks these operators:\n  {}\n", fmt::join(missing, "\n  "));
    return 1;
  }
  bool compiled = Session(arguments.model, arguments.session).compilations() > 0;
  fmt::print("Braze has every operator in the model, which {}.\n",
             compiled ? "compiles" : "will compile at its first run");
  return 0;
}

int verify(const Arguments& arguments) {
  Session session(arguments.model, arguments.session);
  auto mismatch = braze::verify(session, shown(all_feeds(session, arguments)), arguments.tolerance);
  if (!mismatch) {
    fmt::print("Every output agrees with the reference evaluator to {}.\n", arguments.tolerance);
    return 0;
  }
  fmt::print("The first node that differs is \"{}\" ({}), in \"{}\": {}\n", mismatch->node,
             mismatch->op, mismatch->value, mismatch->difference);
  return 1;
}

int operators(const Arguments& /*arguments*/) {
  std::map<std::string, std::vector<std::string>> domains;
  for (const auto& [name, since] : braze::operators()) {
    size_t dot = name.rfind('.');
    domains[dot == std::string::npos ? "ai.onnx" : name.substr(0, dot)].push_back(
        fmt::format("| {} | {} |", name.substr(dot + 1), since));
  }
  fmt::print(
      "# Operators\n\n"
      "This page is the output of `braze operators`. Braze has each operator from the opset shown "
      "to the newest.\n`braze check model.onnx` lists those that a model needs and Braze lacks.\n");
  for (const auto& [domain, rows] : domains) {
    fmt::print("\n## {} ({})\n\n| Operator | From opset |\n| --- | --- |\n{}\n", domain,
               rows.size(), fmt::join(rows, "\n"));
  }
  return 0;
}

}  // namespace braze::cli
