// A caustic's rays, laid out for SIMD and for the cache.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <vector>

#include "core/optics/facet_rays.hpp"

namespace bumpfit {

inline constexpr std::size_t kRaysPerBatch = 128;

/// One number for each ray of a batch.
template <class T>
struct alignas(64) RayColumn : std::array<T, kRaysPerBatch> {};

/// Calls use(a member of a, the same of b) for each number.
template <class A, class B, class Use>
BUMPFIT_INLINE void for_each_number(RayOf<A>& a, const RayOf<B>& b, const Use& use) {
  use(a.facet.base.x, b.facet.base.x);
  use(a.facet.base.y, b.facet.base.y);
  use(a.facet.to_second.x, b.facet.to_second.x);
  use(a.facet.to_second.y, b.facet.to_second.y);
  use(a.facet.to_third.x, b.facet.to_third.x);
  use(a.facet.to_third.y, b.facet.to_third.y);
  use(a.facet.share, b.facet.share);
  use(a.x, b.x);
  use(a.y, b.y);
  use(a.gap, b.gap);
  use(a.second, b.second);
  use(a.third, b.third);
}

template <class A, class B, class Use>
BUMPFIT_INLINE void for_each_number(Incidence<A>& a, const Incidence<B>& b, const Use& use) {
  use(a.slant.x, b.slant.x);
  use(a.slant.y, b.slant.y);
  use(a.narrowing, b.narrowing);
  use(a.dimming, b.dimming);
}

/// The rays that fill it up carry no light.
struct RayBatch {
  RayOf<const RayColumn<float>*> rays;  ///< its facet's corners are unused
  Incidence<const RayColumn<float>*> incidence;
  std::array<const RayColumn<std::uint16_t>*, 3> corners;  ///< as the bundle's slots
};

/// A stretch of rays, with a slot for each point that they touch and a last one for corners that do
/// not move. Neighbours go into different batches, so that they do not wait for each other's sums.
struct RayBundle {
  std::vector<RayBatch> batches;
  std::vector<Index> points;  ///< by slot
  std::size_t owned = 0;      ///< the points that no earlier bundle touches, which come first
  /// They hold the displacements from render() until pull_back(), and then their gradient.
  std::vector<float> slots;
};

/// Has the members of FacetRenderer, with their meanings.
class BundledFacetRenderer {
 public:
  explicit BundledFacetRenderer(const FacetRays& given);
  BundledFacetRenderer(const BundledFacetRenderer&) = delete;
  BundledFacetRenderer& operator=(const BundledFacetRenderer&) = delete;

  void render(const TransportSetting& setting, View<const float> displacement,
              View<std::int64_t> light);
  void recall(View<const float> displacement);
  void pull_back(const TransportSetting& setting, const FilmGradient<float>& pixel_gradient,
                 View<const float> displacement, View<float> gradient, View<double> cost);

 private:
  /// Equal columns are stored once. On a grid nearly all are, and the rest fits in the cache.
  std::deque<RayColumn<float>> numbers_;
  std::deque<RayColumn<std::uint16_t>> corners_;
  std::vector<RayBundle> bundles_;
};

/// These two take the displacements from the slots, and run on this CPU's best instruction set.
void cast_rays(const TransportSetting& setting, const RayBundle& bundle, std::int64_t* film);
/// Leaves the gradient in the slots, and returns the rays' own cost.
double pull_back_rays(const TransportSetting& setting, RayBundle& bundle,
                      const FilmGradient<float>& by_film);

}  // namespace bumpfit
