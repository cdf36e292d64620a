#include "app/lens_config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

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
    "invert": false,{optics}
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

/// The part that a picture and the options ask for.
struct Blank {
  Raster shape;
  double aspect;  ///< This is the picture's height over its width.
  Point plate;
  double side;  ///< This is the plate's longer one.
  double thinnest, thickness;
  double lamp;    ///< This is its distance, which is infinite for parallel light.
  double spread;  ///< The source is this many radians wide.

  Blank(const InitOptions& given, const Pixels& pixels) {
    constexpr std::size_t kShapeResolution = 512;
    shape = light_of(pixels, kShapeResolution, false);
    aspect = static_cast<double>(shape.rows) / static_cast<double>(shape.columns);
    const double width =
        given.size.value_or(given.is_disc ? kUsualSize : kUsualSize / std::max(aspect, 1.0));
    plate = {width, given.is_disc ? width : aspect * width};
    side = std::max(plate.x, plate.y);
    thinnest = given.stock ? kThinnestShare * *given.stock : side / 20;
    thickness = given.stock ? kStartShare * *given.stock : 2 * thinnest;
    lamp = given.lamp_distance.value_or(kInfinity);
    spread =
        given.is_sunlit ? kSunDegrees * kRadiansPerDegree : given.lamp_width.value_or(0) / lamp;
  }
};

/// Where the screen stands, and what the picture on it is like.
struct Throw {
  double distance, width;
  double blur;  ///< This is the source's, as a share of the width.
};

/// A screen that meets the light at an angle stretches the blur by `slant`. By default it comes as
/// near as a sharp picture needs, but not within `nearest` times the plate's side.
Throw throw_for(const InitOptions& given, const Blank& blank, double slant, double nearest) {
  // Lettering is legible with this many details across the picture.
  constexpr double kEnoughDetails = 72;
  constexpr double kStepPerSide = 0.05;
  const auto at = [&](double distance) {
    // The picture fills the plate's shadow, so that no light passes around the part onto it.
    const double shadow = blank.plate.x * (1 + distance / (blank.lamp + blank.thickness));
    const double width =
        given.picture_width.value_or(given.is_disc ? shadow / std::hypot(1, blank.aspect) : shadow);
    return Throw{distance, width, slant * blank.spread * distance / width};
  };
  if (given.distance) return at(*given.distance);
  // A picture that is wider than the plate needs a longer way, or slopes that are too steep.
  const double reach =
      blank.side * std::max(given.picture_width.value_or(0) / blank.plate.x - 1, 1.0);
  Throw chosen = at(kDistancePerSize * reach);
  while (chosen.blur * kEnoughDetails > 1 && chosen.distance > (nearest + kStepPerSide / 2) * reach)
    chosen = at(chosen.distance - kStepPerSide * reach);
  return chosen;
}

void review_blur(const InitOptions& given, const Blank& blank, const Throw& light) {
  const double excess = light.blur * kLeastDetails;
  if (excess <= 1) return;
  // Under a lamp the picture shrinks as the screen comes nearer, so it must come nearer still.
  const double shrinking = given.picture_width ? 0 : light.distance / blank.lamp;
  const std::string cure = fmt::format("use a --distance of {:.3g} or less",
                                       light.distance / (excess + (excess - 1) * shrinking));
  if (light.blur > 0.5 ||
      lost_to_blur(blank.shape, light.blur * static_cast<double>(blank.shape.columns)) >
          kMostLostToBlur) {
    throw InputError(fmt::format(
        "--light: the source blurs the picture past recognition, to {:.0f} details across; {}",
        1 / light.blur, cure));
  }
  Console(false).show({{}, {"for a sharper picture, " + cure}, {}});
}

