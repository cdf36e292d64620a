#include "core/scene/image_losses.hpp"

#include <algorithm>
#include <cmath>

namespace bumpfit {
namespace {

/// A triangle, or one of the equal parts of a large one.
struct Part {
  Facet facet;
  Point middle;
  double height;
  Point barycentric;
};

class Cutter {
 public:
  /// Parts are about `size` across, unless that would make more than `budget` beyond the triangles.
  Cutter(const LitSurface& surface, double size, double budget) : surface_(surface) {
    for (const Triangle& t : surface.triangles) {
      const double twice = std::abs(twice_area(t));
      if (twice == 0) continue;
      area_ += twice / 2;
      triangles_.push_back(t);
    }
    // In the order of the points, so that the kernels read close together.
    std::ranges::stable_sort(triangles_, {},
                             [&](const Triangle& t) { return surface.movers[t[0]]; });
    size_ = size;
    while (count() > static_cast<double>(triangles_.size()) + budget) size_ *= 1.25;
  }

  [[nodiscard]] double count() const {
    double parts = 0;
    for (const Triangle& t : triangles_) parts += cuts(t) * cuts(t);
    return parts;
  }
  [[nodiscard]] double mean_size() const { return std::sqrt(2 * area_ / count()); }

  template <class Use>
  void for_each_part(const Use& use) const {
    for (const Triangle& t : triangles_) {
      const double n = cuts(t);
      const auto side = static_cast<int>(n);
      const Facet facet = facet_of(t, n * n);
      for (int row = 0; row < side; ++row) {
        for (int k = 0; k < 2 * (side - row) - 1; ++k) {
          const double inset = k % 2 == 0 ? 1.0 / 3 : 2.0 / 3;
          const int column = k / 2;
          const Point b{(column + inset) / n, (row + inset) / n};
          const auto mix = [&](const auto& values) {
            return (1 - b.x - b.y) * values[t[0]] + b.x * values[t[1]] + b.y * values[t[2]];
          };
          use(Part{facet, mix(surface_.points), mix(surface_.heights), b});
        }
      }
    }
  }

 private:
  [[nodiscard]] Point edge(const Triangle& t, int k) const {
    return surface_.points[t[k]] - surface_.points[t[0]];
  }
  [[nodiscard]] double twice_area(const Triangle& t) const { return cross(edge(t, 1), edge(t, 2)); }

  [[nodiscard]] double cuts(const Triangle& t) const {
    const double longest =
        std::max({length(edge(t, 1)), length(edge(t, 2)), length(edge(t, 2) - edge(t, 1))});
    return std::ceil(longest / size_);
  }

  [[nodiscard]] Facet facet_of(const Triangle& t, double parts) const {
    const double twice = twice_area(t);
    const Point second = 1 / twice * Point{edge(t, 2).y, -edge(t, 2).x};
    const Point third = 1 / twice * Point{-edge(t, 1).y, edge(t, 1).x};
    const auto above = [&](int k) { return surface_.heights[t[k]] - surface_.heights[t[0]]; };
    const auto narrow = [](Point p) {
      return Slope<float>{static_cast<float>(p.x), static_cast<float>(p.y)};
    };
    return {{surface_.movers[t[0]], surface_.movers[t[1]], surface_.movers[t[2]]},
            narrow(above(1) * second + above(2) * third),
            narrow(surface_.rise * second),
            narrow(surface_.rise * third),
            static_cast<float>(std::abs(twice) / 2 / area_ / parts)};
  }

