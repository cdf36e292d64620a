// One vertex-center pair, forward and backward. Every engine on every device runs this code.
#pragma once

#include "core/field/frame.hpp"
#include "core/field/profiles.hpp"

namespace bumpfit {

/// A bump's frame for points given from a nearby origin, where floats are precise.
template <class T>
struct LocalBump {
  T ux, uy, u0;
  T vx, vy, v0;
  T amplitude, bulge;
};

template <class T>
BUMPFIT_INLINE LocalBump<T> localize(const BumpFrame& frame, Point origin) {
  const Point from_center = origin - frame.center;
  return {T(frame.u_axis.x),  T(frame.u_axis.y), T(dot(frame.u_axis, from_center)),
          T(frame.v_axis.x),  T(frame.v_axis.y), T(dot(frame.v_axis, from_center)),
          T(frame.amplitude), T(frame.bulge)};
}

/// Returns a lower bound on rho^2 in the box.
BUMPFIT_INLINE double squared_gap(const BumpFrame& frame, const Box& box) {
  const Point from_center = box.middle() - frame.center;
  const Point half = 0.5 * box.size();
  const auto gap = [&](Point axis) {
    const double extent = absolute(axis.x) * half.x + absolute(axis.y) * half.y;
    // This is the larger of that and 0, in a form that compiles to no branch.
    const double beyond = absolute(dot(axis, from_center)) - extent;
    return (beyond + absolute(beyond)) / 2;
  };
  const Point gaps{gap(frame.u_axis), gap(frame.v_axis)};
  return dot(gaps, gaps);
}

/// Returns false only if every point of the box lies at rho >= reach.
BUMPFIT_INLINE bool may_reach(const BumpFrame& frame, const Box& box, double reach) {
  return squared_gap(frame, box) < reach * reach;
}

template <class T>
struct Pair {
  T u, v, q;
};

/// The elliptical form also serves a round bump, at the cost of two operations.
template <bool kElliptical, class T>
BUMPFIT_INLINE Pair<T> pair_at(const LocalBump<T>& bump, T x, T y) {
  const T u = mul_add(bump.ux, x, kElliptical ? mul_add(bump.uy, y, bump.u0) : bump.u0);
  const T v = mul_add(bump.vy, y, kElliptical ? mul_add(bump.vx, x, bump.v0) : bump.v0);
  return {u, v, mul_add(u, u, v * v)};
}

/// Adds one pair to its bump's moments. `value` and `derivative` are the profile's there, and
/// `upstream` is the gradient of this pair's share of the displacement.
template <bool kElliptical, class T>
BUMPFIT_INLINE void add_moments(const Pair<T>& pair, T value, T derivative, T upstream,
                                Moments<T>& sums) {
  const T s = upstream * derivative;
  sums.value = mul_add(upstream, value, sums.value);
  if constexpr (kElliptical) {
    const T su = s * pair.u;
    const T sv = s * pair.v;
    sums.u = sums.u + su;
    sums.v = sums.v + sv;
    sums.uu = mul_add(su, pair.u, sums.uu);
    sums.uv = mul_add(su, pair.v, sums.uv);
    sums.vv = mul_add(sv, pair.v, sums.vv);
  } else {
    sums.u = mul_add(s, pair.u, sums.u);
    sums.v = mul_add(s, pair.v, sums.v);
    sums.uu = mul_add(s, pair.q, sums.uu);
  }
}

/// This does the same at any q, and finds the derivative itself.
template <class Profile, bool kElliptical, class T>
BUMPFIT_INLINE void pair_adjoint(const Pair<T>& pair, T value, T upstream,
                                 const ProfileArgs<T>& args, Moments<T>& sums) {
  T q = pair.q;
  if constexpr (Profile::kCompact) {
    upstream = choose(q < T(1), upstream, T(0));
    q = min_of(q, T(1));
  }
  add_moments<kElliptical>({pair.u, pair.v, q}, value, Profile::derivative(q, value, args),
                           upstream, sums);
  if constexpr (std::is_same_v<Profile, SphericalCap>) {
    sums.bulge = mul_add(upstream, Profile::bulge_derivative(q, args), sums.bulge);
  }
}

/// `min` runs as `max` of the negated heights; this is the factor.
BUMPFIT_INLINE float reduce_sign(Reduce reduce) { return reduce == Reduce::kMin ? -1.0F : 1.0F; }

/// Returns a pair's displacement under `max`. Out of reach it loses to the 0, and so never dilutes
/// a tie.
template <class Profile, class T>
BUMPFIT_INLINE T candidate_displacement(T signed_amplitude, T q, T value) {
  return choose(within_reach<Profile>(q), signed_amplitude * value, T(-1));
}

/// Keeps the highest displacement at a vertex so far, and how many pairs share it. The 0 takes
/// part.
template <class T>
struct RunningMax {
  T best;
  T ties;

  BUMPFIT_INLINE void enter(T candidate) {
    ties = choose(best < candidate, T(1), choose(best == candidate, ties + T(1), ties));
    best = max_of(best, candidate);
  }
};

}  // namespace bumpfit
