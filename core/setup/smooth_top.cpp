#include "core/setup/smooth_top.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/base/units.hpp"
#include "core/field/exact_heights.hpp"
#include "core/field/tile_tree.hpp"
#include "core/geometry/mesh_operations.hpp"

namespace bumpfit {
namespace {

/// Returns a point in the coordinates in which the box runs from -1 to 1.
Point within(const Box& box, Point p) {
  return {2 * (p.x - box.middle().x) / box.size().x, 2 * (p.y - box.middle().y) / box.size().y};
}

std::vector<double> top_heights(const Design& design, const Field& field,
                                std::span<const Point> places) {
  const Point origin = design.problem.scales.origin;
  // The order serves only to skip the bumps that are out of reach.
  const std::vector<Index> order =
      field.bumps.empty() ? all_indices(places.size()) : tile_order(places);
  const std::vector<double> sorted =
      exact_heights(design.problem.shape, field, origin,
                    mapped(order, [&](Index i) { return places[i] - origin; }));
  std::vector<double> heights(places.size());
  for (std::size_t k = 0; k < order.size(); ++k)
    heights[order[k]] = design.smooth_base.height + sorted[k];
  return heights;
}

/// Sets the gaps, and returns the field's steepest slope. It looks at one cell in `stride`.
double measure_gaps(const Design& design, const Field& field, std::size_t stride, SmoothTop& top) {
  // An interpolating cubic is farthest off in slope and in height at these places in a cell.
  constexpr std::array kShares = {0.21, 0.5};
  constexpr double kStepShare = 1e-3;
  const SplineSurface& spline = top.spline;
  const Box box = spline.box();
  const Point cell{box.size().x / static_cast<double>(spline.x.cells),
                   box.size().y / static_cast<double>(spline.y.cells)};
  const Point step = kStepShare * cell;
  std::vector<Point> places;
  for (std::size_t i = 0; i < spline.x.cells * spline.y.cells; i += stride) {
    const std::size_t row = i / spline.x.cells;
    for (const double share : kShares) {
      const Point p = box.low + Point{(static_cast<double>(i % spline.x.cells) + share) * cell.x,
                                      (static_cast<double>(row) + share) * cell.y};
      if (spline.is_ellipse && length(within(box, p)) > 1) continue;
      places.insert(places.end(), {p, p + Point{step.x, 0}, p + Point{0, step.y}});
    }
  }
  const std::vector<double> heights = top_heights(design, field, places);
  std::vector<double> gaps(places.size());
  parallel_for(gaps.size(),
               [&](std::size_t i) { gaps[i] = spline.height(places[i]) - heights[i]; });
  double steepest = 0;
  for (std::size_t i = 0; i < places.size(); i += 3) {
    const auto slope = [&](const std::vector<double>& h) {
      return length(Point{(h[i + 1] - h[i]) / step.x, (h[i + 2] - h[i]) / step.y});
    };
    steepest = std::max(steepest, slope(heights));
    top.slope_gap = std::max(top.slope_gap, slope(gaps));
    top.height_gap = std::max(top.height_gap, std::abs(gaps[i]));
  }
  return steepest;
}

}  // namespace

SmoothBase smooth_base_of(const Design& design, std::span<const Triangle> triangles) {
  // An outline or a level that was saved as floats is true to this share of the part's size.
  constexpr double kRounding = 1e-5;
  // A polygon of 24 sides covers this share of its circle. One with fewer is meant as a polygon.
  constexpr double kLeastRoundness = 0.988;
  const Spec& spec = design.spec;
  const Domain& domain = design.domain;
  const auto refuse = [&](const std::string& reason) {
    spec.fail(fmt::format(R"(export.solid.formats: "step" {}; "stl" and "obj" have no such need)",
                          reason));
  };
  if (!spec.units.empty() && !length_unit(spec.units))
    refuse(fmt::format(R"(states its unit, so "units" must be one of {})", kUnitSymbols));
  if ((!spec.bumps.empty() || spec.grow) && design.problem.shape.has_creases()) {
    refuse(spec.field.reduce == Reduce::kSum
               ? "needs a smooth top, but this profile has a crease at its tip or its rim"
               : "needs a smooth top, but max and min leave creases where bumps meet");
  }
  const Range base = domain.base.empty() ? Range{0, 0} : range_of(domain.base);
  if (base.size() > kRounding * domain.box.longer_side())
    refuse(
        R"(needs a level plate under the field, but the mesh is not level; "mode": "replace" makes it so)");

  const Point size = domain.box.size();
  const double filled = domain.area / (size.x * size.y);
  if (std::abs(filled - 1) < kRounding) return {base.high, false};
  const auto is_on_ellipse = [&](const std::pair<Index, Index>& edge) {
    const Point p = design.problem.scales.origin + design.problem.points[edge.first];
    return std::abs(length(within(domain.box, p)) - 1) < 1 - kLeastRoundness;
  };
  const bool is_disc_grid = spec.mesh.grid && spec.mesh.grid->is_disc;
  if (!is_disc_grid && (filled < kLeastRoundness * kPi / 4 ||
                        !std::ranges::all_of(rim_of(triangles), is_on_ellipse)))
    refuse("needs a moving top that is a whole rectangle along the axes or a disc, with no holes");
  return {base.high, true};
}

SmoothTop fit_smooth_top(const Design& design, const Field& field, Notes& notes) {
  // The slopes may differ by this share of the steepest. That moves a lens's light by about a
  // tenth of what diffraction does.
  constexpr double kSlopeShare = 1e-3;
  // Where the cells run out, a gap of up to this many times as much is still lost in diffraction.
  constexpr double kBearableFactor = 10;
  // Below this a slope is rounding.
  constexpr double kLeastSlopeGap = 1e-6;
  // This many cells make a file of 40 MB, and suppliers take up to 50.
  constexpr double kMostCells = 750 * 750;
  // Without a detail there are at first this many cells on the longer side, or more if a bump
  // could hide in one. They then grow by the factor.
  constexpr double kFirstCells = 8;
  constexpr double kGrowth = 1.5;
  const Box& box = design.domain.box;
  const DetailLattice& detail = design.problem.shape.detail;
  const bool follows_detail =
      detail.exists() && length(detail.box.low - box.low) + length(detail.box.high - box.high) <
                             1e-9 * box.longer_side();
  double cell = box.longer_side() / kFirstCells;
  if (detail.exists()) cell = std::min(cell, detail.cell_at(0));
  for (const Bump& bump : field.bumps) cell = std::min({cell, bump.radius_u, bump.radius_v});
  Point cells =
      1 / std::max(cell, std::sqrt(box.size().x * box.size().y / kMostCells)) * box.size();
  if (follows_detail) cells = {1.0 * detail.columns, 1.0 * detail.rows};
  // A detail alone is reproduced exactly, and a sample of its cells shows that.
  constexpr std::size_t kSampleStride = 17;
  const std::size_t stride = follows_detail && field.bumps.empty() ? kSampleStride : 1;

  for (;;) {
    const auto whole = [](double count) { return static_cast<std::size_t>(std::ceil(count)); };
    SmoothTop top{{{{box.low.x, box.high.x}, whole(cells.x)},
                   {{box.low.y, box.high.y}, whole(cells.y)},
                   design.smooth_base.is_ellipse}};
    top.spline.interpolate(top_heights(design, field, top.spline.sites()));
    const double allowed =
        std::max(kSlopeShare * measure_gaps(design, field, stride, top), kLeastSlopeGap);
    if (top.slope_gap <= allowed) return top;
    // The detail stays exact only if each of its cells is cut into a whole number.
    const double room = std::sqrt(kMostCells / (cells.x * cells.y));
    const double factor = follows_detail ? 2 : std::min(kGrowth, room);
    if (factor > room || factor < 1.01) {
      if (top.slope_gap <= kBearableFactor * allowed) return top;
      notes.failures.push_back(
          fmt::format("solid.step: the bumps are too narrow for {} x {} cells, so its slopes are "
                      "up to {:.2g} off; bound their radius, or leave out \"step\"",
                      top.spline.x.cells, top.spline.y.cells, top.slope_gap));
      return top;
    }
    cells = factor * cells;
  }
}

}  // namespace bumpfit
