// The direct engine's kernels. Their points are in tile_order, and `order` gives the caller's.
//
// A slope is a derivative of the height. So the gradient of g height + s . slope is g times that of
// the height, plus its derivative along s, and Dual finds both from the height's own adjoint.
#pragma once

#include "core/field/dual.hpp"
#include "core/field/pair.hpp"
#include "core/field/pair_lists.hpp"

namespace bumpfit::direct_kernels {

/// A displacement and its slope, or the gradient by them.
struct Jet {
  double height = 0;
  Point slope;
};

/// What the bumps give to a point.
struct Reduced {
  Jet jet;
  double ties = 1;  ///< Under `max` and `min`, this many share the height. The 0 counts.
};

struct Pairs {
  ProfileId profile;
  Reduce reduce;
  bool has_slopes;
  View<const Cubic<double>> table;
  View<const BumpFrame> frames;
  View<const Point> points;
  View<const Index> first_bump, bumps;
  View<Reduced> reduced;

  static BUMPFIT_INLINE Pair<double> at(const BumpFrame& frame, Point point) {
    const Point d = point - frame.center;
    const double u = dot(frame.u_axis, d);
    const double v = dot(frame.v_axis, d);
    return {u, v, u * u + v * v};
  }

  /// Derivatives are taken no nearer to a tip than this, where those of a smooth one would fade.
  static BUMPFIT_INLINE double off_tip(double q) { return max_of(q, kTipRadius * kTipRadius); }

  static BUMPFIT_INLINE Point gradient_of_q(const BumpFrame& frame, const Pair<double>& pair) {
    return 2 * (pair.u * frame.u_axis + pair.v * frame.v_axis);
  }

  template <class T>
  [[nodiscard]] BUMPFIT_INLINE ProfileArgs<T> args(const BumpFrame& frame) const {
    return {T(frame.bulge), table};
  }

  [[nodiscard]] BUMPFIT_INLINE bool counts(std::size_t point, double height) const {
    return reduce == Reduce::kSum || height == reduced[point].jet.height;
  }

  /// Calls use(frame, pair) for each bump that reaches the point.
  template <class Profile, class Use>
  BUMPFIT_INLINE void for_each_bump(std::size_t i, const Use& use) const {
    const Point point = points[i];
    const Index end = first_bump[i / kTileSize + 1];
    for (Index k = first_bump[i / kTileSize]; k < end; ++k) {
      const BumpFrame frame = frames[bumps[k]];
      const Pair<double> pair = at(frame, point);
      if (within_reach<Profile>(pair.q)) use(frame, pair);
    }
  }
};

/// There is an item for each point. Bumps that tie give the mean of their slopes.
struct Evaluate {
  Pairs pairs;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    pairs.reduced.set(
        i, Profiles::visit(pairs.profile, [&](auto p) { return evaluate<decltype(p)>(i); }));
  }

  template <class Profile>
  [[nodiscard]] BUMPFIT_INLINE Reduced evaluate(std::size_t i) const {
    Reduced own;
    pairs.for_each_bump<Profile>(i, [&](const BumpFrame& frame, const Pair<double>& pair) {
      const ProfileArgs<double> args = pairs.args<double>(frame);
      const double value = Profile::value(pair.q, args);
      const double height = frame.amplitude * value;
      if (pairs.reduce == Reduce::kSum) {
        own.jet.height += height;
      } else if (height == own.jet.height) {
        ++own.ties;
      } else if ((height > own.jet.height) == (pairs.reduce == Reduce::kMax)) {
        own = {{height, {}}};
      } else {
        return;
      }
      if (!pairs.has_slopes) return;
      const double derivative = Profile::derivative(Pairs::off_tip(pair.q), value, args);
      own.jet.slope =
          own.jet.slope + frame.amplitude * derivative * Pairs::gradient_of_q(frame, pair);
    });
    own.jet.slope = 1 / own.ties * own.jet.slope;
    return own;
  }
};

template <class Real>
struct Write {
  View<const Index> order;
  View<const Point> points;
  View<const Reduced> reduced;
  View<const PlaneFrame> plane;
  View<Real> displacement, slopes;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    const Jet jet = reduced[i].jet;
    const PlaneFrame under = plane[0];
    const std::size_t to = order[i];
    displacement.set(to, static_cast<Real>(jet.height + under.level + dot(under.slope, points[i])));
    if (slopes.size() == 0) return;
    slopes.set(2 * to, static_cast<Real>(jet.slope.x + under.slope.x));
    slopes.set(2 * to + 1, static_cast<Real>(jet.slope.y + under.slope.y));
  }
};

struct Totals {
  PlaneMoments plane;
  double height = 0;  ///< These two sum the sizes of the gradients.
  double slope = 0;

  BUMPFIT_INLINE Totals& operator+=(const Totals& other) {
    plane += other.plane;
    height += other.height;
    slope += other.slope;
    return *this;
  }
};

/// Gives each point the gradient that each of its bumps gets, if that counts there.
template <class Real>
struct Read {
  View<const Index> order;
  View<const Point> points;
  View<const Reduced> reduced;  ///< It is empty under a sum.
  View<const Real> by_displacement, by_slopes;
  View<Jet> upstream;

