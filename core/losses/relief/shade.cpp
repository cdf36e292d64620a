#include "core/losses/relief/shade.hpp"

#include <algorithm>
#include <cmath>

#include "core/geometry/sampling.hpp"
#include "core/losses/trace_facets.hpp"

namespace bumpfit {
namespace {

/// Holds the height below which the light is blocked, on a grid whose rows run away from the light.
class Horizon {
 public:
  Horizon(const Surface& surface, const Vec3& light) {
    constexpr double kMostCellsAcross = 1024;
    const Point to_light{light[0], light[1]};
    if (length(to_light) < 1e-6) return;
    away_ = -1 / length(to_light) * to_light;
    fall_ = light[2] / length(to_light);
    std::vector<Point> turned(surface.points.size());
    std::ranges::transform(surface.points, turned.begin(), [&](Point p) { return turn(p); });
    box_ = bounding_box(turned);
    const double across =
        std::clamp(2 * std::sqrt(static_cast<double>(turned.size())), 256.0, kMostCellsAcross);
    cell_ = box_.longer_side() / across;
    columns_ = static_cast<std::size_t>(box_.size().x / cell_) + 2;
    const std::size_t rows = static_cast<std::size_t>(box_.size().y / cell_) + 2;
    std::vector<Point> nodes;
    for (std::size_t y = 0; y < rows; ++y) {
      for (std::size_t x = 0; x < columns_; ++x)
        nodes.push_back(box_.low + cell_ * Point{static_cast<double>(x), static_cast<double>(y)});
    }
    heights_ = sample_surface(turned, surface.heights, surface.triangles, nodes);
    for (std::size_t i = 0; i < heights_.size(); ++i) {
      if (i % columns_ > 0) heights_[i] = std::fmax(heights_[i], heights_[i - 1] - fall_ * cell_);
    }
  }

  /// Only what lies a cell or more towards the light counts, so that no facet shades itself.
  [[nodiscard]] bool hides(const Vec3& point) const {
    if (heights_.empty()) return false;
    const Point p = 1 / cell_ * (turn({point[0], point[1]}) - box_.low);
    if (p.x < 1 || p.y < 0) return false;
    const Point node{std::floor(p.x) - 1, std::floor(p.y)};
    const std::size_t i =
        static_cast<std::size_t>(node.y) * columns_ + static_cast<std::size_t>(node.x);
    if (i + columns_ >= heights_.size()) return false;
    const double blocked = heights_[i] + (p.y - node.y) * (heights_[i + columns_] - heights_[i]);
    return point[2] < blocked - fall_ * cell_ * (p.x - node.x);
  }

 private:
  [[nodiscard]] Point turn(Point p) const { return {dot(away_, p), cross(away_, p)}; }

  Point away_;
  double fall_ = 0;
  Box box_;
  double cell_ = 1;
  std::size_t columns_ = 0;
  std::vector<double> heights_;
};

}  // namespace

ShadedRelief shade_relief(const Surface& surface, const ReliefScene& scene) {
  constexpr double kRaysPerPixel = 256;
  constexpr double kMostRays = 0x1p27;
  enum Sum : std::size_t { kArea, kLight, kLightWithShadows, kShadowed, kSums };
  const std::vector<double>& target = scene.target.picture.values;
  const Horizon horizon(surface, scene.light);
  const auto trace = [&](const Vec3& normal, std::span<const Vec3> starts, double share,
                         std::span<double> bins) {
    const double light = std::max(dot(normal, scene.light), 0.0);
    for (const Vec3& start : starts) {
      const std::span<double> sums =
          bins.subspan(kSums * scene.target.pixel_at(start[0], start[1]));
      sums[kArea] += share;
      sums[kLight] += share * light;
      const bool is_shadowed = light > 0 && horizon.hides(start);
      sums[is_shadowed ? kShadowed : kLightWithShadows] += is_shadowed ? share : share * light;
    }
  };
  const std::vector<double> bins =
      trace_facets(surface, std::min(kRaysPerPixel * static_cast<double>(target.size()), kMostRays),
                   kSums * (target.size() + 1), trace);
  ShadedRelief shaded;
  double area = 0;
  for (std::size_t i = 0; i < target.size(); ++i) {
    const double* sums = &bins[kSums * i];
    const auto in_range = [&](double light) {
      return sums[kArea] > 0 ? (light / sums[kArea] - scene.brightness.low) /
                                   (scene.brightness.high - scene.brightness.low)
                             : NAN;
    };
    shaded.image.push_back(in_range(sums[kLight]));
    shaded.image_with_shadows.push_back(in_range(sums[kLightWithShadows]));
    const double weight = scene.target.weight(i) * sums[kArea];
    if (weight == 0) continue;
    area += weight;
    shaded.rmse += weight * std::pow(shaded.image[i] - target[i], 2);
    shaded.rmse_with_shadows += weight * std::pow(shaded.image_with_shadows[i] - target[i], 2);
    shaded.level_rmse += weight * std::pow(in_range(sums[kArea] * scene.light[2]) - target[i], 2);
    shaded.shadowed += scene.target.weight(i) * sums[kShadowed];
  }
  shaded.rmse = std::sqrt(shaded.rmse / area);
  shaded.rmse_with_shadows = std::sqrt(shaded.rmse_with_shadows / area);
  shaded.level_rmse = std::sqrt(shaded.level_rmse / area);
  shaded.shadowed /= area;
  return shaded;
}

}  // namespace bumpfit
