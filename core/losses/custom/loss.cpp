#include "core/losses/custom/loss.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/keys.hpp"

namespace bumpfit {
namespace {

struct CustomSettings final : LossSettings {
  void declare(Keys& keys, LossSpec& entry) override {
    if (keys.is_reading()) entry.function.emplace();
  }

  [[nodiscard]] PreparedLoss prepare(const LossContext& context) const override {
    context.require_no_wrap();
    if (!context.entry().function.value()) {
      if (context.fits) {
        context.fail("", R"(a custom loss needs its "function", which only Python can give: )"
                         R"({"type": "custom", "function": f})");
      }
      context.notes.remarks.push_back(context.key() +
                                      ": without its function this loss counts as 0");
    }
    const auto loss = std::make_shared<CustomLoss>(context);
    Hints hints{.calls_back = true};
    if (!context.fits) return {loss, hints};
    const Calibration found = calibrate(loss->function, context);
    hints.unit = found.value > 0 ? found.value : 1;
    hints.offset = found.offset;
    Scales& scales = loss->scales;
    if (context.sets_scales) {
      scales.datum = found.offset.value_or(scales.datum);
      scales.height = found.height.value_or(scales.height);
      hints.scales = scales;
    }
    const double square = scales.height * scales.height;
    const auto [height, slope, curvature] = found.stiffness;
    loss->probed = found.height ? Stiffness{square * height, square * slope, square * curvature}
                                : Stiffness{hints.unit};
    return {loss, hints};
  }
};

}  // namespace

const LossType CustomLoss::kType{"custom", "A function of your own, which only Python can give.",
                                 new_settings<CustomSettings>};

MeshFunction::MeshFunction(const LossContext& context)
    : function_(context.entry().function.value()),
      vertices_(context.domain.vertices),
      rest_(heights_of(context.mesh, context.domain.up)),
      place_(context.config_name + ": " + context.key() + ".function") {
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

}  // namespace bumpfit
