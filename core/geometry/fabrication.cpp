#include "core/geometry/fabrication.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/geometry/sampling.hpp"

namespace bumpfit {
namespace {

/// More samples than this would take gigabytes to trace.
constexpr double kMostSamples = 6e6;

/// Heights on a lattice over a box, from the lowest y. They are NaN beside the part.
struct HeightGrid {
  Box box;
  int columns, rows;
  std::vector<double> heights{};

  [[nodiscard]] Point step() const {
    return {box.size().x / (columns - 1), box.size().y / (rows - 1)};
  }
  [[nodiscard]] std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y) * columns + x;
  }
  [[nodiscard]] double at(int x, int y) const {
    return x >= 0 && y >= 0 && x < columns && y < rows ? heights[index(x, y)] : NAN;
  }
  [[nodiscard]] std::vector<Point> places() const {
    return row_by_row(columns, rows, [&](double x, double y) {
      return box.low + Point{x * step().x, y * step().y};
    });
  }
  /// Returns a grid with change(x, y) in place of each height.
  template <class Change>
  [[nodiscard]] HeightGrid changed(const Change& change) const {
    HeightGrid result = *this;
    parallel_for(rows, [&](int y) {
      for (int x = 0; x < columns; ++x) {
        if (!std::isnan(at(x, y))) result.heights[index(x, y)] = change(x, y);
      }
    });
    return result;
  }
};

HeightGrid sampled(const Surface& top, Point step) {
  const Box box = bounding_box(top.points);
  const auto count = [](double cells) {
    return std::max(static_cast<int>(std::lround(cells)), 1) + 1;
  };
  HeightGrid grid{box, count(box.size().x / step.x), count(box.size().y / step.y)};
  grid.heights = sample_surface(top.points, top.heights, top.triangles, grid.places());
  return grid;
}

/// Returns how far the parabola through three even samples rises above the middle one, which is the
/// highest. Without it a ball would dip between the samples, and ripple the surface.
double peak_excess(double before, double middle, double after) {
  const double bend = 2 * middle - before - after;
  return bend > 0 && is_finite(bend) ? (after - before) * (after - before) / (8 * bend) : 0;
}

/// Returns the highest value of a smooth function, from its values at the whole numbers in reach.
template <class Function>
double highest(int middle, int reach, const Function& function) {
  double best = -kInfinity;
  double excess = 0;
  double before = NAN;
  double here = function(middle - reach);
  for (int k = middle - reach; k <= middle + reach; ++k) {
    const double after = k < middle + reach ? function(k + 1) : NAN;
    if (here > best) {
      best = here;
      excess = after > here ? 0 : peak_excess(before, here, after);
    }
    before = std::exchange(here, after);
  }
  return best + excess;
}

HeightGrid cut(const Surface& top, double spacing, const Fabrication& fabrication) {
  // This many samples across a pass follow its scallop.
  constexpr double kSamplesPerPass = 8;
  const HeightGrid design = sampled(top, {spacing, spacing});
  const Point step = design.step();
  const double radius = fabrication.cutter;
  const double size = design.box.size().y;
  const double finest = size * design.columns / kMostSamples;
  // Passes that are too close to be sampled are moved apart, which errs on the rough side.
  const double stepover = std::max(fabrication.stepover, kSamplesPerPass / 2 * finest);
  // The ball touches no farther from its axis than where it is as steep as the surface.
  const double contact = radius * std::sin(top.steepest_slope() * kRadiansPerDegree);
  const auto reach = [&](double unit) {
    return static_cast<int>(std::min(contact, design.box.longer_side()) / unit) + 2;
  };
  const auto ball = [&](double x, double y) { return std::sqrt(radius * radius - x * x - y * y); };

  // The passes run on beyond the part, since the ball leans out over a rim that falls.
  const int more_columns = reach(step.x);
  const int more_passes = reach(stepover);
  HeightGrid centers{{},
                     design.columns + 2 * more_columns,
                     static_cast<int>(size / stepover) + 1 + 2 * more_passes};
  centers.heights.resize(centers.index(0, centers.rows));
  centers = centers.changed([&](int column, int pass) {
    const double y = (pass - more_passes) * stepover;
    const int x = column - more_columns;
    const double center =
        highest(static_cast<int>(std::lround(y / step.y)), reach(step.y), [&](int j) {
          return highest(x, more_columns, [&](int i) {
            return design.at(i, j) + ball((i - x) * step.x, j * step.y - y);
          });
        });
    return is_finite(center) ? center : NAN;
  });

  const HeightGrid fine = sampled(
      top, {spacing, std::clamp(stepover / kSamplesPerPass, std::min(finest, spacing), spacing)});
  return fine.changed([&](int x, int row) {
    const double y = row * fine.step().y;
    const auto nearest = static_cast<int>(std::lround(y / stepover));
    double lowest = kInfinity;
    for (int pass = nearest - more_passes; pass <= nearest + more_passes; ++pass) {
      lowest = std::min(lowest, -highest(x, more_columns, [&](int i) {
                          return ball((i - x) * step.x, pass * stepover - y) -
                                 centers.at(i + more_columns, pass + more_passes);
                        }));
    }
    return is_finite(lowest) ? lowest : fine.at(x, row);
  });
}