/// `optics` are the caustic's keys for its screen, its light and its material.
std::string part_config(const InitOptions& given, const Blank& blank, const Throw& light,
                        const std::string& target, const std::string& optics) {
  review_blur(given, blank, light);
  const double tall = std::max(blank.aspect, 1.0);
  const std::size_t cells = cells_for(light.width * tall, light.distance, light.blur / tall);
  const auto vertices = [&](double length) {
    return 2 * std::max(std::lround(static_cast<double>(cells) * length / blank.side), 1L) + 1;
  };
  std::string limits;
  if (given.stock) limits += fmt::format(",\n  {{\"type\": \"stock\", \"max\": {}}}", *given.stock);
  if (given.cutter)
    limits += fmt::format(",\n  {{\"type\": \"tool_radius\", \"min\": {}}}", *given.cutter);
  // The longest edge of a refined mesh is about this share of a cell.
  constexpr double kEdgePerCell = 0.7;
  return fmt::format(
      kLensTemplate, fmt::arg("target", target),
      fmt::arg("edge", kEdgePerCell * blank.side / static_cast<double>(cells)),
      fmt::arg("width", blank.plate.x), fmt::arg("height", blank.plate.y),
      fmt::arg("columns", vertices(blank.plate.x)), fmt::arg("rows", vertices(blank.plate.y)),
      fmt::arg("outline", given.is_disc ? R"(, "outline": "disc")" : ""), fmt::arg("cells", cells),
      fmt::arg("optics", optics), fmt::arg("limits", limits), fmt::arg("thinnest", blank.thinnest));
}

}  // namespace

std::string lens_config(const InitOptions& given, const Pixels& pixels, const std::string& target,
                        const std::string& lamp_keys) {
  // A nearer screen than this many times the size would need a block, and not a plate. Under a lamp
  // the top is steeper, and the picture shrinks with its blur, so coming nearer gains less.
  constexpr double kNearest = 1.5;
  constexpr double kNearestUnderALamp = 2.5;
  const Blank blank(given, pixels);
  const Throw light =
      throw_for(given, blank, 1, given.lamp_distance ? kNearestUnderALamp : kNearest);
  std::string optics = fmt::format(R"(
    // From the lens to the screen. A nearer screen needs a steeper lens.
    "distance": {:.6g},)",
                                   light.distance);
  if (light.width != blank.plate.x) {
    optics += fmt::format(R"(
    // The picture's width. Beyond the plate's shadow, light from around the plate falls on it.
    "size": {:.5g},)",
                          light.width);
  }
  if (given.is_sunlit) optics += fmt::format("\n    \"light\": {{\"angle\": {}}},", kSunDegrees);
  if (given.lamp_distance) {
    optics += fmt::format(R"(
    // The top starts level at 0, this far above the flat face. The lamp is on the plate's axis.
    "thickness": {:.6g},
    "light": {{"position": [{}, {}, {:.6g}], "diameter": {}{}}},)",
                          blank.thickness, blank.plate.x / 2, blank.plate.y / 2,
                          -blank.lamp - blank.thickness, given.lamp_width.value_or(0), lamp_keys);
  }
  optics += given.material ? fmt::format("\n    \"material\": \"{}\",", *given.material) : R"(
    // Acrylic. With "material": "acrylic" in its place, the preview also shows the colour fringes.
    "ior": 1.49,)";
  return part_config(given, blank, light, target, optics);
}

std::string mirror_config(const InitOptions& given, const Pixels& pixels, const std::string& target,
                          const std::string& lamp_keys) {
  // Nearer than this many times its size, the screen would stand on the mirror's edge.
  constexpr double kNearest = 1;
  constexpr double kSlant = std::numbers::sqrt2;
  InitOptions lit = given;
  lit.is_sunlit = !given.lamp_distance;
  const Blank blank(lit, pixels);
  const Throw light = throw_for(lit, blank, kSlant, kNearest);
  const Point middle = 0.5 * blank.plate;
  const double way = light.distance / kSlant;
  if (way <= middle.y) {
    throw InputError(fmt::format("--distance: puts the screen on the mirror; use over {:.3g}",
                                 kSlant * middle.y));
  }
  const std::string source =
      lit.is_sunlit ? fmt::format(R"("direction": [0, 1, -1], "angle": {})", kSunDegrees)
                    : fmt::format(R"("position": [{}, {:.6g}, {:.6g}], "diameter": {}{})", middle.x,
                                  middle.y - blank.lamp / kSlant, blank.lamp / kSlant,
                                  given.lamp_width.value_or(0), lamp_keys);
  return part_config(given, blank, light, target,
                     fmt::format(R"(
    // The mirror lies level. Its light comes from 45 degrees above, and goes on to an upright screen.
    "surface": "mirror",
    "light": {{{}}},
    // The screen faces the source, so it needs a shade above it. "size" is the picture's width.
    "screen": {{"center": [{}, {:.6g}, {:.6g}], "normal": [0, -1, 0], "up": [0, 0, 1], "size": {:.5g}}},)",
                                 source, middle.x, middle.y + way, way, light.width));
}

}  // namespace bumpfit
