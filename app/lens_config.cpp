#include "app/lens_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "app/console.hpp"
#include "core/losses/caustic/miss.hpp"

namespace bumpfit {
namespace {

constexpr std::string_view kLensTemplate = R"(
  "units": "mm",

  // Two facets to a cell of the detail. A finer mesh gives smoother dark areas, in larger files.
  // For a plate of your own: {{"file": "plate.obj", "refine": {{"edge": {edge:.2g}}}}}
  "mesh": {{"grid": {{"size": [{width}, {height}], "vertices": [{columns}, {rows}]{outline}}}}},

  // The surface is a lattice of small bumps. With --draft, all is half as fine and much quicker.
  "field": {{"detail": {{"cells": {cells}}}}},

  "losses": [{{
    "type": "caustic",
    "target": {target},
    "resolution": {cells},
    "invert": false,
    // From the lens to the screen. A nearer screen needs a steeper lens.
    "distance": {distance},{optics}
    // Acrylic
    "ior": 1.49,
    // or "back", for a translucent screen
    "view": "front"
  }}{limits}],

  // Add "heightmap": {{"format": "png"}} for a cutter that takes one.
  "export": {{"solid": {{"thickness": {thinnest:.4g}, "formats": ["stl", "step"]}}}})";

constexpr double kUsualSize = 100;
constexpr double kDistancePerSize = 3;
constexpr double kSunDegrees = 0.53;
/// These shares of the stock stay under the lowest point, and lie under a lamp's level start.
constexpr double kThinnestShare = 0.3;
constexpr double kStartShare = 0.7;

/// Returns how many cells the plate needs along its longer side. `blur` is the source's, as a
/// share of the picture.
std::size_t cells_for(double size, double distance, double blur) {
  // A detail narrower than these shares of the two blurs changes nothing that can be seen.
  constexpr double kDiffractionShare = 0.4;
  constexpr double kSourceShare = 0.2;
  constexpr double kGreen = 550e-6;
  // More cells than these make files that a workshop cannot take.
  constexpr std::size_t kMostCells = 512;
  constexpr std::size_t kCellsStep = 32;
  const double details =
      1 / std::hypot(kDiffractionShare * std::sqrt(kGreen * distance) / size, kSourceShare * blur);
  return std::clamp(static_cast<std::size_t>(std::min(details, 1e6)) / kCellsStep * kCellsStep,
                    kCellsStep, kMostCells);
}

void review_blur(const InitOptions& given, const Raster& picture, double distance, double blur) {
  const double excess = blur * kLeastDetails;
  if (excess <= 1) return;
  // Under a lamp the picture shrinks as the screen comes nearer, so it must come nearer still.
  const double nearest =
      distance / (excess + (excess - 1) * distance / given.lamp_distance.value_or(kInfinity));
  const std::string cure = fmt::format("use a --distance of {:.3g} or less", nearest);
  if (blur > 0.5 ||
      lost_to_blur(picture, blur * static_cast<double>(picture.columns)) > kMostLostToBlur) {
    throw InputError(fmt::format(
        "--light: the source blurs the picture past recognition, to {:.0f} details across; {}",
        1 / blur, cure));
  }
  Console(false).show({{}, {"for a sharper picture, " + cure}, {}});
}

}  // namespace

std::string lens_config(const InitOptions& given, const Pixels& pixels, const std::string& target) {
  constexpr std::size_t kShapeResolution = 512;
  const Raster shape = light_of(pixels, kShapeResolution, false);
  const double aspect = static_cast<double>(shape.rows) / static_cast<double>(shape.columns);
  const double width =
      given.size.value_or(given.is_disc ? kUsualSize : kUsualSize / std::max(aspect, 1.0));
  const Point plate{width, given.is_disc ? width : aspect * width};
  const double side = std::max(plate.x, plate.y);
  const double distance = given.distance.value_or(kDistancePerSize * side);
  const double stock = given.stock.value_or(0);
  const double thinnest = given.stock ? kThinnestShare * stock : side / 20;
  const double thickness = given.stock ? kStartShare * stock : 2 * thinnest;

  // The picture fills the plate's shadow, so that no light passes around the part onto it.
  const double lamp = given.lamp_distance.value_or(kInfinity);
  const double shadow = width * (1 + distance / (lamp + thickness));
  const double shown = given.is_disc ? shadow / std::hypot(1, aspect) : shadow;
  const double blur =
      distance / shown *
      (given.is_sunlit ? kSunDegrees * kRadiansPerDegree : given.lamp_width.value_or(0) / lamp);
  review_blur(given, shape, distance, blur);
  const std::size_t cells =
      cells_for(shown * std::max(aspect, 1.0), distance, blur / std::max(aspect, 1.0));
  const auto vertices = [&](double length) {
    return 2 * std::max(std::lround(static_cast<double>(cells) * length / side), 1L) + 1;
  };

  std::string optics;
  if (shown != width)
    optics += fmt::format(
        "\n    // The picture's width, which keeps it inside the plate's shadow\n    \"size\": "
        "{:.5g},",
        shown);
  if (given.is_sunlit) optics += fmt::format("\n    \"light\": {{\"angle\": {}}},", kSunDegrees);
  if (given.lamp_distance) {
    optics += fmt::format(
        "\n    // The top starts level at 0, this far above the flat face. The lamp is on the "
        "plate's axis."
        "\n    \"thickness\": {:.6g},\n    \"light\": {{\"position\": [{}, {}, {:.6g}], "
        "\"diameter\": {}}},",
        thickness, plate.x / 2, plate.y / 2, -lamp - thickness, given.lamp_width.value_or(0));
  }
  std::string limits;
  if (given.stock) limits += fmt::format(",\n  {{\"type\": \"stock\", \"max\": {}}}", stock);
  if (given.cutter)
    limits += fmt::format(",\n  {{\"type\": \"tool_radius\", \"min\": {}}}", *given.cutter);
  // The longest edge of a refined mesh is about this share of a cell.
  constexpr double kEdgePerCell = 0.7;
  return fmt::format(kLensTemplate, fmt::arg("target", target),
                     fmt::arg("edge", kEdgePerCell * side / static_cast<double>(cells)),
                     fmt::arg("width", plate.x), fmt::arg("height", plate.y),
                     fmt::arg("columns", vertices(plate.x)), fmt::arg("rows", vertices(plate.y)),
                     fmt::arg("outline", given.is_disc ? R"(, "outline": "disc")" : ""),
                     fmt::arg("cells", cells), fmt::arg("distance", distance),
                     fmt::arg("optics", optics), fmt::arg("limits", limits),
                     fmt::arg("thinnest", thinnest));
}

}  // namespace bumpfit
