// A plain renderer of an exported relief. It shares no code with the operator.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/geometry/plane_fit.hpp"
#include "core/geometry/sampling.hpp"
#include "core/losses/relief/loss.hpp"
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
    const std::vector<Point> turned = mapped(surface.points, [&](Point p) { return turn(p); });
    box_ = bounding_box(turned);
    const double across =
        std::clamp(2 * std::sqrt(static_cast<double>(turned.size())), 256.0, kMostCellsAcross);
    cell_ = box_.longer_side() / across;
    columns_ = static_cast<std::size_t>(box_.size().x / cell_) + 2;
    const std::size_t rows = static_cast<std::size_t>(box_.size().y / cell_) + 2;
    const std::vector<Point> nodes = row_by_row(columns_, rows, [&](double x, double y) {
      return box_.low + cell_ * Point{x, y};
    });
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

/// Returns how many times brighter the picture's brightest tone comes out than its darkest. A line
/// is fitted through all pixels, so that noise and shadows add nothing.
double contrast_of(const ReliefScene& scene, const std::vector<double>& shown) {
  // A matte surface reflects some light into its own shadows, so no higher contrast is claimed.
  constexpr double kMostContrast = 100;
  const std::vector<double>& target = scene.target.picture.values;
  PlaneFit fit;
  for (std::size_t i = 0; i < target.size(); ++i) {
    if (!std::isnan(shown[i]) && scene.target.weight(i) > 0)
      fit.add({target[i], 0}, scene.brightness.low + scene.brightness.size() * shown[i]);
  }
  const Range tones = range_of(target);
  const double white = fit.height_at({tones.high, 0}, fit.slope());
  return white > 0
             ? white / std::max(fit.height_at({tones.low, 0}, fit.slope()), white / kMostContrast)
             : 1;
}

LossCheck check_relief(const Surface& surface, const ReliefScene& scene) {
  constexpr double kRaysPerPixel = 256;
  constexpr double kMostRays = 0x1p27;
  enum Sum : std::size_t { kArea, kLight, kLightWithShadows, kShadowed, kSums };
  const std::vector<double>& target = scene.target.picture.values;
  const Horizon horizon(surface, scene.light);
  const PixelFinder pixel_at(scene.target);
  const auto trace = [&](const Vec3& normal, std::span<const Vec3> starts, double share,
                         std::span<double> bins) {
    const double light = std::max(dot(normal, scene.light), 0.0);
    for (const Vec3& start : starts) {
      const std::span<double> sums = bins.subspan(kSums * pixel_at({start[0], start[1]}));
      sums[kArea] += share;
      sums[kLight] += share * light;
      const bool is_shadowed = light > 0 && horizon.hides(start);
      sums[is_shadowed ? kShadowed : kLightWithShadows] += is_shadowed ? share : share * light;
    }
  };
  const std::vector<double> bins =
      trace_facets(surface, std::min(kRaysPerPixel * static_cast<double>(target.size()), kMostRays),
                   kSums * (target.size() + 1), trace);
  // The image is in units of the range of brightness, with NaN where there is no surface.
  Raster image = scene.target.picture;
  double area = 0;
  double shadowed = 0;
  Vec3 squares{};  // These are the errors without shadows, with them, and of a level plate.
  for (std::size_t i = 0; i < target.size(); ++i) {
    const double* sums = &bins[kSums * i];
    const auto in_range = [&](double light) {
      return sums[kArea] > 0
                 ? (light / sums[kArea] - scene.brightness.low) / scene.brightness.size()
                 : NAN;
    };
    const auto square = [&](double light) { return std::pow(in_range(light) - target[i], 2); };
    image.values[i] = in_range(sums[kLightWithShadows]);
    const double weight = scene.target.weight(i) * sums[kArea];
    if (weight == 0) continue;
    area += weight;
    squares = squares + weight * Vec3{square(sums[kLight]), square(sums[kLightWithShadows]),
                                      square(sums[kArea] * scene.light[2])};
    shadowed += scene.target.weight(i) * sums[kShadowed];
  }
  const auto rmse = [&](int k) { return std::sqrt(squares[k] / area); };
  LossCheck check{{{"rmse", rmse(0)},
                   {"rmse_with_shadows", rmse(1)},
                   {"shadowed", shadowed / area},
                   {"contrast", contrast_of(scene, image.values)}},
                  image};
  // A relief with less error than this shows its picture, even if a level plate does too.
  constexpr double kGoodError = 0.02;
  if (!(rmse(0) < std::max(kNoGain * rmse(2), kGoodError)))
    check.miss =
        "the part shows the picture no better than a level plate; allow more steps, and check the "
        "limits";
  return check;
}

std::vector<Panel> relief_panels(const LossCheck& check, const ReliefScene& setup) {
  std::vector<Panel> row =
      picture_panels(setup.target.picture, check.image, 1, setup.target.weights);
  row[1].title = "Shaded from the file";
  // The light is shown as it is, from black to a facet that faces the lamp, and not stretched.
  for (double& value : row[1].values.values)
    value = setup.brightness.low + setup.brightness.size() * value;
  row[1].remark = fmt::format("true brightness, contrast {:.2g} to 1", check.score("contrast"));
  row[2].units = "of the range";
  row[2].remark = fmt::format("RMSE {:.4f}", check.score("rmse_with_shadows"));
  return row;
}

std::vector<Instruction> relief_instructions(const ReliefScene& setup) {
  const Vec3& to_light = setup.light;
  return {{"Material", "Opaque, pale and of one colour."},
          {"Finish", "Matte. A gloss spoils the picture."},
          {"Facing", "The shaped face looks at the light and at the viewer."},
          {"Light",
           fmt::format(
               "Far away, {:.0f} degrees above the plate, and {:.0f} degrees clockwise "
               "from the picture's top.",
               std::asin(to_light[2]) / kRadiansPerDegree,
               std::fmod(std::atan2(to_light[0], to_light[1]) / kRadiansPerDegree + 360, 360))}};
}

}  // namespace

Inspection inspect_relief(ReliefScene given) {
  const auto scene = std::make_shared<const ReliefScene>(std::move(given));
  return {.check = [scene](const Part& part, Notes&) { return check_relief(part.top, *scene); },
          .panels = [scene](const LossCheck& check, const Domain&,
                            const std::vector<double>&) { return relief_panels(check, *scene); },
          .residual =
              [scene](const Surface&, const LossCheck& check) {
                return scene->target.residual(scene->target.picture, check.image);
              },
          .instructions = relief_instructions(*scene)};
}

}  // namespace bumpfit
