// The `braze` command.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "commands.h"

namespace braze::cli {
namespace {

CLI::App& add_command(CLI::App& app, const char* name, const char* description,
                      Arguments& arguments, int (*command)(const Arguments&)) {
  return *app.add_subcommand(name, description)->callback([&arguments, command] {
    throw CLI::RuntimeError(command(arguments));
  });
}

CLI::App& with_model(CLI::App& command, Arguments& arguments) {
  command.add_option("model", arguments.model, "An ONNX file")->required()->type_name("FILE");
  return command;
}

CLI::App& with_inputs(CLI::App& command, Arguments& arguments) {
  auto repeated = [&](const char* name, auto& list, const char* form, const char* description) {
    command.add_option(name, list, description)->type_name(form)->allow_extra_args(false);
  };
  repeated("-i,--input", arguments.files, "NAME=FILE", "Read an input from a .npy file");
  repeated("--shape", arguments.shapes, "NAME=1x128", "Make up an input of this shape");
  repeated("--fill", arguments.fills, "NAME=1,2", "Make up an input that repeats these numbers");
  command.add_option("--threads", arguments.session.threads, "By default, all that are available");
  command.add_option("--target", arguments.session.target, "host, avx512, avx2 or neon");
  return with_model(command, arguments);
}

CLI::App& with_timing(CLI::App& command, Arguments& arguments) {
  command.add_option("--seconds", arguments.seconds, "How long to keep running it")
      ->capture_default_str();
  return with_inputs(command, arguments);
}

int dispatch(int count, char** words) {
  CLI::App app("Compiles ONNX models to machine code, and runs them.", "braze");
  app.set_version_flag("--version", BRAZE_VERSION);
  app.require_subcommand(1);
  Arguments a;

  auto& running = with_inputs(add_command(app, "run", "Run a model once", a, run), a);
  running.add_option("-o,--output", a.folder, "Write each output there as NAME.npy")
      ->type_name("FOLDER");
  running.add_option("--get", a.outputs, "Give this output or intermediate value, not all outputs")
      ->type_name("NAME")
      ->allow_extra_args(false);
  running.add_flag("--sample", a.sample, "Make up the inputs that are not given");

  with_timing(add_command(app, "bench", "Time a model", a, bench), a);

  auto& explaining = with_timing(add_command(app, "explain", "Time each kernel", a, explain), a);
  explaining.add_option("--top", a.top, "List only this many kernels, the slowest first");
  explaining.add_option("--after", a.pass, "Print the IR after this pass instead")
      ->check(CLI::IsMember(compiler_passes()));

  with_model(add_command(app, "check", "List what a model needs and Braze lacks", a, check), a);

  with_inputs(add_command(app, "verify", "Compare compiled code with the reference", a, verify), a)
      .add_option("--tolerance", a.tolerance, "The relative L2 error to allow")
      ->capture_default_str();

  add_command(app, "operators", "List the operators that Braze has, in Markdown", a, operators);

  try {
    app.parse(count, words);
  } catch (const CLI::ParseError& outcome) {
    return app.exit(outcome);
  }
  return 0;
}

}  // namespace
}  // namespace braze::cli

int main(int count, char** words) {
  try {
    return braze::cli::dispatch(count, words);
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "braze: %s\n", error.what());
    return 1;
  }
}
