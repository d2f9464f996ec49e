// Reads one digit with the model that digits.py saves. Usage: read_digit digits.onnx
#include <algorithm>
#include <cstdio>

#include "braze/session.h"

constexpr std::string_view kDrawing =
    "  ##### "
    "     ## "
    "    ##  "
    "  ##### "
    "   ##   "
    "   ##   "
    "  ##    "
    "  ##    ";

int main(int count, char** arguments) try {
  braze::Session session(count > 1 ? arguments[1] : "digits.onnx");

  std::vector<float> pixels;
  for (char mark : kDrawing) pixels.push_back(mark == '#' ? 1 : 0);
  std::vector<braze::Value> outputs = session.run({{"pixels", braze::Array::of(pixels, {1, 64})}});

  std::span<float> odds = outputs[0].parts[0].values<float>();
  auto best = std::ranges::max_element(odds);
  std::printf("It is a %td, with odds of %.0f%%.\n", best - odds.begin(), 100 * *best);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
