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
};

/// Equal columns are stored once. On a grid nearly all are, and the rest fits in the cache.
class RayBundles {
 public:
  explicit RayBundles(const FacetRays& given);
  RayBundles(const RayBundles&) = delete;
  RayBundles& operator=(const RayBundles&) = delete;

  [[nodiscard]] const std::vector<RayBundle>& all() const { return bundles_; }

 private:
  std::deque<RayColumn<float>> numbers_;
  std::deque<RayColumn<std::uint16_t>> slots_;
  std::vector<RayBundle> bundles_;
};

/// Has the members of FacetRenderer, with their meanings.
class BundledFacetRenderer {
 public:
  explicit BundledFacetRenderer(const FacetRays& given);

  void render(const TransportSetting& setting, View<const float> displacement,
              View<std::int64_t> light);
  void pull_back(const TransportSetting& setting, const FilmGradient<float>& pixel_gradient,
                 View<const float> displacement, View<float> gradient, View<double> cost);

 private:
  RayBundles bundles_;
  /// Per bundle and slot: the displacements from render() until pull_back(), and then their
  /// gradient.
  std::vector<std::vector<float>> slots_;
};

/// On the best instruction set that this CPU has. `displacements` and `gradient` are by slot.
void cast_rays(const TransportSetting& setting, const RayBundle& bundle, const float* displacements,
               std::int64_t* film);
/// Adds to the gradient, and returns the rays' own cost.
double pull_back_rays(const TransportSetting& setting, const RayBundle& bundle,
                      const float* displacements, const float* pixel_gradient, double mean_gradient,
                      float* gradient);

}  // namespace bumpfit
