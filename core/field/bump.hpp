// The parameters of a height field, in the mesh's units.
#pragma once

#include "core/base/point.hpp"

namespace bumpfit {

/// The kinds of parameter. A bit mask of them is a KindSet.
enum Kind : unsigned {
  kCenter = 1U << 0U,
  kAmplitude = 1U << 1U,
  kRadius = 1U << 2U,
  kAngle = 1U << 3U,
  kOffset = 1U << 4U,
  kTilt = 1U << 5U,
  kDetail = 1U << 6U,
  kConic = 1U << 7U,
  kTable = 1U << 8U,
};
using KindSet = unsigned;

enum class Reduce { kSum, kMax, kMin };

/// These keep a bump meaningful while it is optimized. The user's bounds outrank them.
struct OwnLimits {
  double least_radius = 0;
  double most_radius = kInfinity;
  double most_amplitude = kInfinity;
  double sphere = 0;  ///< Unless it is 0, a cap keeps this signed radius of curvature.

  bool operator==(const OwnLimits&) const = default;
};

struct Bump {
  Point center;
  double amplitude = 0;
  double radius_u = 1;  ///< It lies along the direction `angle`.
  double radius_v = 1;  ///< It lies across that, and equals radius_u in a round bump.
  double angle = 0;     ///< It is in degrees, counter-clockwise from +x.
  KindSet fixed = 0;
  bool elliptical = false;
  OwnLimits limits{};
  double conic = 0;  ///< Only a conic cap has another than a sphere's 0.

  bool operator==(const Bump&) const = default;
  [[nodiscard]] BUMPFIT_INLINE bool moves(Kind kind) const {
    return (fixed & kind) == 0 && (elliptical || kind != kAngle);
  }
};

/// Its height at p is offset + tilt . (p - the middle of the mesh's bounding box).
struct Plane {
  double offset = 0;
  Point tilt;
  std::uint64_t fixed = 0;  ///< This KindSet is widened to leave no padding.

  bool operator==(const Plane&) const = default;
  [[nodiscard]] BUMPFIT_INLINE bool moves(Kind kind) const { return (fixed & kind) == 0; }
};

struct Bounds {
  Range x, y, amplitude, radius, conic;
};

/// How the engines see the mesh's units. Points are taken from `origin`, and a height h of the
/// field becomes the displacement (h - datum) / height, so that floats keep their precision.
struct Scales {
  /// Where no target gives a height scale, it is this share of the length.
  static constexpr double kUsualHeightShare = 0.01;

  Point origin{};     ///< This is the middle of the mesh's bounding box.
  double length = 1;  ///< This is that box's longer side.
  double datum = 0;
  double height = 1;
};

/// What per-bump code needs to know about the problem.
struct BumpRules {
  Scales scales;
  Bounds bounds;
  double stretch = 1;   ///< A tabulated profile ends at this rho.
  bool is_cap = false;  ///< Caps keep |amplitude| <= steepest_cap() * radius.
  double period = 0;
  bool has_conics = false;

  [[nodiscard]] BUMPFIT_INLINE bool moves_conic(const Bump& bump) const {
    return has_conics && bump.moves(kConic);
  }