/// Each sample is the mean of the staircase over its cell, so that narrow treads do not alias.
HeightGrid printed(const HeightGrid& design, double layer) {
  const auto integral = [](double t) { return std::round(t) * (t - std::round(t) / 2); };
  return design.changed([&](int x, int y) {
    const double t = design.at(x, y) / layer;
    const double level = std::round(t);
    const double half = std::hypot(design.at(x + 1, y) - design.at(x - 1, y),
                                   design.at(x, y + 1) - design.at(x, y - 1)) /
                        (4 * layer);
    if (!(half > 1e-6)) return layer * level;
    return layer * (level + (integral(t - level + half) - integral(t - level - half)) / (2 * half));
  });
}

/// Blurs along one axis by fitting a line under a Gaussian, which keeps the slope at the rim.
HeightGrid smoothed(const HeightGrid& grid, double sigma, bool along_x) {
  constexpr double kReachPerSigma = 4;
  const int reach = static_cast<int>(std::min(
      kReachPerSigma * sigma + 1, static_cast<double>(along_x ? grid.columns : grid.rows)));
  std::vector<double> taps(reach + 1);
  for (int k = 0; k <= reach; ++k) taps[k] = std::exp(-k * k / (2 * sigma * sigma));
  return grid.changed([&](int x, int y) {
    Vec3 moments{};
    Point sums;
    for (int k = -reach; k <= reach; ++k) {
      const double rise = (along_x ? grid.at(x + k, y) : grid.at(x, y + k)) - grid.at(x, y);
      if (std::isnan(rise)) continue;
      const double t = k;
      moments = moments + taps[std::abs(k)] * Vec3{1, t, t * t};
      sums = sums + taps[std::abs(k)] * rise * Point{1, t};
    }
    const double determinant = moments[0] * moments[2] - moments[1] * moments[1];
    return grid.at(x, y) +
           (determinant > 1e-9 ? (moments[2] * sums.x - moments[1] * sums.y) / determinant : 0);
  });
}

/// With `is_stepped` every cell is a level tread of its own, as the layers of a print are.
Surface surface_from(const HeightGrid& grid, bool is_stepped) {
  const std::vector<Point> places = grid.places();
  Surface surface;
  if (!is_stepped) surface = {places, grid.heights, {}};
  for (int y = 0; y + 1 < grid.rows; ++y) {
    for (int x = 0; x + 1 < grid.columns; ++x) {
      if (std::isnan(grid.at(x, y) + grid.at(x + 1, y) + grid.at(x + 1, y + 1) + grid.at(x, y + 1)))
        continue;
      const auto first = static_cast<Index>(grid.index(x, y));
      const auto above = static_cast<Index>(grid.index(x, y + 1));
      std::array<Index, 4> corners = {first, first + 1, above + 1, above};
      for (Index& corner : corners) {
        if (!is_stepped) break;
        surface.points.push_back(places[corner]);
        surface.heights.push_back(grid.at(x, y));
        corner = static_cast<Index>(surface.points.size() - 1);
      }
      surface.triangles.insert(surface.triangles.end(), {{corners[0], corners[1], corners[2]},
                                                         {corners[0], corners[2], corners[3]}});
    }
  }
  return surface;
}

}  // namespace

Surface as_made(const Surface& top, const Fabrication& fabrication) {
  constexpr double kWidthPerSigma = 2.3548;
  // A polished print is sampled this many times as finely as the mesh, to show its treads.
  constexpr double kTreadFineness = 4;
  const Point size = bounding_box(top.points).size();
  const double finest = std::sqrt(size.x * size.y / kMostSamples);
  const double spacing =
      std::max(std::sqrt(2 * size.x * size.y / static_cast<double>(top.triangles.size())), finest);
  const bool shows_treads = fabrication.layer > 0 && fabrication.polish > 0;
  const double step = shows_treads ? std::max(spacing / kTreadFineness, finest) : spacing;
  HeightGrid grid =
      fabrication.cutter > 0 ? cut(top, spacing, fabrication) : sampled(top, {step, step});
  if (fabrication.layer > 0) grid = printed(grid, fabrication.layer);
  if (const double sigma = fabrication.polish / kWidthPerSigma; sigma > 0)
    grid = smoothed(smoothed(grid, sigma / grid.step().x, true), sigma / grid.step().y, false);
  Surface made = surface_from(grid, fabrication.layer > 0 && !shows_treads);
  made.underside = top.underside;
  return made;
}

Surface heights_as_made(Surface top, double underside, const Fabrication& fabrication) {
  if (fabrication.layer == 0) return as_made(top, fabrication);
  for (double& height : top.heights) height -= underside;
  if (fabrication.polish > 0) {
    top = as_made(top, fabrication);
  } else {
    for (double& height : top.heights)
      height = fabrication.layer * std::round(height / fabrication.layer);
  }
  for (double& height : top.heights) height += underside;
  return top;
}

}  // namespace bumpfit
