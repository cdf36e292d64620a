// The host's executor, with SIMD forms of the kernels that are worth it.
#pragma once

#include "core/exec/host_executor.hpp"
#include "core/loss/caustic_kernels.hpp"

namespace bumpfit {

/// The kernel's items from `first` to `end`, on the best instruction set that this CPU has.
void cast_rays(const CastKernel<float>& kernel, std::size_t first, std::size_t end,
               std::int64_t* canvas);
double pull_rays(const CastAdjointKernel<float>& kernel, std::size_t first, std::size_t end);

class SimdExecutor : public HostExecutor {
 public:
  using HostExecutor::splat;
  using HostExecutor::sum;

  static void splat(std::size_t count, const CastKernel<float>& kernel, View<std::int64_t> canvas) {
    splat_runs(count, canvas, [&](std::size_t first, std::size_t end, std::int64_t* draft) {
      cast_rays(kernel, first, end, draft);
    });
  }

  static void sum(std::size_t count, const CastAdjointKernel<float>& kernel, View<double> total) {
    total.set(0, sum_runs<double>(count, [&](std::size_t first, std::size_t end) {
                return pull_rays(kernel, first, end);
              }));
  }
};

}  // namespace bumpfit