  /// A bump that repeats is drawn in its own turn and in two on either side. What that leaves out
  /// lies at least two periods away.
  static constexpr std::size_t kTurns = 5;
  [[nodiscard]] BUMPFIT_INLINE std::size_t copies() const { return period > 0 ? kTurns : 1; }
};

BUMPFIT_INLINE bool is_computable(const Bump& bump) {
  return is_finite(bump.center.x + bump.center.y + bump.amplitude + bump.angle + bump.radius_u +
                   bump.radius_v + 1 / bump.radius_u + 1 / bump.radius_v + bump.conic);
}

BUMPFIT_INLINE Range amplitude_range(const Bump& bump, const Bounds& bounds) {
  const double most = bump.limits.most_amplitude;
  return {bounds.amplitude.clamp(-most), bounds.amplitude.clamp(most)};
}

BUMPFIT_INLINE Range radius_range(const Bump& bump, const Bounds& bounds) {
  return {bounds.radius.clamp(bump.limits.least_radius),
          bounds.radius.clamp(bump.limits.most_radius)};
}

/// `sphere` is the radius of curvature at the vertex.
BUMPFIT_INLINE double cap_height(double radius, double sphere, double conic = 0) {
  const double steepness = radius / sphere;
  return radius * steepness /
         (1 + square_root(max_of(1 - (1 + conic) * steepness * steepness, 0.0)));
}

/// Returns a cap's radius of curvature at its vertex, which has the sign of its amplitude.
BUMPFIT_INLINE double radius_of_curvature(const Bump& cap) {
  return (cap.radius_u * cap.radius_u / cap.amplitude + (1 + cap.conic) * cap.amplitude) / 2;
}

/// A cap's bulge is (1 + conic) (amplitude / radius)^2. At 1 its rim is vertical, and at -1 it
/// would be a cone, whose tip floats cannot resolve.
inline constexpr double kLeastBulge = -0.99;

/// Returns the largest |amplitude| / radius that a cap with this conic constant can have.
BUMPFIT_INLINE double steepest_cap(double conic) {
  return conic == -1 ? kInfinity : square_root((conic > -1 ? 1 : kLeastBulge) / (1 + conic));
}

BUMPFIT_INLINE bool is_too_steep(const Bump& cap) {
  constexpr double kRounding = 1 + 1e-9;
  return absolute(cap.amplitude) > kRounding * cap.radius_u * steepest_cap(cap.conic);
}

/// Returns the largest radius that a cap with this radius of curvature can have.
BUMPFIT_INLINE double widest_cap(double sphere, double conic) {
  return conic > -1 ? absolute(sphere) * steepest_cap(conic) : kInfinity;
}

/// Returns the conic constants that a cap can have while its radius stays, and with it its
/// amplitude or the radius of curvature that it keeps.
BUMPFIT_INLINE Range conic_range(const Bump& cap, const Bounds& bounds) {
  const double sphere = cap.limits.sphere;
  const double ratio = sphere != 0 ? sphere / cap.radius_u : cap.radius_u / cap.amplitude;
  return {bounds.conic.clamp(sphere != 0 ? -kInfinity : kLeastBulge * ratio * ratio - 1),
          bounds.conic.clamp(ratio * ratio - 1)};
}

/// Returns the nearest bump that keeps the rules. Fixed parameters stay as they are.
BUMPFIT_INLINE Bump constrained(Bump bump, const BumpRules& rules) {
  const Bounds& bounds = rules.bounds;
  if (bump.moves(kCenter)) {
    bump.center = {bounds.x.clamp(bump.center.x), bounds.y.clamp(bump.center.y)};
  }
  if (rules.moves_conic(bump)) bump.conic = conic_range(bump, bounds).clamp(bump.conic);
  if (bump.limits.sphere != 0) {
    if (bump.moves(kRadius)) {
      bump.radius_u = bump.radius_v =
          min_of(bounds.radius.clamp(bump.radius_u), widest_cap(bump.limits.sphere, bump.conic));
    }
    bump.amplitude = cap_height(bump.radius_u, bump.limits.sphere, bump.conic);
  }
  const double steepest = rules.has_conics ? steepest_cap(bump.conic) : 1;
  if (bump.moves(kAmplitude)) bump.amplitude = amplitude_range(bump, bounds).clamp(bump.amplitude);
  if (bump.moves(kRadius)) {
    Range radii = radius_range(bump, bounds);
    if (rules.is_cap) {
      const double least = bump.moves(kAmplitude) ? bounds.amplitude.clamp(0) : bump.amplitude;
      radii.low = max_of(radii.low, bounds.radius.clamp(absolute(least) / steepest));
      radii.high = max_of(radii.high, radii.low);
    }
    bump.radius_u = radii.clamp(bump.radius_u);
    bump.radius_v = radii.clamp(bump.radius_v);
  }
  if (rules.is_cap && bump.moves(kAmplitude)) {
    bump.amplitude = clamped(bump.amplitude, -steepest * bump.radius_u, steepest * bump.radius_u);
  }
  return bump;
}

}  // namespace bumpfit
