#include "kernels/cpu/simd_executor.hpp"

namespace bumpfit {

RayCaster<SimdExecutor, float>::RayCaster(SimdExecutor&, const CausticLoss& loss) : bundles_(loss) {
  slots_.reserve(bundles_.all().size());
  for (const RayBundle& bundle : bundles_.all()) slots_.emplace_back(bundle.points.size() + 1);
}

void RayCaster<SimdExecutor, float>::cast(const CausticSetting& setting, View<const float> rise,
                                          View<std::int64_t> light) {
  HostExecutor::splat_runs(
      slots_.size(), 1, light, [&](std::size_t first, std::size_t end, std::int64_t* draft) {
        for (std::size_t k = first; k < end; ++k) {
          const RayBundle& bundle = bundles_.all()[k];
          std::ranges::transform(bundle.points, slots_[k].begin(),
                                 [all = rise.data()](Index point) { return all[point]; });
          slots_[k].back() = 0;
          cast_rays(setting, bundle, slots_[k].data(), draft);
        }
      });
}

void RayCaster<SimdExecutor, float>::pull(const CausticSetting& setting,
                                          const RayPrices<float>& prices, View<const float>,
                                          View<float> gradient, View<double> cost) {
  const auto hand_over = [this, all = gradient.data()](std::size_t k, std::size_t first,
                                                       std::size_t end) {
    const std::vector<Index>& points = bundles_.all()[k].points;
    for (std::size_t slot = first; slot < end; ++slot) all[points[slot]] += slots_[k][slot];
  };
  cost.set(
      0, HostExecutor::sum_runs<double>(slots_.size(), 1, [&](std::size_t first, std::size_t end) {
        double sum = 0;
        for (std::size_t k = first; k < end; ++k) {
          const RayBundle& bundle = bundles_.all()[k];
          const std::vector<float> rises = slots_[k];
          std::ranges::fill(slots_[k], 0.0F);
          sum += pull_rays(setting, bundle, rises.data(), prices.of_pixels.data(), prices.mean[0],
                           slots_[k].data());
          hand_over(k, 0, bundle.owned);
        }
        return sum;
      }));
  for (std::size_t k = 0; k < slots_.size(); ++k)
    hand_over(k, bundles_.all()[k].owned, bundles_.all()[k].points.size());
}

}  // namespace bumpfit
