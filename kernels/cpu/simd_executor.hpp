// The host's executor, with a SIMD form of the caustic's rays.
#pragma once

#include "core/exec/host_executor.hpp"
#include "kernels/cpu/ray_bundle.hpp"

namespace bumpfit {

class SimdExecutor : public HostExecutor {
 public:
  using HostExecutor::for_each;

  template <class T>
  static void for_each(std::size_t count, const layout_kernels::Fill<T>& fill) {
    std::fill_n(fill.output.first(count).data(), count, fill.value);
  }
};

template <>
class RayCaster<SimdExecutor, float> {
 public:
  RayCaster(SimdExecutor& exec, const CausticLoss& loss);

  void cast(const CausticSetting& setting, View<const float> rise, View<std::int64_t> light);
  void pull(const CausticSetting& setting, const RayPrices<float>& prices, View<const float> rise,
            View<float> gradient, View<double> cost);

 private:
  RayBundles bundles_;
  /// Per bundle and slot: the rises from cast() until pull(), and then their gradient.
  std::vector<std::vector<float>> slots_;
};

}  // namespace bumpfit
