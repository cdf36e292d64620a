// Renders a smooth surface from a lattice of cells, whose image has no trace of the mesh's facets.
#pragma once

#include <memory>
#include <variant>

#include "core/optics/lattice_rays.hpp"

namespace bumpfit {

template <class Real>
struct SparseProductKernel {
  View<const SparseRows::Run> runs;
  View<const SparseRows::Entry> entries;
  View<const Real> input;
  View<Real> output;
  bool adds;

  BUMPFIT_INLINE void operator()(std::size_t k) const {
    const SparseRows::Run run = runs[k];
    for (Index j = 0; j < run.length; ++j) {
      Real sum = adds ? output[run.row + j] : 0;
      for (Index i = run.first; i < run.end; ++i)
        sum += entries[i].weight * input[entries[i].column + j];
      output.set(run.row + j, sum);
    }
  }
};

/// Moves the summed light into a grid of numbers, and clears it for the next step.
template <class Real>
struct TakeLightKernel {
  View<std::int64_t> film;
  View<Real> light;
  double unit;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    light.set(i, static_cast<Real>(static_cast<double>(film[i]) / unit));
    film.set(i, 0);
  }
};

using LatticeKernel = std::variant<LandKernel<float>, SplatKernel<float>, SplatAdjointKernel<float>,
                                   LandAdjointKernel<float>, NodeGradientKernel<float>>;
double run_in_lanes(const GridShape& shape, const LatticeKernel& kernel);
void multiply_on_host(const SparseProductKernel<float>& kernel);

/// Sums the rays' light on a film of `size` elements.
template <class Exec, class Real>
class Splatter {
 public:
  Splatter(Exec& exec, std::size_t size)
      : exec_(exec), film_(upload(exec, std::vector<std::int64_t>(size))) {}

  void splat(const GridShape& shape, SplatKernel<Real> kernel, const GridShape& film,
             View<Real> light) {
    kernel.film = {film_.view(), film};
    run_on_grid<Real>(exec_, shape, kernel);
    exec_.for_each(light.size(), TakeLightKernel<Real>{kernel.film.values, light, kernel.unit});
  }

 private:
  Exec& exec_;
  Buffer<Exec, std::int64_t> film_;
};

/// Each thread splats onto a film of its own, so that it needs no atomic additions.
template <>
class Splatter<HostExecutor, float> {
 public:
  Splatter(HostExecutor&, std::size_t size);

  void splat(const GridShape& shape, const SplatKernel<float>& kernel, const GridShape& film,
             View<float> light);

 private:
  struct Films;
  std::shared_ptr<Films> films_;
};

/// A differentiable function from displacements to the light on a film.
template <class Exec, class Real>
class LatticeRenderer {
 public:
  LatticeRenderer(Exec& exec, const LatticeRays& rays)
      : exec_(exec),
        rays_(rays),
        splatter_(exec, rays.film.size()),
        sampling_(exec, rays.sampling),
        sampling_transposed_(exec, rays.sampling_transposed),
        is_inner_(exec, rays.is_inner),
        light_(grid_of_zeros<Real>(exec, rays.film)) {
    for (std::size_t k = 0; k < constants_.size(); ++k) constants_[k] = {exec, rays.cell_grids[k]};
    for (auto& grid : work_) grid = grid_of_zeros<Real>(exec, rays.cells);
  }

  /// Returns the light before its filter, and sets `total` to its sum.
  GridView<Real> render(View<const Real> displacement, View<double> total) {
    const LatticeCells<Real> cells = cells_with(1, {});
    multiply(sampling_.product(displacement, cells.nodes.values, false));
    sum_on_grid<Real>(exec_, rays_.cells, LandKernel<Real>{cells, grids_from(kX)}, total);
    splatter_.splat(rays_.cells, splat(), rays_.film, light_.view());
    return {light_.view(), rays_.film};
  }

