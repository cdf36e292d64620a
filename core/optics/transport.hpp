// One facet's light on its way to the screen, and its gradient back, for scalars and SIMD lanes.
//
// Lengths are in pixels. The film is the picture with a margin, whose outermost ring takes all
// stray light. Its pixel (x, y) is centred on that point; x runs right and y up, as viewed.
#pragma once

#include "core/geometry/facet.hpp"
#include "core/optics/refraction.hpp"

namespace bumpfit {

/// How rays are binned, and what it costs to lose them.
struct TransportForm {
  double relaxation = 0;  ///< the share of the light that is binned bilinearly, and not sharply
  double ramp = 1;        ///< over this width a sharp ray passes from one pixel to the next
  double stray = 0;       ///< the cost of light a pixel outside the ring
  double waste = 0;       ///< the cost of light that the top reflects, beyond an even loss
  double steepness = 0;   ///< the cost of a face that is too steep to let light out
};

/// How strongly the image answers to the surface.
struct RayScales {
  double lever =
      0;            ///< Light moves by this many pixels under a slope of one displacement per unit.
  double cell = 0;  ///< A pixel gets its light from a square of this side, on average.
};

/// The light that arrives at a point of the surface. At a displacement h its slant is divided by
/// 1 + narrowing h, and its strength by (1 + dimming h)^2.
template <class T>
struct Incidence {
  Slope<T> slant;  ///< of its line, sideways per unit of height
  T narrowing, dimming;
};

template <class T>
struct Beam {
  T x, y, gap;  ///< where it starts at displacement 0, along the screen's axes and its normal
  T displacement;
  T share;  ///< of the light, on a level facet at displacement 0
  Slope<T> slope;
  Incidence<T> incidence;
};

/// The gradient of a beam's cost.
template <class T>
struct BeamGradient {
  Slope<T> slope;
  T displacement;
};

/// The light on a level plate, as an integer on the film.
inline constexpr double kWholeLight = 0x1p54;

/// A beam falls on four pixels: the first, the next, and the two above them.
template <class T>
using Quad = std::array<T, 4>;

struct TransportSetting {
  int columns = 0;  ///< of the film
  int rows = 0;
  double ior = 0;  ///< -1 for a mirror
  double pixels_per_displacement = 0;
  std::array<double, 3> right{}, up{}, normal{};  ///< of the screen
  double weight = 1;
  TransportForm form{};

  [[nodiscard]] BUMPFIT_INLINE Quad<std::size_t> pixels_from(int x, int y) const {
    const std::size_t first = static_cast<std::size_t>(y) * columns + x;
    return {first, first + 1, first + columns, first + columns + 1};
  }
};

/// With v = (slant, 1) and the face's normal N = (-slope, 1), light leaves along ior v + bend N.
template <class T>
class RayTransport {
 public:
  /// How a beam divides between a pixel and the next along one axis.
  struct Split {
    T first, upper, derivative;
    T excess;  ///< beyond the ring, signed
  };

  /// What land() found, for the way back.
  struct Landing {
    T narrowed, dimmed;
    Slope<T> slant;
    T facing, per_facing;  ///< v . N, and the inverse of it as held
    T slant_square, per_normal_square, squared_secant;
    Refraction<T> refraction;
    T bend, approach, reach, flux;
    Slope<T> drift;  ///< on the screen, per unit of gap
    T x, y;          ///< It lands here.
    Split across, up;
  };

  BUMPFIT_INLINE explicit RayTransport(const TransportSetting& s)
      : right_{T(s.right[0]), T(s.right[1]), T(s.right[2])},
        up_{T(s.up[0]), T(s.up[1]), T(s.up[2])},
        normal_{T(s.normal[0]), T(s.normal[1]), T(s.normal[2])},
        pixels_per_displacement_(T(s.pixels_per_displacement)),
        last_x_(T(s.columns - 1)),
        last_y_(T(s.rows - 1)),
        per_side_(T(1.0 / max_of(s.columns, s.rows))),
        ior_(T(s.ior)),
        weight_(T(s.weight)),
        relaxation_(T(s.form.relaxation)),
        sharpness_(T(1 / s.form.ramp)),
        stray_(T(s.form.stray)),
        waste_(T(s.form.waste)),
        steepness_(T(s.form.steepness)) {}

