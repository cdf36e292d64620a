#include <tbb/enumerable_thread_specific.h>

#include "core/optics/lattice_renderer.hpp"

using GridKernels = bumpfit::LatticeKernel;

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/optics/lattice_lanes.cpp"
#include <hwy/foreach_target.h>  // It must come before highway.h.
#include <hwy/highway.h>

#include "core/optics/grid_lanes-inl.hpp"

#if HWY_ONCE
namespace bumpfit {

struct Splatter<HostExecutor, float>::Films {
  tbb::enumerable_thread_specific<std::vector<std::int64_t>> all;
};

Splatter<HostExecutor, float>::Splatter(HostExecutor&, std::size_t size)
    : films_(new Films{decltype(Films::all)(size, 0)}) {}

void Splatter<HostExecutor, float>::splat(const GridShape& shape, const SplatKernel<float>& kernel,
                                          const GridShape& film, View<float> light) {
  parallel_runs(shape.rows, divide_up(kElementsPerTask, shape.columns),
                [&](std::size_t first, std::size_t end) {
                  SplatKernel<float> own = kernel;
                  own.film = {view_of(films_->all.local()).first(light.size()), film};
                  HWY_DYNAMIC_DISPATCH(run_rows)(own, shape.columns, first, end);
                });
  std::vector<std::int64_t>& sums = *films_->all.begin();
  const auto per_unit = static_cast<float>(1 / kernel.unit);
  parallel_runs(light.size(), kElementsPerTask, [&](std::size_t first, std::size_t end) {
    for (std::vector<std::int64_t>& other : films_->all) {
      if (&other == &sums) continue;
      for (std::size_t i = first; i < end; ++i) sums[i] += std::exchange(other[i], 0);
    }
    for (std::size_t i = first; i < end; ++i)
      light.data()[i] = static_cast<float>(std::exchange(sums[i], 0)) * per_unit;
  });
}

void multiply_on_host(const SparseProductKernel<float>& kernel) {
  constexpr std::size_t kRunsPerTask = 1024;
  parallel_runs(kernel.runs.size(), kRunsPerTask, [kernel](std::size_t first, std::size_t end) {
    for (const SparseRows::Run& run : std::span(kernel.runs.data() + first, end - first)) {
      float* output = kernel.output.data() + run.row;
      for (Index i = run.first; i < run.end; ++i) {
        const auto [column, weight] = kernel.entries.data()[i];
        const float* input = kernel.input.data() + column;
        const bool adds = kernel.adds || i > run.first;
        for (std::size_t j = 0; j < run.length; ++j)
          output[j] = (adds ? output[j] : 0) + weight * input[j];
      }
    }
  });
}

}  // namespace bumpfit
#endif
