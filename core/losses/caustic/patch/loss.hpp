// The loss of a lens over a near lamp: the unevenness of a patch, or the error of a coarse picture,
// and the light that misses it.
#pragma once

#include "core/base/primitives/layout.hpp"
#include "core/losses/caustic/scene.hpp"
#include "core/optics/lamp_renderer.hpp"

namespace bumpfit {

struct PatchPixel {
  double target = 0;
  double gauge = 0;   ///< The light is exposed so that its sum with these weights is 1.
  double under = 0;   ///< This weighs the square of a lack of light.
  double over = 0;    ///< This weighs the square of a surplus.
  double reward = 0;  ///< A unit of light here saves this much.
};

/// The views are those of one film.
struct PatchViews {
  View<const PatchPixel> pixels;
  View<std::int64_t> film;
  View<double> by_light;
  View<const double> gauged, dilution;

  [[nodiscard]] BUMPFIT_INLINE double light(std::size_t i) const {
    return static_cast<double>(film[i]) / SplinePatch::kUnit;
  }
  [[nodiscard]] BUMPFIT_INLINE double exposure() const { return 1 / max_of(gauged[0], 1e-9); }
};

struct PatchGaugeKernel {
  PatchViews v;

  BUMPFIT_INLINE double operator()(std::size_t i) const { return v.pixels[i].gauge * v.light(i); }
};

/// Returns a pixel's cost, and sets the gradient of its error at a fixed exposure. The first pixel
/// also charges for all the light, which the others earn back.
struct PatchCostKernel {
  PatchViews v;
  double charge;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    const PatchPixel pixel = v.pixels[i];
    const double error = v.exposure() * v.light(i) - pixel.target;
    const double weight = error < 0 ? pixel.under : pixel.over;
    v.by_light.set(i, 2 * weight * error * v.exposure());
    return weight * error * error - pixel.reward * v.light(i) + (i == 0 ? charge : 0);
  }
};

/// Its sum is what a unit of gauged light changes by lowering the exposure.
struct PatchDilutionKernel {
  PatchViews v;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    return v.by_light[i] * v.light(i) * v.exposure();
  }
};

/// Completes the gradient by the light, and clears the film for the next step.
struct PatchGradientKernel {
  PatchViews v;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const PatchPixel pixel = v.pixels[i];
    v.by_light.add(i, -pixel.gauge * v.dilution[0] - pixel.reward);
    v.film.set(i, 0);
  }
};

struct PatchLoss {
  LampRays rays;
  std::vector<PatchPixel> pixels;  ///< They come film by film.
  std::array<double, LampRays::kFilms> charges{};
  double finest_cell;  ///< The rays could not tell what narrower cells of the detail do.

  /// `spacing` is that of the mesh's vertices.
  PatchLoss(const CausticScene& scene, const MovingSurface& surface, double spacing);

  /// Returns whether a lamp is so near that the lens over it must be traced in this way.
  static bool suits(const CausticScene& scene, const Box& plate);

  [[nodiscard]] double ray_count() const { return static_cast<double>(rays.rays.size()); }
  [[nodiscard]] Stiffness stiffness(LossForm form) const;

  template <class Exec, class Real>
  struct Operator {
    /// The loss is the sum of those from kRayCost on. Each film has one after these.
    enum Sum : std::size_t { kGauged, kDilution, kRayCost, kSums };

    Exec& exec;
    const PatchLoss& loss;
    double weight;
    LampRenderer<Exec, Real> renderer{exec, loss.rays};
    Mirror<Exec, PatchPixel> pixels{exec, loss.pixels};
    Buffer<Exec, std::int64_t> light = upload(exec, std::vector<std::int64_t>(loss.pixels.size()));
    Buffer<Exec, double> by_light = allocate<double>(exec, loss.pixels.size());
    Buffer<Exec, double> sums = allocate<double>(exec, kSums + loss.charges.size());

    void evaluate(View<const Real> displacement, View<Real> gradient, View<double> value) {
      const auto sum = [&](std::size_t which) { return sums.view().slice(which, 1); };
      const std::size_t size = loss.rays.setting.film_size();
      renderer.render(displacement, light.view(), sum(kRayCost));
      for (std::size_t k = 0; k < loss.charges.size(); ++k) {
        const PatchViews v{pixels.view().slice(k * size, size), light.view().slice(k * size, size),
                           by_light.view().slice(k * size, size), sum(kGauged), sum(kDilution)};
        exec.sum(size, PatchGaugeKernel{v}, sum(kGauged));
        exec.sum(size, PatchCostKernel{v, loss.charges[k]}, sum(kSums + k));
        exec.sum(size, PatchDilutionKernel{v}, sum(kDilution));
        exec.for_each(size, PatchGradientKernel{v});
      }
      renderer.pull_back(weight, by_light.view(), gradient);
      const std::size_t costs = sums.view().size() - kRayCost;
      block_sum(exec, sums.view().slice(kRayCost, costs), costs, value);
    }
  };
};

}  // namespace bumpfit
