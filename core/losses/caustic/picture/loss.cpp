#include "core/losses/caustic/picture/loss.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/parallel.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {
namespace {

/// A pixel is at most half as wide as the smallest feature of the surface, so that the surface
/// cannot ring between pixels.
constexpr double kPixelsPerFeature = 2;
/// A picture of fewer pixels would no longer tell where the light should go.
constexpr std::size_t kCoarsestSide = 16;

/// `area` is the surface's.
PictureLevel make_level(const CausticScene& scene, const MovingSurface& surface,
                        const Raster& picture, double area, double spacing, bool is_finest) {
  // This is about a Gaussian of one pixel. It hides the beat between rays and pixels.
  const std::vector<double> smoothing = {1 / 16.0, 4 / 16.0, 6 / 16.0, 4 / 16.0, 1 / 16.0};
  // Light where the picture is darker than this share of its peak is wasted.
  constexpr double kBlackShare = 1e-3;
  // The brightest part needs a stretch of mean / peak, and a tenth of that counts as a fold.
  constexpr double kLeastStretchShare = 0.1;
  // Heavier weights than these cost a photograph its sharpness. A coarse level must be far
  // smoother, or it fits its few pixels with ripples that the finer levels cannot undo.
  constexpr double kFoldWeight = 0.1;
  constexpr double kFinestRoughness = 0.01;
  constexpr double kCoarseRoughness = 1;
  const auto columns = static_cast<int>(picture.columns);
  const auto rows = static_cast<int>(picture.rows);
  const FilmSize size{columns, rows,
                      Box{{}, scene.wall.size()}.longer_side() / std::max(columns, rows)};
  PictureLevel level{make_lattice_rays(scene, surface, size, smoothing, area, spacing),
                     size.count()};
  LatticeRays& rays = level.rays;
  const GridShape shape = rays.film;
  const int margin = rays.margin;

  const double mean = mean_of(picture.values);
  const auto place = [&](int i) {
    return shape.place(margin + i % columns, margin + rows - 1 - i / columns);
  };
  level.target.resize(shape.size());
  for (int i = 0; i < columns * rows; ++i)
    level.target[place(i)] = static_cast<float>(picture.values[i] / mean);
  // The first filter is what a ray's quadratic B-spline does to a pixel's box.
  const RowLayout layout{shape.columns, shape.rows, shape.place(0, 0), shape.stride()};
  filter_rows_and_columns(level.target, layout, {1 / 6.0, 4 / 6.0, 1 / 6.0});
  filter_rows_and_columns(level.target, layout, smoothing);
  const float peak = std::ranges::max(level.target);
  level.weight = level.is_bright = std::vector<float>(shape.size());
  level.trust.assign(shape.size(), 1);
  const std::vector<double> mask =
      scene.wall.weights.empty()
          ? std::vector(picture.values.size(), 1.0)
          : resampled(scene.wall.weight_picture(), picture.columns, picture.rows).values;
  double squares = 0;
  for (int i = 0; i < columns * rows; ++i) {
    const double value = level.target[place(i)];
    squares += mask[i] * value * value;
    level.trust[place(i)] = static_cast<float>(std::sqrt(mask[i]));
    level.is_bright[place(i)] = value < kBlackShare * peak ? static_cast<float>(1 - mask[i]) : 1;
  }
  // Every pixel counts in the pyramid. Light that vanished at the picture's edge would make the
  // loss very stiff there.
  for (int y = margin - rays.inset; y < shape.rows - margin + rays.inset; ++y) {
    for (int x = margin - rays.inset; x < columns + margin + rays.inset; ++x)
      level.weight[shape.place(x, y)] = 1;
  }
  level.scale = 1 / std::sqrt(squares);
  const double stretch = std::sqrt(level.pixels / std::max(rays.constants.count, 1.0));
  rays.fold.least = kLeastStretchShare / peak * stretch;
  rays.fold.weight = kFoldWeight / level.pixels;
  rays.roughness = {(is_finest ? kFinestRoughness : kCoarseRoughness) / level.pixels};
  return level;
}

}  // namespace

PictureLoss::PictureLoss(const CausticScene& scene, const MovingSurface& surface,
                         const Raster& picture, double spacing, bool has_levels)
    : oversampling(
          std::max(static_cast<double>(picture.columns) / scene.film.columns, kPixelsPerFeature)) {
  const std::size_t finest = std::max(picture.columns, picture.rows);
  std::vector<std::size_t> sides = {finest};
  while (has_levels && sides.back() >= 2 * kCoarsestSide)
    sides.push_back(divide_up(sides.back(), 2));
  levels.resize(sides.size());
  const double area = surface.area();
  parallel_for(sides.size(), [&](std::size_t k) {
    levels[k] = make_level(scene, surface, k == 0 ? picture : resampled(picture, sides[k]), area,
                           spacing, k == 0);
  });
  const auto dark = std::ranges::find(
      levels, 0, [](const PictureLevel& level) { return level.rays.constants.count; });
  levels.erase(dark, levels.end());
}

std::size_t PictureLoss::level_for(LossForm form) const {
  // Lattices that were rounded to whole cells still count as the same size.
  constexpr double kSlack = 1.2;
  std::size_t level = 0;
  while (level + 1 < levels.size() &&
         kPixelsPerFeature * levels[level + 1].rays.scales.cell <= kSlack * form.feature_size)
    ++level;
  return level;
}

double PictureLoss::far_weight(LossForm form) const {
  // A coarse level has only to bring the light to its place, so the far terms weigh more there.
  constexpr double kCoarseFarWeight = 0.3;
  if (level_for(form) > 0) return kCoarseFarWeight;
  return far_weight_at(form.relaxation) * oversampling * oversampling;
}

Stiffness PictureLoss::stiffness(LossForm form) const {
  return caustic_stiffness(far_weight(form), levels[level_for(form)].rays.scales);
}

}  // namespace bumpfit
