// Launches the picture's kernels on any executor, and in SIMD on the host.
#pragma once

#include <memory>
#include <variant>

#include "core/base/host_executor.hpp"
#include "core/losses/caustic/canvas_kernels.hpp"
#include "core/losses/caustic/picture_kernels.hpp"

namespace bumpfit {

/// A sparse matrix by rows. Only the rows that have entries are listed.
struct SparseRows {
  struct Entry {
    Index column;
    float weight;
  };

  std::vector<Index> rows;
  std::vector<Index> first{0};  ///< Listed row k has the entries from first[k] to first[k + 1].
  std::vector<Entry> entries;
};

template <class Real>
struct SparseProductKernel {
  View<const Index> rows, first;
  View<const SparseRows::Entry> entries;
  View<const Real> input;
  View<Real> output;
  bool adds;

  BUMPFIT_INLINE void operator()(std::size_t k) const {
    Real sum = 0;
    for (Index i = first[k]; i < first[k + 1]; ++i)
      sum += entries[i].weight * input[entries[i].column];
    adds ? output.add(rows[k], sum) : output.set(rows[k], sum);
  }
};

/// Moves the summed light into a grid of numbers, and clears it for the next step.
template <class Real>
struct TakeLightKernel {
  View<std::int64_t> canvas;
  View<Real> light;
  double unit;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    light.set(i, static_cast<Real>(static_cast<double>(canvas[i]) / unit));
    canvas.set(i, 0);
  }
};

template <class Exec, class Real>
class GridRunner {
 public:
  /// No canvas may have more than `canvas_size` elements.
  GridRunner(Exec& exec, std::size_t canvas_size)
      : exec_(exec), canvas_(upload(exec, std::vector<std::int64_t>(canvas_size))) {}

  template <class Kernel>
  void run(const GridShape& shape, const Kernel& kernel) {
    exec_.for_each(shape.count(), OnGrid<Real, Kernel>{kernel, shape.columns});
  }
  template <class Kernel>
  void sum(const GridShape& shape, const Kernel& kernel, View<double> total) {
    exec_.sum(shape.count(), OnGrid<Real, Kernel>{kernel, shape.columns}, total);
  }

  void splat(const GridShape& shape, SplatKernel<Real> kernel, const GridShape& canvas,
             View<Real> light) {
    kernel.canvas = {canvas_.view().first(light.size()), canvas};
    run(shape, kernel);
    exec_.for_each(light.size(), TakeLightKernel<Real>{kernel.canvas.values, light, kernel.unit});
  }

  void multiply(const SparseProductKernel<Real>& kernel) {
    exec_.for_each(kernel.rows.size(), kernel);
  }

 private:
  Exec& exec_;
  Buffer<Exec, std::int64_t> canvas_;
};

using GridKernel =
    std::variant<LandKernel<float>, SplatKernel<float>, CompareKernel<float>, HalveKernel<float>,
                 HalveAdjointKernel<float>, CompareAdjointKernel<float>, FilterAdjointKernel<float>,
                 SplatAdjointKernel<float>, LandAdjointKernel<float>, NodeGradientKernel<float>>;

/// Each thread splats onto a canvas of its own, so that it needs no atomic additions.
template <>
class GridRunner<HostExecutor, float> {
 public:
  GridRunner(HostExecutor&, std::size_t canvas_size) : canvases_(canvas_size, 0) {}

  static double run(const GridShape& shape, const GridKernel& kernel);
  static void sum(const GridShape& shape, const GridKernel& kernel, View<double> total) {
    total.set(0, run(shape, kernel));
  }
  void splat(const GridShape& shape, const SplatKernel<float>& kernel, const GridShape& canvas,
             View<float> light);
  static void multiply(const SparseProductKernel<float>& kernel);

 private:
  tbb::enumerable_thread_specific<std::vector<std::int64_t>> canvases_;
};

}  // namespace bumpfit
