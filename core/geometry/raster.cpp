#include "core/geometry/raster.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

/// Meshes hold rounded coordinates, so a point this far outside, in cells, counts as on the rim.
constexpr double kOutsideTolerance = 1e-3;
/// A point this close to a sample, in cells, takes its value even if its neighbour is missing.
constexpr double kSampleTolerance = 1e-6;

struct Span {
  std::size_t first;
  double share;  ///< This is the weight of the sample after `first`.
};

std::optional<Span> span_at(double position, std::size_t count) {
  const auto last = static_cast<double>(count - 1);
  if (!(position >= -kOutsideTolerance && position <= last + kOutsideTolerance))
    return std::nullopt;
  position = std::clamp(position, 0.0, last);
  if (std::abs(position - std::round(position)) < kSampleTolerance) position = std::round(position);
  const double first = std::floor(position);
  return Span{static_cast<std::size_t>(first), position - first};
}

}  // namespace

Placement MapFrame::to_map(const Placement& in_plane) const {
  const auto scaled = [&](Point p) { return Point{p.x / factor.x, p.y / factor.y}; };
  return {offset + scaled(in_plane.origin), scaled(in_plane.spacing)};
}

Placement MapFrame::to_plane(const Placement& on_map) const {
  const auto scaled = [&](Point p) { return Point{p.x * factor.x, p.y * factor.y}; };
  return {scaled(on_map.origin - offset), scaled(on_map.spacing)};
}

Point metres_per_radian(double latitude, double equatorial_radius, double polar_radius) {
  const double squared_eccentricity = 1 - std::pow(polar_radius / equatorial_radius, 2);
  const double w = 1 - squared_eccentricity * std::pow(std::sin(latitude), 2);
  return equatorial_radius / std::sqrt(w) *
         Point{std::cos(latitude), (1 - squared_eccentricity) / w};
}

void Raster::mark_missing(double nodata) {
  // Programs print the lowest float with too few digits, which can round beyond it.
  if (single_precision && is_finite(nodata))
    nodata = static_cast<float>(std::clamp<double>(nodata, -FLT_MAX, FLT_MAX));
  std::ranges::replace(values, nodata, NAN);
}

void Raster::flip(bool flips_columns, bool flips_rows) {
  if (flips_rows) std::ranges::reverse(values);
  for (std::size_t row = 0; flips_rows != flips_columns && row < rows; ++row)
    std::ranges::reverse(std::span(values).subspan(row * columns, columns));
}

std::vector<Point> places_of(const Raster& raster) {
  const Placement& own = raster.placement.value();
  const auto top = static_cast<double>(raster.rows - 1);
  return row_by_row(raster.columns, raster.rows, [&](double x, double y) {
    return own.origin + Point{x * own.spacing.x, (top - y) * own.spacing.y};
  });
}

std::vector<std::size_t> region_sizes(const Raster& raster,
                                      const std::function<bool(double)>& test) {
  std::vector<bool> is_left = mapped(raster.values, test);
  std::vector<std::size_t> sizes;
  for (std::size_t start = 0; start < is_left.size(); ++start) {
    if (!is_left[start]) continue;
    std::size_t& size = sizes.emplace_back();
    take_region(is_left, raster.columns, start, [&](std::size_t, const auto&) { ++size; });
  }
  return sizes;
}

double sample(const Raster& raster, const Placement& placement, Point p) {
  const auto x = span_at((p.x - placement.origin.x) / placement.spacing.x, raster.columns);
  const auto y = span_at((p.y - placement.origin.y) / placement.spacing.y, raster.rows);
  if (!x || !y) return NAN;
  const auto along_row = [&](std::size_t from_bottom) {
    const double* at = &raster.values[(raster.rows - 1 - from_bottom) * raster.columns + x->first];
    return x->share == 0 ? at[0] : at[0] + x->share * (at[1] - at[0]);
  };
  const double lower = along_row(y->first);
  return y->share == 0 ? lower : lower + y->share * (along_row(y->first + 1) - lower);
}

}  // namespace bumpfit
