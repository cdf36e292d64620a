// The loss of a picture: the error of a smooth surface's image, at every scale.
#pragma once

#include "core/base/primitives/layout.hpp"
#include "core/losses/caustic/pyramid.hpp"
#include "core/losses/caustic/scene.hpp"
#include "core/optics/lattice_renderer.hpp"

namespace bumpfit {

/// The picture on the film of one level of fineness.
struct PictureLevel {
  LatticeRays rays;
  double pixels = 0;
  std::vector<float> target{}, weight{}, is_bright{}, trust{};  ///< FilmGrids describes these.
  double scale = 0;
};

struct PictureLoss {
  std::vector<PictureLevel> levels;  ///< The finest comes first. There is none if no light arrives.
  double oversampling;  ///< A pixel of the loss's `resolution` is this many of the finest.

  /// `picture` has the pixels of the finest level, and `spacing` is that of the mesh's vertices.
  /// Coarser levels are made only if `has_levels`.
  PictureLoss(const CausticScene& scene, const MovingSurface& surface, const Raster& picture,
              double spacing, bool has_levels);

  /// Returns the coarsest level that is still finer than the surface can bend.
  [[nodiscard]] std::size_t level_for(LossForm form) const;
  [[nodiscard]] double far_weight(LossForm form) const;
  [[nodiscard]] Stiffness stiffness(LossForm form) const;
  [[nodiscard]] double ray_count() const {
    return levels.empty() ? 0 : levels[0].rays.constants.count;
  }

  template <class Exec, class Real>
  class Operator;
};

template <class Exec, class Real>
class PictureLoss::Operator final : public LossOperator<Real> {
 public:
  Operator(Exec& exec, const PictureLoss& loss, double weight)
      : exec_(exec), loss_(loss), weight_(weight) {}

  void set_form(LossForm form) override {
    const PictureLevel& level = loss_.levels[loss_.level_for(form)];
    far_weight_ = loss_.far_weight(form);
    if (level_ && &level_->data == &level) return;
    level_.reset();
    level_ = std::make_unique<Level>(exec_, level);
  }

  void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) override {
    // The kernels that follow rays are heavy, and keep launches of their own.
    join<CompareKernel, HalveKernel, HalveAdjointKernel, CompareAdjointKernel, FilterAdjointKernel,
         NodeGradientKernel>([&] { launch(displacement, gradient, value); });
  }

 private:
  /// The loss is the sum of those from kPixelCost on. Each coarser image has one after these.
  enum Sum : std::size_t { kTotal, kDilution, kPixelCost, kFoldCost, kRayCost, kSums };

  /// Only the level in use is on the device.
  struct Level {
    const PictureLevel& data;
    LatticeRenderer<Exec, Real> renderer;
    Mirror<Exec, float> target, weight, is_bright, trust;
    Mirror<Exec, FilterTap> filter;
    Pyramid<Exec, Real> pyramid;
    Buffer<Exec, double> sums;

    Level(Exec& exec, const PictureLevel& level)
        : data(level),
          renderer(exec, level.rays),
          target(exec, level.target),
          weight(exec, level.weight),
          is_bright(exec, level.is_bright),
          trust(exec, level.trust),
          filter(exec, level.rays.filter),
          pyramid(exec, level.rays.film, level.rays.constants.setting.columns),
          sums(allocate<double>(exec, kSums + pyramid.coarser_levels())) {}
  };

  template <template <class> class... Kernels, class Launches>
  void join(const Launches& launches) {
    exec_.template join<SparseProductKernel<Real>, TakeLightKernel<Real>,
                        layout_kernels::BlockSum<double>, OnGrid<Real, Kernels<Real>>...>(launches);
  }

  void launch(View<const Real> displacement, View<Real> gradient, View<double> value) {
    Level& l = *level_;
    const GridShape shape = l.data.rays.film;
    const View<double> sums = l.sums.view();
    const auto sum = [&](std::size_t which) { return sums.slice(which, 1); };
    const FilmGrids film{{l.target.view(), shape},
                         {l.weight.view(), shape},
                         {l.is_bright.view(), shape},
                         {l.trust.view(), shape},
                         l.filter.view(),
                         sum(kTotal),
                         l.data.pixels,
                         l.data.scale};
    const GridView<Real> residual = l.pyramid.image();
    const GridView<Real> by_filtered = l.pyramid.gradient();

    const GridView<Real> light = l.renderer.render(displacement, sum(kTotal));
    sum_on_grid<Real>(exec_, shape, CompareKernel<Real>{film, light, residual}, sum(kPixelCost));
    l.pyramid.weigh([&](std::size_t k) { return k == 0 ? 0 : far_weight_; },
                    sums.slice(kSums, l.pyramid.coarser_levels()));
    run_on_grid<Real>(exec_, shape, CompareAdjointKernel<Real>{film, residual, by_filtered});
    // The residual has served, and its grid now takes the gradient by the light.
    sum_on_grid<Real>(exec_, shape, FilterAdjointKernel<Real>{film, light, by_filtered, residual},
                      sum(kDilution));
    l.renderer.pull_back(weight_, transport_form(far_weight_), residual, sum(kTotal),
                         sum(kDilution), gradient, sums.slice(kFoldCost, 2));
    const std::size_t costs = sums.size() - kPixelCost;
    block_sum(exec_, sums.slice(kPixelCost, costs), costs, value);
  }

  Exec& exec_;
  const PictureLoss& loss_;
  double weight_;
  double far_weight_ = 0;
  std::unique_ptr<Level> level_;
};

}  // namespace bumpfit