  const LitSurface& surface_;
  std::vector<Triangle> triangles_;  ///< those that are not edge-on
  double area_ = 0;
  double size_ = 0;
};

Cutter cutter_for(const LitSurface& surface, const PlacedPicture& target, double pixels_across) {
  constexpr double kPartsPerPixel = 32;
  return {surface, pixels_across * target.pixel,
          kPartsPerPixel * static_cast<double>(target.picture.values.size())};
}

template <class Element>
Groups corners_of(const std::vector<Element>& elements, std::size_t points) {
  return group_by(3 * elements.size(), points + 1, [&](std::size_t i) {
    return std::min<std::size_t>(elements[i / 3].facet.corner[i % 3], points);
  });
}

std::vector<CanvasPixel> canvas_of(const PlacedPicture& target) {
  const Raster& picture = target.picture;
  double squares = 0;
  for (const double value : picture.values) squares += value * value;
  const double dark = CausticScene::kDarkShare * std::ranges::max(picture.values);
  std::vector<CanvasPixel> pixels((picture.columns + 2) * (picture.rows + 2), {0, 0, 1});
  for (std::size_t i = 0; i < picture.values.size(); ++i) {
    const std::size_t column = i % picture.columns;
    const std::size_t x = target.is_mirrored ? picture.columns - column : column + 1;
    const std::size_t y = picture.rows - i / picture.columns;
    pixels[y * (picture.columns + 2) + x] = {picture.values[i], 1 / std::sqrt(squares),
                                             picture.values[i] < dark ? 1.0 : 0.0};
  }
  return pixels;
}

}  // namespace

CausticLoss make_caustic_loss(const CausticScene& scene, const LitSurface& surface) {
  const PlacedPicture& target = scene.target;
  const Cutter cutter = cutter_for(surface, target, 0.75);
  CausticLoss loss;
  loss.columns = static_cast<int>(target.picture.columns) + 2;
  loss.rows = static_cast<int>(target.picture.rows) + 2;
  loss.pixels = canvas_of(target);
  loss.ior = scene.ior;
  loss.pixel = target.pixel;
  loss.pixels_per_rise = surface.rise / target.pixel;
  loss.gap = scene.distance / target.pixel;
  loss.facet_size = cutter.mean_size() / target.pixel;
  const Point canvas_middle{0.5 * (loss.columns - 1), 0.5 * (loss.rows - 1)};
  loss.rays.reserve(static_cast<std::size_t>(cutter.count()));
  cutter.for_each_part([&](const Part& part) {
    const Point at = canvas_middle + 1 / target.pixel * (part.middle - target.middle);
    loss.rays.push_back({part.facet, static_cast<float>(at.x), static_cast<float>(at.y),
                         static_cast<float>(loss.gap + (scene.top - part.height) / target.pixel),
                         static_cast<float>(part.barycentric.x),
                         static_cast<float>(part.barycentric.y)});
  });
  loss.corners = corners_of(loss.rays, surface.moving_points);
  return loss;
}

ReliefLoss make_relief_loss(const ReliefScene& scene, const LitSurface& surface) {
  const PlacedPicture& target = scene.target;
  const Point half = 0.5 * target.size();
  const Point last_center = half - 0.5 * Point{target.pixel, target.pixel};
  const Placement placement{-1 * last_center, {target.pixel, target.pixel}};
  const double width = scene.brightness.high - scene.brightness.low;
  ReliefLoss loss;
  loss.light = {scene.light[0], scene.light[1], scene.light[2], 1 / width, scene.sway};
  loss.rise = surface.rise;
  double covered = 0;
  const Cutter cutter = cutter_for(surface, target, 1.5);
  loss.facets.reserve(static_cast<std::size_t>(cutter.count()));
  cutter.for_each_part([&](const Part& part) {
    const Point p = part.middle - target.middle;
    if (std::abs(p.x) > half.x || std::abs(p.y) > half.y) return;
    const double value = sample(
        target.picture, placement,
        {clamped(p.x, -last_center.x, last_center.x), clamped(p.y, -last_center.y, last_center.y)});
    loss.facets.push_back({part.facet, static_cast<float>(scene.brightness.low + width * value)});
    covered += part.facet.share;
  });
  for (ShadedFacet& shaded : loss.facets) shaded.facet.share /= static_cast<float>(covered);
  loss.corners = corners_of(loss.facets, surface.moving_points);
  return loss;
}

}  // namespace bumpfit