  [[nodiscard]] BUMPFIT_INLINE Landing land(const Beam<T>& beam) const {
    const T one(1);
    const Slope<T> s = beam.slope;
    Landing at{};
    at.narrowed = one / mul_add(beam.incidence.narrowing, beam.displacement, one);
    at.dimmed = one / mul_add(beam.incidence.dimming, beam.displacement, one);
    const Slope<T> t =
        at.slant = {at.narrowed * beam.incidence.slant.x, at.narrowed * beam.incidence.slant.y};
    at.facing = one - mul_add(s.x, t.x, s.y * t.y);
    const T facing = max_of(at.facing, T(kLeastFacing));
    at.per_facing = one / facing;
    at.flux = beam.share * facing * at.dimmed * at.dimmed;
    at.slant_square = mul_add(t.x, t.x, mul_add(t.y, t.y, one));
    const T normal_square = mul_add(s.x, s.x, mul_add(s.y, s.y, one));
    at.per_normal_square = one / normal_square;
    at.squared_secant = at.slant_square * normal_square * at.per_facing * at.per_facing;
    at.refraction = refract(at.squared_secant - one, ior_);
    at.bend = facing * (at.refraction.root - ior_) * at.per_normal_square;

    const Vector out{ior_ * t.x - at.bend * s.x, ior_ * t.y - at.bend * s.y, ior_ + at.bend};
    at.approach = -along(normal_, out);
    const T per_approach = one / max_of(at.approach, T(kLeastApproach));
    const T lift = pixels_per_displacement_ * beam.displacement;
    const T gap = mul_add(normal_.z, lift, beam.gap);
    at.reach = gap * per_approach;
    at.drift = {along(right_, out) * per_approach, along(up_, out) * per_approach};
    at.x = mul_add(gap, at.drift.x, mul_add(right_.z, lift, beam.x));
    at.y = mul_add(gap, at.drift.y, mul_add(up_.z, lift, beam.y));
    at.across = split(at.x, last_x_);
    at.up = split(at.y, last_y_);
    return at;
  }

  /// In units of the film.
  [[nodiscard]] static BUMPFIT_INLINE Quad<T> portions(const Landing& at) {
    // Written so that neither a NaN nor an absurd slope overflows the film.
    const T passed = at.flux * at.refraction.passed;
    const T light = choose(passed < T(kMostFlux), T(kWholeLight) * passed, T(0));
    const T high = light * at.up.upper;
    const T low = light - high;
    return {low - low * at.across.upper, low * at.across.upper, high - high * at.across.upper,
            high * at.across.upper};
  }

  /// What the beam costs for straying or being reflected, beyond what its pixels cost.
  [[nodiscard]] BUMPFIT_INLINE T own_cost(const Beam<T>& beam, const Landing& at) const {
    const T straying = stray_cost(at.across.excess).value + stray_cost(at.up.excess).value;
    return beam.share * (straying + reflection_cost(at));
  }

  [[nodiscard]] BUMPFIT_INLINE T reflection_cost(const Landing& at) const {
    return mul_add(waste_, T(1) - at.refraction.passed, steepness_ * at.refraction.excess);
  }

  /// `mean_gradient` is what a unit of light saves by diluting all the rest.
  [[nodiscard]] BUMPFIT_INLINE BeamGradient<T> pull_back(const Beam<T>& beam, const Landing& at,
                                                         const Quad<T>& pixel_gradient,
                                                         T mean_gradient) const {
    const T low_step = pixel_gradient[1] - pixel_gradient[0];
    const T high_step = pixel_gradient[3] - pixel_gradient[2];
    const T low = mul_add(at.across.upper, low_step, pixel_gradient[0]);
    const T up_step = mul_add(at.across.upper, high_step, pixel_gradient[2]) - low;
    const T across_step = mul_add(at.up.upper, high_step - low_step, low_step);
    const T light = at.flux * at.refraction.passed;
    const T by_x = mul_add(light * at.across.derivative, across_step,
                           beam.share * stray_cost(at.across.excess).derivative);
    const T by_y = mul_add(light * at.up.derivative, up_step,
                           beam.share * stray_cost(at.up.excess).derivative);
    return pull_back(beam, at, by_x, by_y,
                     at.flux * (mul_add(at.up.upper, up_step, low) - mean_gradient));
  }

