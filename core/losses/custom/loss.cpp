#include "core/losses/custom/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/losses/custom/calibration.hpp"

namespace bumpfit {
namespace {

struct CustomSettings final : LossSettings {
  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    context.require_no_wrap();
    if (!context.entry().function && context.fits) {
      context.fail("", R"(a custom loss needs its "function", which only Python can give: )"
                       R"({"type": "custom", "function": f})");
    }
    if (!context.entry().function)
      context.notes.remarks.push_back(context.key() +
                                      ": without its function this loss counts as 0");
    PreparedLoss prepared;
    prepared.loss = std::make_shared<CustomLoss>(context, prepared.hints);
    return prepared;
  }
};

}  // namespace

const LossType CustomLoss::kType{.name = "custom",
                                 .about = "A function of your own, which only Python can give.",
                                 .settings = new_settings<CustomSettings>,
                                 .target = Target::kFunction};

MeshFunction::MeshFunction(const LossContext& context)
    : function_(context.entry().function),
      vertices_(context.domain.vertices),
      place_(context.config_name + ": " + context.key() + ".function") {
  for (const Vec3& position : context.mesh.positions)
    rest_.push_back(position[component(context.domain.up)]);
  for (std::size_t i = 0; i < vertices_.size(); ++i)
    rest_[vertices_[i]] = context.domain.base_at(i);
}

double MeshFunction::operator()(std::vector<double>& values) const {
  std::vector<double> heights = rest_;
  std::vector<double> gradient(heights.size());
  for (std::size_t i = 0; i < values.size(); ++i) heights[vertices_[i]] += values[i];
  const double value = function_ ? function_(heights, gradient) : 0;
  // The optimizers size their steps by how much of the loss is left.
  if (value < 0) {
    throw InputError(place_, fmt::format("returned {:.4g}, but a loss must not be negative; add a "
                                         "constant, so that a perfect surface gives about 0",
                                         value));
  }
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = gradient[vertices_[i]];
  return std::ranges::all_of(values, is_finite) ? value : NAN;
}

CustomLoss::CustomLoss(const LossContext& context, Hints& hints)
    : function_(context), scales_(context.model.scales) {
  if (!context.fits) return;
  const Calibration found = calibrate(function_, context);
  hints.unit = found.value > 0 ? found.value : 1;
  hints.offset = found.offset;
  if (context.sets_scales) {
    scales_.datum = found.offset.value_or(scales_.datum);
    scales_.height = found.height.value_or(scales_.height);
    hints.scales = scales_;
  }
  const double per_displacement = scales_.height * scales_.height;
  const auto [height, slope, curvature] = found.stiffness;
  stiffness_ = found.height ? Stiffness{per_displacement * height, per_displacement * slope,
                                        per_displacement * curvature}
                            : Stiffness{hints.unit};
}

}  // namespace bumpfit
