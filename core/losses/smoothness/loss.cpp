#include "core/losses/smoothness/loss.hpp"

#include <cmath>

namespace bumpfit {
namespace {

struct SmoothnessSettings final : LossSettings {
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    // Measuring lengths in this share of the mesh's longer side frees the energy of units.
    constexpr double kLengthShare = 0.01;
    if (context.triangles.empty()) {
      context.fail(
          "", "smoothness needs a mesh with faces, but this is a point cloud; remove the entry");
    }
    const FieldModel& model = context.model;
    std::vector<double> base(model.points.size());
    for (std::size_t i = 0; i < base.size(); ++i)
      base[i] = context.domain.base_at(i) / model.scales.height;
    return {std::make_shared<SmoothnessLoss>(model.points, base, context.triangles,
                                             kLengthShare * model.scales.length)};
  }
};

}  // namespace

const LossType SmoothnessLoss::kType{"smoothness", "Bend little.",
                                     new_settings<SmoothnessSettings>};

SmoothnessLoss::SmoothnessLoss(std::span<const Point> points, std::span<const double> base,
                               std::span<const Triangle> triangles, double unit_length)
    : elements(bending_elements(
          points, base, triangles,
          [&](double share) { return unit_length * unit_length * std::sqrt(share); })),
      corners(group_corners(elements, points.size())),
      length(unit_length) {}

}  // namespace bumpfit