  /// Follows render(). Adds `weight` times the gradient that `by_light` leads to, less that of the
  /// dilution over the total. It adds that of the rays' own two costs too, and sets those.
  void pull_back(double weight, const TransportForm& form, GridView<Real> by_light,
                 View<const double> total, View<const double> dilution, View<Real> gradient,
                 View<double> costs) {
    const RayGrids<Real> by_ray = grids_from(kByX);
    const SideGrids<Real> by_side{grid(kByAcrossX), grid(kByAcrossY), grid(kByUpX),
                                  grid(kByUpY),     grid(kByBendX),   grid(kByBendY)};
    sum_on_grid<Real>(
        exec_, rays_.cells,
        SplatAdjointKernel<Real>{splat(), rays_.fold, rays_.roughness, by_light, by_ray, by_side},
        costs.first(1));
    sum_on_grid<Real>(exec_, rays_.cells,
                      LandAdjointKernel<Real>{cells_with(weight, form), rays_.inset, by_side, total,
                                              dilution, by_ray},
                      costs.slice(1, 1));
    // The landing places have served, and their grid now takes the gradient by the nodes.
    run_on_grid<Real>(exec_, rays_.cells, NodeGradientKernel<Real>{by_ray, grid(kX)});
    multiply(sampling_transposed_.product(grid(kX).values, gradient, true));
  }

 private:
  enum Work {
    kNodes,
    kX,
    kY,
    kLight,
    kByX,
    kByY,
    kByLight,
    kByAcrossX,
    kByAcrossY,
    kByUpX,
    kByUpY,
    kByBendX,
    kByBendY,
    kWorks
  };

  struct Matrix {
    Mirror<Exec, SparseRows::Run> runs;
    Mirror<Exec, SparseRows::Entry> entries;

    Matrix(Exec& exec, const SparseRows& m) : runs(exec, m.runs), entries(exec, m.entries) {}
    SparseProductKernel<Real> product(View<const Real> input, View<Real> output, bool adds) {
      return {runs.view(), entries.view(), input, output, adds};
    }
  };

  GridView<Real> grid(int k) { return {work_[k].view(), rays_.cells}; }
  RayGrids<Real> grids_from(int k) { return {grid(k), grid(k + 1), grid(k + 2)}; }

  LatticeCells<Real> cells_with(double weight, const TransportForm& form) {
    const LatticeCells<float>& c = rays_.constants;
    TransportSetting setting = c.setting;
    setting.weight = weight;
    setting.form = form;
    const auto at = [&](int k) { return GridView<const float>(constants_[k].view(), rays_.cells); };
    return {setting,     c.first, c.across, c.up,  c.per_displacement,
            c.count,     at(0),   at(1),    at(2), at(3),
            at(4),       at(5),   at(6),    at(7), at(8),
            grid(kNodes)};
  }

  SplatKernel<Real> splat() {
    const LatticeCells<float>& c = rays_.constants;
    // Light is summed as integers, which give the same bits in any order. In floats a ray of the
    // most light fits 32 bits, and in doubles the light of all rays fits 64.
    const double unit = sizeof(Real) == sizeof(float) ? 0x1p24 : 0x1p56 / c.count;
    return {grids_from(kX),
            {is_inner_.view(), rays_.cells},
            c.setting.columns,
            c.setting.rows,
            rays_.inset,
            unit,
            {}};
  }

  void multiply(const SparseProductKernel<Real>& kernel) {
    if constexpr (kRunsInLanes<Exec, Real>) {
      multiply_on_host(kernel);
    } else {
      exec_.for_each(kernel.runs.size(), kernel);
    }
  }

  Exec& exec_;
  const LatticeRays& rays_;
  Splatter<Exec, Real> splatter_;
  Matrix sampling_, sampling_transposed_;
  Mirror<Exec, float> is_inner_;
  Buffer<Exec, Real> light_;
  std::array<Mirror<Exec, float>, kConstantGrids> constants_;
  std::array<Buffer<Exec, Real>, kWorks> work_;
};

}  // namespace bumpfit
