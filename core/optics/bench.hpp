// Where the source, the part and the screen stand, in the mesh's plane coordinates.
#pragma once

#include <memory>
#include <string>

#include "core/geometry/surface.hpp"
#include "core/optics/source.hpp"

namespace bumpfit {

/// Unit vectors. `right` and `up` are the picture's, as it is viewed.
struct Screen {
  Vec3 center{};
  Vec3 right{-1, 0, 0};
  Vec3 up{0, 1, 0};
  Vec3 normal{0, 0, -1};  ///< to the lit side
};

/// The pixels on the screen that record the light, around the screen's center.
struct FilmSize {
  int columns = 0;
  int rows = 0;
  double pixel = 1;  ///< This is a pixel's width.
  double peak = 1;   ///< The brightest pixel is meant to get this share of the light.

  [[nodiscard]] Point size() const { return pixel * Point{1.0 * columns, 1.0 * rows}; }
  [[nodiscard]] double count() const { return 1.0 * columns * rows; }
};

/// Lenses are of acrylic unless a config says otherwise.
inline constexpr double kAcrylicIor = 1.49;
/// This is the wavelength of green light, in metres.
inline constexpr double kGreen = 550e-9;

/// Light enters a lens by its flat underside and leaves by the top, or meets a mirror from above.
struct OpticalBench {
  /// Rounding raises less than this share of a flat underside.
  static constexpr double kRoundingShare = 1e-3;

  Light light;
  Screen screen;
  FilmSize film;
  Vec3 middle{};  ///< of the undisplaced top
  Vec3 anchor{};  ///< the point of the part from which the screen's distance counts
  bool is_mirror = false;
  double ior = 0;
  std::optional<double> abbe;       ///< Without it, the lens has no dispersion.
  std::optional<double> underside;  ///< its height; known unless the light is upright
  std::optional<Disc> aperture;  ///< A stop on the face that the light meets leaves only this open.
  /// Light enters only here: within the aperture, and under a chamfer where the underside is flat.
  std::shared_ptr<const Footprint> window;
  double chamfer_share = 0;  ///< This much of the mesh's underside is not flat.

  [[nodiscard]] double distance() const { return length(screen.center - anchor); }
  /// Returns the radius of the spherical cap whose focal length is 1.
  [[nodiscard]] double sphere_per_focus() const { return is_mirror ? -2 : ior - 1; }
  /// Whether light enters the lens anywhere but straight under the point where it leaves.
  [[nodiscard]] bool refracts_on_entry() const { return !is_mirror && !light.is_upright(); }
};

/// Throws InputError if more than the share `chamfer` of a lens's underside is not flat.
void require_flat_underside(const Mesh& solid, Axis up, const std::string& name, double chamfer);

}  // namespace bumpfit