  BUMPFIT_INLINE Totals operator()(std::size_t i) const {
    const std::size_t from = order[i];
    const double height = by_displacement[from];
    const Point slope =
        by_slopes.size() > 0 ? Point{by_slopes[2 * from], by_slopes[2 * from + 1]} : Point{};
    const double share = reduced.size() > 0 ? 1 / reduced[i].ties : 1;
    upstream.set(i, {share * height, share * slope});
    return {{height, height * points[i] + slope},
            absolute(height),
            absolute(slope.x) + absolute(slope.y)};
  }
};

/// There is an item for each run of a bump's tiles.
struct SumMoments {
  Pairs pairs;
  View<const PairLists::Run> runs;
  View<const Index> tiles;
  View<const Jet> upstream;
  View<Moments<double>> moments;

  BUMPFIT_INLINE void operator()(std::size_t k) const {
    const PairLists::Run run = runs[k];
    const BumpFrame frame = pairs.frames[run.bump];
    Moments<double> sums = !pairs.has_slopes && pairs.profile == kProfileId<Tabulated>
                               ? of_heights<Tabulated>(run, frame)
                               : Profiles::visit(pairs.profile, [&](auto profile) {
                                   return of_jets<decltype(profile)>(run, frame);
                                 });
    if (!frame.elliptical) sums.uu += sums.vv;
    moments.set(k, sums);
  }

  /// Calls use(pair, the profile's value, upstream) for each point at which the bump counts.
  template <class Profile, class Use>
  BUMPFIT_INLINE void for_each_point(const PairLists::Run& run, const BumpFrame& frame,
                                     const Use& use) const {
    for (Index k = run.first; k < run.end; ++k) {
      const std::size_t first = tiles[k] * kTileSize;
      const std::size_t end = min_of(first + kTileSize, pairs.points.size());
      for (std::size_t i = first; i < end; ++i) {
        const Pair<double> pair = Pairs::at(frame, pairs.points[i]);
        if (!within_reach<Profile>(pair.q)) continue;
        const double value = Profile::value(pair.q, pairs.args<double>(frame));
        if (pairs.counts(i, frame.amplitude * value)) use(pair, value, upstream[i]);
      }
    }
  }

  template <class Profile>
  [[nodiscard]] BUMPFIT_INLINE Moments<double> of_heights(const PairLists::Run& run,
                                                          const BumpFrame& frame) const {
    Moments<double> sums;
    for_each_point<Profile>(run, frame, [&](const Pair<double>& pair, double value, const Jet& g) {
      pair_adjoint<Profile, true>(pair, value, g.height, pairs.args<double>(frame), sums);
    });
    return sums;
  }

  template <class Profile>
  [[nodiscard]] BUMPFIT_INLINE Moments<double> of_jets(const PairLists::Run& run,
                                                       const BumpFrame& frame) const {
    Moments<Dual> sums;
    for_each_point<Profile>(run, frame, [&](const Pair<double>& pair, double value, const Jet& g) {
      const Dual u{pair.u, dot(frame.u_axis, g.slope)};
      const Dual v{pair.v, dot(frame.v_axis, g.slope)};
      const Dual q{Pairs::off_tip(pair.q), 2 * (u.value * u.tangent + v.value * v.tangent)};
      const double derivative = Profile::derivative(q.value, value, pairs.args<double>(frame));
      pair_adjoint<Profile, true, Dual>({u, v, q}, {value, derivative * q.tangent}, {1, g.height},
                                        pairs.args<Dual>(frame), sums);
    });
    return {sums.value.tangent, sums.u.tangent,  sums.v.tangent,    sums.uu.tangent,
            sums.uv.tangent,    sums.vv.tangent, sums.bulge.tangent};
  }
};

/// There is an item for each point. It adds to the gradient by each coefficient of the table.
struct SplatTableGradient {
  Pairs pairs;
  View<const Jet> upstream;
  double unit;  ///< This integer stands for a gradient of 1.

  template <class Add>
  BUMPFIT_INLINE void operator()(std::size_t i, const Add& add) const {
    const Jet g = upstream[i];
    const auto intervals = static_cast<int>(pairs.table.size());
    pairs.for_each_bump<Tabulated>(i, [&](const BumpFrame& frame, const Pair<double>& pair) {
      if (pairs.reduce != Reduce::kSum &&
          !pairs.counts(i, frame.amplitude * Tabulated::value(pair.q, pairs.args<double>(frame))))
        return;
      const double rho = square_root(Pairs::off_tip(pair.q));
      const int interval = floor_within(rho * intervals, 0, intervals - 1);
      const double t = rho * intervals - interval;
      const double by_value = unit * frame.amplitude * g.height;
      const double by_derivative = pairs.has_slopes
                                       ? unit * frame.amplitude * intervals * half_inverse(rho) *
                                             dot(Pairs::gradient_of_q(frame, pair), g.slope)
                                       : 0;
      const std::size_t first = std::size_t{4} * interval;
      add(first, static_cast<std::int64_t>(by_value));
      add(first + 1, static_cast<std::int64_t>(by_value * t + by_derivative));
      add(first + 2, static_cast<std::int64_t>((by_value * t + 2 * by_derivative) * t));
      add(first + 3, static_cast<std::int64_t>((by_value * t + 3 * by_derivative) * t * t));
    });
  }
};

}  // namespace bumpfit::direct_kernels