  /// Takes the gradient by the landing place and by the share that passes back to the beam, and
  /// adds that of the beam's share times reflection_cost().
  [[nodiscard]] BUMPFIT_INLINE BeamGradient<T> pull_back(const Beam<T>& beam, const Landing& at,
                                                         T by_x, T by_y, T by_passed) const {
    const Refraction<T>& r = at.refraction;
    const T by_log_flux = by_passed * r.passed;

    const T by_gap = mul_add(by_x, at.drift.x, by_y * at.drift.y);
    const T by_recession = choose(T(kLeastApproach) < at.approach, by_gap, T(0));
    const Vector by_out{
        at.reach * mul_add(by_x, right_.x, mul_add(by_y, up_.x, by_recession * normal_.x)),
        at.reach * mul_add(by_x, right_.y, mul_add(by_y, up_.y, by_recession * normal_.y)),
        at.reach * mul_add(by_x, right_.z, mul_add(by_y, up_.z, by_recession * normal_.z))};

    const Slope<T> s = beam.slope;
    const Slope<T> t = at.slant;
    const T by_bend = by_out.z - mul_add(s.x, by_out.x, s.y * by_out.y);
    const T by_root = by_bend * max_of(at.facing, T(kLeastFacing)) * at.per_normal_square;
    const T by_log_secant =
        at.squared_secant * mul_add(by_root, r.root_derivative,
                                    mul_add(by_passed - waste_ * beam.share, r.passed_derivative,
                                            beam.share * steepness_ * r.excess_derivative));
    const T by_log_bend = by_bend * at.bend;
    const T by_facing =
        choose(T(kLeastFacing) < at.facing,
               (by_log_bend + by_log_flux - T(2) * by_log_secant) * at.per_facing, T(0));
    const T steepen = T(2) * (by_log_secant - by_log_bend) * at.per_normal_square;
    const T lean = T(2) * by_log_secant / at.slant_square;
    const T by_log_slant = t.x * (ior_ * by_out.x + lean * t.x - by_facing * s.x) +
                           t.y * (ior_ * by_out.y + lean * t.y - by_facing * s.y);
    const T by_lift = mul_add(by_x, right_.z, mul_add(by_y, up_.z, by_gap * normal_.z));
    return {{weight_ * (steepen * s.x - at.bend * by_out.x - by_facing * t.x),
             weight_ * (steepen * s.y - at.bend * by_out.y - by_facing * t.y)},
            weight_ * (pixels_per_displacement_ * by_lift -
                       beam.incidence.narrowing * at.narrowed * by_log_slant -
                       T(2) * beam.incidence.dimming * at.dimmed * by_log_flux)};
  }

  struct StrayCost {
    T value, derivative;
  };

  /// It grows as the square nearby, as the pyramid's energy does, and in proportion far away.
  [[nodiscard]] BUMPFIT_INLINE StrayCost stray_cost(T excess) const {
    const T damping = T(1) / mul_add(absolute(excess), per_side_, T(1));
    return {stray_ * excess * excess * damping, stray_ * excess * damping * (T(1) + damping)};
  }

 private:
  /// Light that grazes the face or the screen is treated as meeting it at these cosines.
  static constexpr double kLeastFacing = 0.01;
  static constexpr double kLeastApproach = 0.02;
  static constexpr double kMostFlux = 8;

  struct Vector {
    T x, y, z;
  };

  [[nodiscard]] static BUMPFIT_INLINE T along(const Vector& a, const Vector& b) {
    return mul_add(a.x, b.x, mul_add(a.y, b.y, a.z * b.z));
  }

  [[nodiscard]] BUMPFIT_INLINE Split split(T position, T last) const {
    // Written so that a NaN lands on the film, and shows in the excess.
    const T held = choose(T(0) < position, min_of(position, last), T(0));
    const T first = min_of(whole_part(held), last - T(1));
    const T t = held - first;
    const T s = clamped(mul_add(t - T(0.5), sharpness_, T(0.5)), T(0), T(1));
    const T sharp = T(1) - relaxation_;
    const T derivative = mul_add(T(6) * sharp * sharpness_, s * (T(1) - s), relaxation_);
    return {first, mul_add(relaxation_, t, sharp * s * s * (T(3) - T(2) * s)),
            choose(held == position, derivative, T(0)), position - held};
  }

  Vector right_, up_, normal_;
  T pixels_per_displacement_, last_x_, last_y_, per_side_, ior_, weight_, relaxation_, sharpness_,
      stray_, waste_, steepness_;
};

}  // namespace bumpfit
