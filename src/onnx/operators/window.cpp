#include "onnx/operators/window.h"

namespace braze::onnx {
namespace {

enum Padding : uint8_t { kExplicit, kValid, kSameUpper, kSameLower };

Padding padding_of(const Node& n) {
  if (n.string_attr("auto_pad", "").empty()) return kExplicit;
  return static_cast<Padding>(
      n.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

/// `count` numbers, of which `least` is also the default.
Extents read_list(const Node& n, std::string_view name, size_t count, int64_t least) {
  Extents values = n.ints_attr(name);
  if (values.empty()) values.assign(count, least);
  auto in_range = [&](int64_t value) { return least <= value && value <= INT32_MAX; };
  require(values.size() == count && std::ranges::all_of(values, in_range),
          "the attribute \"{}\" is {}, and must be {} numbers from {} to 2^31", name, values, count,
          least);
  return values;
}

/// The window with its explicit padding, if any.
Window read_slides(const Node& n, const Shape& sizes, const Shape& kernel) {
  size_t rank = sizes.size();
  require(kernel.size() == rank, "the kernel {} does not fit the sizes {}", kernel, sizes);
  Extents strides = read_list(n, "strides", rank, 1);
  Extents dilations = read_list(n, "dilations", rank, 1);
  Extents pads = padding_of(n) == kExplicit ? read_list(n, "pads", 2 * rank, 0) : Extents(2 * rank);
  Window window;
  for (size_t a = 0; a < rank; ++a) {
    require_at_most(n.graph(), 1, kernel[a], "a kernel cannot have the size {}", {kernel[a]});
    window.push_back({kernel[a], strides[a], dilations[a], pads[a], pads[rank + a]});
  }
  return window;
}

void share_padding(Slide& slide, const Dim& total, Padding padding) {
  slide.before = padding == kSameUpper ? total / 2 : total - total / 2;
  slide.after = total - slide.before;
}

}  // namespace

Shape image_of(Tensor x) {
  require(x.rank() >= 2, "{} has no batch and channel axes", x.type());
  return part(x.shape(), 2);
}

Window read_window(const Node& n, const Shape& sizes, const Shape& kernel) {
  Window window = read_slides(n, sizes, kernel);
  Padding padding = padding_of(n);
  for (size_t a = 0; a < sizes.size(); ++a) {
    Slide& slide = window[a];
    if (padding == kSameUpper || padding == kSameLower) {
      Dim last_start = (sizes[a] - 1) / slide.stride * slide.stride;
      share_padding(slide, sym::max(last_start + slide.span() - sizes[a], 0), padding);
    } else if (padding == kExplicit && n.flag("ceil_mode")) {
      // Rounding up adds a window, but never one that starts in the padding.
      Dim most = sym::clamp(slide.span() - 1 - slide.after, 0, slide.stride - 1);
      slide.overhang = most;
      Dim reach = (slide.count(sizes[a]) - 1) * slide.stride + slide.span();
      Dim needed = sym::max(reach - slide.before - sizes[a] - slide.after, 0);
      if (needed.is_constant()) slide.overhang = needed;
    }
  }
  return window;
}

Window read_transposed_window(const Node& n, const Shape& sizes, const Shape& kernel) {
  Window window = read_slides(n, sizes, kernel);
  Padding padding = padding_of(n);
  Extents extra = read_list(n, "output_padding", sizes.size(), 0);
  Extents wanted = n.ints_attr("output_shape");
  // Some exporters give the batch and the channels too.
  if (wanted.size() == sizes.size() + 2) wanted = part(wanted, 2);
  require(wanted.empty() || wanted.size() == sizes.size(),
          "the output shape {} does not fit the sizes {}", wanted, sizes);
  for (size_t a = 0; a < sizes.size(); ++a) {
    Slide& slide = window[a];
    if (!wanted.empty() || padding == kSameUpper || padding == kSameLower) {
      Dim full = (sizes[a] - 1) * slide.stride + slide.span() + extra[a];
      Dim excess = full - (wanted.empty() ? sizes[a] * slide.stride : wanted[a]);
      share_padding(slide, sym::max(excess, 0), padding);
      slide.after = excess - slide.before;
    }
    slide.after = slide.after - extra[a];
  }
  return window;
}

Tensor convolve(const Node& n, Tensor x, Tensor weights) {
  return conv(x, weights, read_window(n, image_of(x), image_of(weights)), n.int_attr("group", 1));
}

}  // namespace braze::onnx
