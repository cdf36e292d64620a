#include "app/beam_config.hpp"

#include <fmt/format.h>

namespace bumpfit {
namespace {

constexpr std::string_view kBeamTemplate = R"(
  "units": "mm",

  // The flat face, on which the dome stands. A larger lens gives the patch a sharper edge.
  "mesh": {{"grid": {{"size": [{size:.6g}, {size:.6g}], "vertices": [385, 385]{outline}}}}},
  "field": {{"detail": {{"cells": 96}}}},

  "losses": [{{
    "type": "caustic",
    // An even patch of this width and height, this far from the dome's top
    "patch": [{width:.6g}, {height:.6g}],
    "size": {width:.6g},
    "distance": {distance:.6g},
    // or polycarbonate, resin, glass
    "material": "{material}",
    // The dome's top starts at 0, this far above the flat face. The LED is {gap:.4g} under that face.
    "thickness": {thickness:.6g},
    "light": {{"position": [{middle:.6g}, {middle:.6g}, {lamp:.6g}], "diameter": {diameter:.6g}{lamp_keys}}}
  }},
  {{"type": "stock", "max": {stock:.6g}}}],

  "export": {{"solid": {{"thickness": {thinnest:.4g}, "formats": ["stl", "step"]}}, "ies": true}})";

}  // namespace

std::string beam_config(const InitOptions& given, const std::string& lamp_keys) {
  // A lens this many times as wide as its LED blurs a patch by a tenth of the distance.
  constexpr double kSizePerLed = 24;
  // These are shares of the lens's width. Across such a gap, 98% of an LED's light enters.
  constexpr double kGapShare = 1.0 / 16;
  constexpr double kStockShare = 13.0 / 24;
  // These are shares of the stock: the dome's height at the start, and the skirt's least.
  constexpr double kDomeShare = 12.0 / 13;
  constexpr double kSkirtShare = 0.04;
  constexpr double kUsualDistance = 3000;
  constexpr double kWidthPerDistance = 2.0 / 3;
  const double diameter = given.lamp_width.value_or(1);
  const double size = given.size.value_or(kSizePerLed * diameter);
  const double gap = given.lamp_distance.value_or(kGapShare * size);
  const double stock = given.stock.value_or(kStockShare * size);
  const double distance = given.distance.value_or(kUsualDistance);
  const double width = given.picture_width.value_or(kWidthPerDistance * distance);
  return fmt::format(
      kBeamTemplate, fmt::arg("size", size),
      fmt::arg("outline", given.is_disc ? R"(, "outline": "disc")" : ""), fmt::arg("width", width),
      fmt::arg("height", given.picture_height.value_or(width)), fmt::arg("distance", distance),
      fmt::arg("material", given.material.value_or("acrylic")), fmt::arg("gap", gap),
      fmt::arg("thickness", kDomeShare * stock), fmt::arg("middle", size / 2),
      fmt::arg("lamp", -kDomeShare * stock - gap), fmt::arg("diameter", diameter),
      fmt::arg("lamp_keys", lamp_keys), fmt::arg("stock", stock),

      fmt::arg("thinnest", kSkirtShare * stock));
}

}  // namespace bumpfit
