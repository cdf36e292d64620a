// The normals of an exported surface, from its heights. This shares no code with the operator.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/geometry/sampling.hpp"
#include "core/losses/normals/loss.hpp"

namespace bumpfit {
namespace {

/// Returns the map with every n-th sample each way, so that its check takes little memory.
NormalMap thinned(const NormalMap& map) {
  constexpr std::size_t kMostSide = 1500;
  const std::size_t columns = map.weights.columns;
  const std::size_t stride = divide_up(std::max(columns, map.weights.rows), kMostSide);
  NormalMap some{{}, {divide_up(columns, stride), divide_up(map.weights.rows, stride), {}}};
  for (std::size_t i = 0; i < some.weights.columns * some.weights.rows; ++i) {
    const std::size_t k = stride * (i / some.weights.columns * columns + i % some.weights.columns);
    some.normals.push_back(map.normals[k]);
    some.weights.values.push_back(map.weights.values[k]);
  }
  const auto [origin, spacing] = map.weights.placement.value();
  const auto rows_left_below = static_cast<double>((map.weights.rows - 1) % stride);
  some.weights.placement = {origin + Point{0, rows_left_below * spacing.y},
                            static_cast<double>(stride) * spacing};
  return some;
}

/// Returns the normal at each sample by differences over `step`, which are one-sided at the rim.
std::vector<Vec3> normals_at_samples(const Surface& top, const NormalMap& map, double step) {
  const std::array<Point, 5> offsets = {{{0, 0}, {-step, 0}, {step, 0}, {0, -step}, {0, step}}};
  const std::size_t count = map.weights.values.size();
  std::vector<Point> queries;
  queries.reserve(offsets.size() * count);
  for (const Point place : places_of(map.weights)) {
    for (const Point offset : offsets) queries.push_back(place + offset);
  }
  const std::vector<double> heights =
      sample_surface(top.points, top.heights, top.triangles, queries);
  return by_index(count, [&](Index i) {
    const std::span<const double> h = std::span(heights).subspan(offsets.size() * i);
    const auto slope = [&](double before, double after) {
      if (std::isnan(before) || std::isnan(after))
        return std::fmax(h[0] - before, after - h[0]) / step;
      return (after - before) / (2 * step);
    };
    return unit({-slope(h[1], h[2]), -slope(h[3], h[4]), 1});
  });
}

/// Returns how far a normal leans towards a light at the top left.
double lean_of(const Vec3& normal) { return (normal[1] - normal[0]) / std::numbers::sqrt2; }

LossCheck check_normals(const Part& part, const NormalMap& map, double spacing) {
  const std::vector<Vec3> normals = normals_at_samples(part.top, map, spacing / 2);
  LossCheck check{{}, map.weights, {}, map.weights};
  double weights = 0;
  double squares = 0;
  double level_squares = 0;
  double most = 0;
  double missing = 0;
  for (std::size_t i = 0; i < normals.size(); ++i) {
    const Vec3& wanted = map.normals[i];
    const double weight = map.weights.values[i];
    const double angle =
        std::atan2(length(cross(normals[i], wanted)), dot(normals[i], wanted)) / kRadiansPerDegree;
    check.image.values[i] = angle;
    check.fine_image.values[i] = lean_of(normals[i]);
    missing += std::isnan(angle) ? 1 : 0;
    if (std::isnan(angle)) continue;
    weights += weight;
    squares += weight * angle * angle;
    level_squares += weight * std::pow(std::acos(std::min(wanted[2], 1.0)) / kRadiansPerDegree, 2);
    most = std::max(most, angle);
  }
  check.scores = {
      {"rmse", std::sqrt(squares / weights)}, {"max_error", most}, {"missing", missing, true}};
  // A part whose normals are this many degrees off meets them, even if a level plate does too.
  constexpr double kGoodError = 0.5;
  if (!(check.score("rmse") < std::max(kNoGain * std::sqrt(level_squares / weights), kGoodError)))
    check.miss =
        "the part meets the normals no better than a level plate; allow more steps and bumps";
  return check;
}

std::vector<Panel> normals_panels(const LossCheck& check, const NormalMap& map) {
  // A few outliers would otherwise leave the rest of the error map blank.
  constexpr double kShownDeviations = 4;
  const Raster target{map.weights.columns, map.weights.rows, mapped(map.normals, lean_of)};
  Range leans = range_of(target.values);
  if (!(leans.size() > 0)) leans = {-1, 1};
  const double worst = std::min(check.score("max_error"), kShownDeviations * check.score("rmse"));
  return {
      {Panel::Kind::kLight, "Normals", "shaded from the top left", target, leans},
      {Panel::Kind::kLight, "Normals of the file", "shaded alike", check.fine_image, leans},
      {Panel::Kind::kError,
       "Error",
       fmt::format("RMSE {:.3g}°, largest {:.3g}°", check.score("rmse"), check.score("max_error")),
       check.image,
       {-worst, std::max(worst, 1e-12)},
       "degrees"}};
}

}  // namespace

Inspection inspect_normals(const NormalMap& whole, double spacing) {
  const auto map = std::make_shared<const NormalMap>(thinned(whole));
  return {[map, spacing](const Part& part, Notes&) { return check_normals(part, *map, spacing); },
          [map](const LossCheck& check, const Domain&, const std::vector<double>&) {
            return normals_panels(check, *map);
          },
          // Normals differ by an angle, which this gives in degrees.
          [](const Surface&, const LossCheck& check) { return check.image; }};
}

}  // namespace bumpfit
