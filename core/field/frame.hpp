// From parameters to the frames that the engines evaluate, and from the engines' sums back to
// the parameters' gradients.
#pragma once

#include "core/field/bump.hpp"

namespace bumpfit {

/// A bump as a map from the plane to (u, v), where rho^2 = u^2 + v^2.
struct BumpFrame {
  Point center;  ///< It is given from Scales::origin.
  Point u_axis;  ///< A point p has u = u_axis . (p - center).
  Point v_axis;
  bool elliptical;   ///< It is not last, as nvcc copies a struct that ends in padding bytewise.
  double amplitude;  ///< It is in the unit of a displacement.
  double bulge;
};

/// The plane's displacement at p is level + slope . p.
struct PlaneFrame {
  double level;
  Point slope;
};

/// Sums over a bump's vertices that hold its whole gradient. With g the gradient of the
/// displacement and s = g * d profile / d q:
template <class T>
struct Moments {
  T value{};  ///< g * profile
  T u{};      ///< s u
  T v{};      ///< s v
  T uu{};     ///< s u u; for a round bump s (u u + v v), and uv and vv are unused
  T uv{};     ///< s u v
  T vv{};     ///< s v v
  T bulge{};  ///< g * d profile / d bulge

  template <class Other>
  BUMPFIT_INLINE Moments& operator+=(const Moments<Other>& other) {
    value += other.value;
    u += other.u;
    v += other.v;
    uu += other.uu;
    uv += other.uv;
    vv += other.vv;
    bulge += other.bulge;
    return *this;
  }
};

/// Sums over all vertices: g, and g times the point.
struct PlaneMoments {
  double level = 0;
  Point slope;

  BUMPFIT_INLINE PlaneMoments& operator+=(const PlaneMoments& other) {
    level += other.level;
    slope = slope + other.slope;
    return *this;
  }
};

/// It holds d objective / d parameter, in the units of Bump. A round bump's one radius is radius_u.
struct BumpGradient {
  Point center;
  double amplitude = 0;
  double radius_u = 0;
  double radius_v = 0;
  double angle = 0;
  double conic = 0;
};

struct PlaneGradient {
  double offset = 0;
  Point tilt;
};

/// Returns the unit vector along which radius_u lies.
BUMPFIT_INLINE Point direction_of(const Bump& bump) {
  if (!bump.elliptical) return {1, 0};
  const double angle = bump.angle * kRadiansPerDegree;
  return {cosine(angle), sine(angle)};
}

BUMPFIT_INLINE Point turned_left(Point p) { return {-p.y, p.x}; }
inline Point turned(Point p, double radians) {
  return cosine(radians) * p + sine(radians) * turned_left(p);
}

BUMPFIT_INLINE BumpFrame frame_of(const Bump& bump, const BumpRules& rules) {
  const Point along = direction_of(bump);
  const double steepness = rules.is_cap ? bump.amplitude / bump.radius_u : 0;
  return {bump.center - rules.scales.origin,
          1 / (bump.radius_u * rules.stretch) * along,
          1 / (bump.radius_v * rules.stretch) * turned_left(along),
          bump.elliptical,
          bump.amplitude / rules.scales.height,
          (1 + bump.conic) * steepness * steepness};
}

/// Returns one of a frame's rules.copies() copies.
BUMPFIT_INLINE BumpFrame copy_of(BumpFrame frame, std::size_t copy, const BumpRules& rules) {
  const double turn = static_cast<double>(copy) - static_cast<double>(BumpRules::kTurns - 1) / 2;
  if (rules.period > 0)
    frame.center.x = wrapped_around(frame.center.x, rules.period) + turn * rules.period;
  return frame;
}

BUMPFIT_INLINE BumpGradient frame_adjoint(const Bump& bump, const BumpFrame& frame,
                                          const Moments<double>& sums, const BumpRules& rules) {
  const double twice = 2 * frame.amplitude;
  const double through_bulge = twice * frame.bulge * sums.bulge;  // per unit of log amplitude
  BumpGradient gradient;
  gradient.center = -twice * (sums.u * frame.u_axis + sums.v * frame.v_axis);
  gradient.amplitude = (sums.value + 2 * frame.bulge * sums.bulge) / rules.scales.height;
  gradient.radius_u = -(twice * sums.uu + through_bulge) / bump.radius_u;
  if (bump.elliptical) {
    const double ratio = bump.radius_v / bump.radius_u;
    gradient.radius_v = -twice * sums.vv / bump.radius_v;
    gradient.angle = twice * sums.uv * (ratio - 1 / ratio) * kRadiansPerDegree;
  }
  if (rules.has_conics) {
    const double steepness = bump.amplitude / bump.radius_u;
    gradient.conic = frame.amplitude * sums.bulge * steepness * steepness;
  }
  return gradient;
}

/// The amplitude of a cap that keeps its radius of curvature follows its radius and its conic.
BUMPFIT_INLINE BumpGradient along_sphere(const Bump& bump, BumpGradient gradient) {
  if (bump.limits.sphere == 0) return gradient;
  const double sine = bump.radius_u / bump.limits.sphere;
  const double root = square_root(max_of(1 - (1 + bump.conic) * sine * sine, 1e-4));
  gradient.radius_u += gradient.amplitude * sine / root;
  gradient.conic +=
      gradient.amplitude * bump.amplitude * bump.amplitude / (2 * bump.limits.sphere * root);
  gradient.amplitude = 0;
  return gradient;
}

BUMPFIT_INLINE PlaneFrame frame_of(const Plane& plane, const Scales& scales) {
  return {(plane.offset - scales.datum) / scales.height, 1 / scales.height * plane.tilt};
}

BUMPFIT_INLINE PlaneGradient frame_adjoint(const PlaneMoments& sums, const Scales& scales) {
  return {sums.level / scales.height, 1 / scales.height * sums.slope};
}

}  // namespace bumpfit
