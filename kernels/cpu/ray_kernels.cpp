// Rays go in batches through three loops: gather each on its own, do the optics in lanes, and
// scatter each on its own.
#include <algorithm>
#include <array>

#include "kernels/cpu/simd_executor.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ray_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace bumpfit::HWY_NAMESPACE {
namespace {

constexpr std::size_t kBatch = 128;
using Column = std::array<float, kBatch>;

/// Lanes beyond the count carry no light.
class Beams {
 public:
  void gather(const CastKernel<float>& kernel, std::size_t first, std::size_t count) {
    const Ray* rays = kernel.rays.slice(first, count).data();
    const bool is_parallel = kernel.incidence.size() == 1;
    for (std::size_t k = 0; k < count; ++k) {
      const Beam<float> beam = beam_of<float>(rays[k], {}, kernel.rise.data());
      x_[k] = beam.x;
      y_[k] = beam.y;
      gap_[k] = beam.gap;
      rise_[k] = beam.rise;
      share_[k] = beam.share;
      slope_x_[k] = beam.slope.x;
      slope_y_[k] = beam.slope.y;
    }
    std::fill(share_.begin() + static_cast<std::ptrdiff_t>(count), share_.end(), 0.0F);
    // The first batch is the longest.
    if (is_parallel && has_incidence_) return;
    has_incidence_ = true;
    const Incidence<float>* lights = kernel.incidence.data();
    for (std::size_t k = 0; k < count; ++k) {
      const Incidence<float>& light = lights[is_parallel ? 0 : first + k];
      slant_x_[k] = light.slant.x;
      slant_y_[k] = light.slant.y;
      narrowing_[k] = light.narrowing;
      dimming_[k] = light.dimming;
    }
  }

  [[nodiscard]] Beam<Lanes> at(std::size_t k) const {
    return {load(&x_[k]),
            load(&y_[k]),
            load(&gap_[k]),
            load(&rise_[k]),
            load(&share_[k]),
            {load(&slope_x_[k]), load(&slope_y_[k])},
            {{load(&slant_x_[k]), load(&slant_y_[k])}, load(&narrowing_[k]), load(&dimming_[k])}};
  }

 private:
  Column x_{}, y_{}, gap_{}, rise_{}, share_{}, slope_x_{}, slope_y_{};
  Column slant_x_{}, slant_y_{}, narrowing_{}, dimming_{};
  bool has_incidence_ = false;
};

inline hn::Vec<IntTag> first_pixel(const CausticOptics<Lanes>::Landing& at, int columns) {
  return hn::Add(hn::Mul(hn::ConvertTo(IntTag(), at.up.first.raw), hn::Set(IntTag(), columns)),
                 hn::ConvertTo(IntTag(), at.across.first.raw));
}

HWY_FLATTEN void cast_on_target(const CastKernel<float>& kernel, std::size_t first, std::size_t end,
                                std::int64_t* canvas) {
  const CausticOptics<Lanes> optics(kernel.setting);
  const Quad<std::size_t> offsets = kernel.setting.pixels_from(0, 0);
  Beams beams;
  Quad<Column> portions{};
  std::array<std::int32_t, kBatch> pixels{};
  for (; first < end; first += kBatch) {
    const std::size_t count = std::min(kBatch, end - first);
    beams.gather(kernel, first, count);
    for (std::size_t k = 0; k < count; k += kLanes) {
      const auto at = optics.land(beams.at(k));
      const Quad<Lanes> parts = CausticOptics<Lanes>::portions(at);
      for (std::size_t j = 0; j < parts.size(); ++j) store(parts[j], &portions[j][k]);
      hn::StoreU(first_pixel(at, kernel.setting.columns), IntTag(), &pixels[k]);
    }
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t j = 0; j < offsets.size(); ++j)
        canvas[pixels[k] + offsets[j]] += static_cast<std::int64_t>(portions[j][k]);
    }
  }
}

HWY_FLATTEN double pull_on_target(const CastAdjointKernel<float>& kernel, std::size_t first,
                                  std::size_t end) {
  const CausticSetting& setting = kernel.cast.setting;
  const CausticOptics<Lanes> optics(setting);
  const Quad<std::size_t> offsets = setting.pixels_from(0, 0);
  const Lanes mean_price(kernel.mean_price[0]);
  Beams beams;
  std::array<Column, 3> pulls{};
  double cost = 0;
  for (; first < end; first += kBatch) {
    const std::size_t count = std::min(kBatch, end - first);
    beams.gather(kernel.cast, first, count);
    Lanes costs;
    for (std::size_t k = 0; k < count; k += kLanes) {
      const Beam<Lanes> beam = beams.at(k);
      const auto at = optics.land(beam);
      const auto pixel = first_pixel(at, setting.columns);
      Quad<Lanes> prices;
      for (std::size_t j = 0; j < prices.size(); ++j)
        prices[j] = Lanes(hn::GatherIndex(FloatTag(), kernel.prices.data() + offsets[j], pixel));
      const BeamPull<Lanes> pull = optics.pull(beam, at, prices, mean_price);
      store(pull.slope.x, &pulls[0][k]);
      store(pull.slope.y, &pulls[1][k]);
      store(pull.rise, &pulls[2][k]);
      costs = costs + optics.own_cost(beam, at);
    }
    cost += lane_sum(costs);
    const Ray* rays = kernel.cast.rays.slice(first, count).data();
    float* corners = kernel.corners.slice(3 * first, 3 * count).data();
    for (std::size_t k = 0; k < count; ++k) {
      const std::array<float, 3> values =
          beam_adjoint<float>(rays[k], {{pulls[0][k], pulls[1][k]}, pulls[2][k]});
      for (std::size_t j = 0; j < values.size(); ++j) corners[3 * k + j] = values[j];
    }
  }
  return cost;
}

}  // namespace
}  // namespace bumpfit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace bumpfit {

HWY_EXPORT(cast_on_target);
HWY_EXPORT(pull_on_target);

void cast_rays(const CastKernel<float>& kernel, std::size_t first, std::size_t end,
               std::int64_t* canvas) {
  HWY_DYNAMIC_DISPATCH(cast_on_target)(kernel, first, end, canvas);
}

double pull_rays(const CastAdjointKernel<float>& kernel, std::size_t first, std::size_t end) {
  return HWY_DYNAMIC_DISPATCH(pull_on_target)(kernel, first, end);
}

}  // namespace bumpfit
#endif
