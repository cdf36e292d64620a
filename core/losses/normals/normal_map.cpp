#include "core/losses/normals/normal_map.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/statistics.hpp"
#include "core/losses/placed_picture.hpp"

namespace bumpfit {
namespace {

/// A normal with less than this z is a background or a wall, which no height field can show.
constexpr double kLeastUpward = 0.05;
/// Filtering and compression leave a coded normal within this of length 1.
constexpr double kLengthTolerance = 0.25;

enum class Coding { kSlopes, kNormals, kColours };

Vec3 decoded(const Pixels& pixels, std::size_t i, Coding coding) {
  if (coding == Coding::kSlopes) return {-pixels.value(i, 0), -pixels.value(i, 1), 1};
  const Vec3 stored{pixels.value(i, 0), pixels.value(i, 1), pixels.value(i, 2)};
  return coding == Coding::kNormals ? stored : 2 * stored - Vec3{1, 1, 1};
}

/// Floats may hold normals or their colours, and only one of the readings gives them length 1.
Coding coding_of(const Pixels& pixels, const std::string& name) {
  if (pixels.channels == 2 && !pixels.floats.empty()) return Coding::kSlopes;
  if (pixels.channels < 3) {
    throw InputError(name,
                     "is grey, but normals need three colours, or two slopes for each sample; "
                     R"(a height map needs "type": "height")");
  }
  const auto misfit = [&](Coding coding) {
    std::vector<double> misfits;
    for (std::size_t i = 0; i < pixels.columns * pixels.rows; ++i) {
      const Vec3 normal = decoded(pixels, i, coding);
      if (normal[2] > kLeastUpward && is_finite(length(normal)))
        misfits.push_back(std::abs(length(normal) - 1));
    }
    return misfits.empty() ? kInfinity : quantile(std::move(misfits), 0.5);
  };
  const double as_colours = misfit(Coding::kColours);
  const bool has_negatives = std::ranges::any_of(pixels.floats, [](float v) { return v < 0; });
  if (!pixels.floats.empty() && (has_negatives || misfit(Coding::kNormals) < as_colours))
    return Coding::kNormals;
  if (as_colours > kLengthTolerance) {
    throw InputError(name,
                     "is not a normal map: its colours do not stand for vectors of length 1, "
                     "as (r, g, b) = (n + 1) / 2 would with no gamma");
  }
  return Coding::kColours;
}

/// On a true surface the slope along x changes with y as the slope along y does with x. With y the
/// wrong way round the two changes are opposite.
void warn_of_flipped_green(const NormalMap& map, const LossContext& context) {
  // Noise alone leaves the correlation far nearer to 0 than this.
  constexpr double kClearlyOpposite = -0.3;
  const std::size_t columns = map.weights.columns;
  const auto slope = [&](std::size_t axis, std::size_t i) {
    return map.components[axis].values[i] / map.components[2].values[i];
  };
  double product = 0;
  Point squares;
  for (std::size_t i = columns; i + columns < map.weights.values.size(); ++i) {
    if (i % columns == 0 || i % columns + 1 == columns) continue;
    const Point change{slope(0, i - columns) - slope(0, i + columns),
                       slope(1, i + 1) - slope(1, i - 1)};
    if (!is_finite(change.x + change.y)) continue;
    product += change.x * change.y;
    squares = squares + Point{change.x * change.x, change.y * change.y};
  }
  if (!(product < kClearlyOpposite * std::sqrt(squares.x * squares.y))) return;
  context.notes.warnings.push_back(fmt::format(
      R"({}: no surface has these normals, but one would with y the other way round; change "green" between "up" and "down")",
      context.entry().target.name));
}

}  // namespace

NormalMap::Sample NormalMap::sample_at(std::size_t i) const {
  return {{components[0].values[i], components[1].values[i], components[2].values[i]},
          weights.values[i]};
}

std::optional<std::size_t> NormalMap::nearest(Point p) const {
  const double column = std::round((p.x - placement.origin.x) / placement.spacing.x);
  const double row = static_cast<double>(weights.rows - 1) -
                     std::round((p.y - placement.origin.y) / placement.spacing.y);
  if (!(column >= 0 && column < static_cast<double>(weights.columns) && row >= 0 &&
        row < static_cast<double>(weights.rows)))
    return std::nullopt;
  return static_cast<std::size_t>(row) * weights.columns + static_cast<std::size_t>(column);
}

Point NormalMap::place_of(std::size_t i) const {
  const std::size_t from_bottom = weights.rows - 1 - i / weights.columns;
  return placement.origin + Point{static_cast<double>(i % weights.columns) * placement.spacing.x,
                                  static_cast<double>(from_bottom) * placement.spacing.y};
}

NormalMap read_normal_map(const LossContext& context, const PlacementKeys& keys, bool green_is_up) {
  const std::string& name = context.entry().target.name;
  const Pixels& pixels = target_pixels(context);
  if (pixels.columns < 2 || pixels.rows < 2) throw InputError(name, "needs at least 2 x 2 normals");
  if (pixels.orientation != 1) {
    throw InputError(name,
                     "is stored turned or mirrored, which leaves the sense of its normals in "
                     "doubt; save it again without an EXIF orientation");
  }
  const Coding coding = coding_of(pixels, name);
  NormalMap map;
  map.weights = {pixels.columns, pixels.rows, std::vector(pixels.columns * pixels.rows, 1.0)};
  if (const auto mask = mask_of(context))
    map.weights.values = keys.weights_of_samples(*mask, map.weights, context);
  map.components.fill(map.weights);
  for (std::size_t i = 0; i < map.weights.values.size(); ++i) {
    const Vec3 stored = decoded(pixels, i, coding);
    Vec3 normal = unit({stored[0], green_is_up ? stored[1] : -stored[1], stored[2]});
    const bool is_transparent = pixels.channels == 4 && !(pixels.value(i, 3) > 0);
    // A white or a grey background has a length that no normal has.
    const bool is_background =
        coding == Coding::kColours && std::abs(length(stored) - 1) > 2 * kLengthTolerance;
    if (is_transparent || is_background || !(normal[2] > kLeastUpward)) map.weights.values[i] = 0;
    if (map.weights.values[i] == 0) normal = {NAN, NAN, NAN};
    for (std::size_t k = 0; k < normal.size(); ++k) map.components[k].values[i] = normal[k];
  }
  map.placement = keys.place(map.weights, context);
  warn_of_flipped_green(map, context);
  return map;
}

}  // namespace bumpfit
