// A ray for each facet, and the film that the rays fall on, as the kernels take them.
#pragma once

#include "core/base/groups.hpp"
#include "core/optics/bench.hpp"
#include "core/optics/facet_kernels.hpp"

namespace bumpfit {

struct FacetRays {
  TransportSetting setting;  ///< The caller adds the weight and the form.
  std::vector<Ray> rays;     ///< There are none if no light reaches the top.
  std::vector<Incidence<float>> incidence;
  Groups corners;
  std::vector<SpreadTap> spread;

  int margin = 1;  ///< The film has this many pixels around the bench's, for the light that strays.
  RayScales scales;
  double facet_size = 0;  ///< This is the mean, in units of the scales' cell.

  [[nodiscard]] std::size_t film_size() const {
    return std::size_t{1} * setting.columns * setting.rows;
  }
  /// Returns the width in pixels over which a ray passes from one pixel to the next.
  [[nodiscard]] double ramp() const;
};

/// Returns the optics without a film.
TransportSetting setting_of(const OpticalBench& bench, double pixels_per_displacement);

/// Returns how the source's size moves the light among pixels of this width.
std::vector<SpreadTap> spread_of(const OpticalBench& bench, double pixel);

/// Also gives the light's strength at the point.
Incidence<float> incidence_at(const OpticalBench& bench, const Vec3& point, double displacement,
                              double& strength);

/// `stencils` are those of Subdivider::for_each_piece().
FacetRays make_facet_rays(const OpticalBench& bench, const MovingSurface& surface,
                          std::span<const Triangle> stencils = {});

}  // namespace bumpfit
