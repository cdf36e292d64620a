// A ray for each facet, and the film that the rays fall on, as the kernels take them.
#pragma once

#include "core/base/groups.hpp"
#include "core/optics/bench.hpp"
#include "core/optics/facet_kernels.hpp"

namespace bumpfit {

struct FacetRays {
  TransportSetting setting;  ///< The caller adds the weight, and the form but for its ramp.
  std::vector<Ray> rays;     ///< There are none if no light reaches the top.
  std::vector<Incidence<float>> incidence;
  Groups corners;
  std::vector<SpreadTap> spread;

  int margin = 1;  ///< The film has this many pixels around the bench's, for the light that strays.
  RayScales scales;

  [[nodiscard]] std::vector<std::int64_t> blank_film() const {
    return std::vector<std::int64_t>(std::size_t{1} * setting.columns * setting.rows);
  }
};

/// `margin` is in pixels, and a displacement of 1 is as high as `displacement`.
TransportSetting setting_of(const OpticalBench& bench, const FilmSize& film, int margin,
                            double displacement);
/// `cell_area` is the area of the surface for each pixel.
RayScales scales_of(const OpticalBench& bench, const TransportSetting& setting, double cell_area);

/// Returns how the source's size, and then `smoothing` along both axes, move light among pixels.
std::vector<SpreadTap> spread_of(const OpticalBench& bench, double pixel,
                                 const std::vector<double>& smoothing);
/// Returns the pixels that hold all of a pixel's spread light, and one more for light that strays.
int margin_for(const std::vector<SpreadTap>& spread);

/// Also gives the light's strength at the point.
Incidence<float> incidence_at(const OpticalBench& bench, const Vec3& point, double displacement,
                              double& strength);

/// `stencils` are those of Subdivider::for_each_piece().
FacetRays make_facet_rays(const OpticalBench& bench, const MovingSurface& surface,
                          std::span<const Triangle> stencils = {});

}  // namespace bumpfit
