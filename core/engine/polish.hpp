// L-BFGS (Nocedal, 1980) with one evaluation a step and nothing for the host to decide. A step that
// does not lower the objective is taken again, shorter. The two loops of the recursion run on dot
// products, so that a step sums over the bumps only twice.
#pragma once

#include "core/engine/step_kernels.hpp"
#include "core/exec/transfer.hpp"
#include "core/math/polish_coordinates.hpp"
#include "core/primitives/layout.hpp"

namespace bumpfit {
namespace polish_kernels {

inline constexpr int kPairs = PolishMemory::kPairs;

/// One product for each pair, then s . y and y . metric y of the newest.
struct Dots {
  std::array<double, kPairs + 2> at{};

  BUMPFIT_INLINE Dots& operator+=(const Dots& other) {
    for (std::size_t k = 0; k < at.size(); ++k) at[k] += other.at[k];
    return *this;
  }
};

/// A row is a bump, or last the plane. Pair k of row i is element k * rows + i.
struct Views {
  ParameterViews p;
  StepRules rules;
  View<Verdict> verdict;
  View<Bump> base_bumps;
  View<Plane> base_plane;
  View<Coordinates> gradient, direction, s, y;
  View<Metric> metric;
  View<Dots> dots;
  View<double> s_dot_y;       ///< [older * kPairs + newer]; a pair whose own is 0 is left out
  View<double> s_dot_g;       ///< at the base
  View<double> coefficients;  ///< of the pairs: first the y's, then the s's

  [[nodiscard]] BUMPFIT_INLINE std::size_t pair(int k, std::size_t row) const {
    return k * gradient.size() + row;
  }
  [[nodiscard]] BUMPFIT_INLINE double over_curvature(int k, double value) const {
    const double curvature = s_dot_y[k * kPairs + k];
    return curvature > 0 ? value / curvature : 0;
  }
};

struct Decide {
  Views v;
  View<const StepControl> control;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    constexpr double kRetreat = 0.3;
    constexpr double kShortest = 1e-3;
    constexpr double kLeastEnergyShare = 0.1;
    const StepControl c = control[0];
    Verdict now = v.verdict[0];
    now.accepted = c.improved || !now.has_base;
    now.adds_pair = now.accepted && now.has_base;
    now.has_base = true;
    now.length = now.accepted ? 1 : kRetreat * now.length;
    if (now.accepted) {
      now.newest = (now.newest + 1) % kPairs;
      now.least_energy = kLeastEnergyShare * c.stride.residual * c.stride.residual /
                         static_cast<double>(v.gradient.size());
    } else if (now.length < kShortest) {
      for (int k = 0; k < kPairs; ++k) v.s_dot_y.set(k * kPairs + k, 0);
      now.length = 1;
    }
    v.verdict.set(0, now);
  }
};

/// Takes an accepted state as the base. Returns every s . gradient.
struct Record {
  Views v;
  MomentViews moments;

  BUMPFIT_INLINE Dots operator()(std::size_t i) const {
    const Verdict now = v.verdict[0];
    Dots dots;
    if (!now.accepted) return dots;
    Coordinates gradient;
    Coordinates move;
    Metric metric;
    if (i < v.base_bumps.size()) {
      const Bump bump = v.p.bumps[i];
      const BumpRules& rules = v.rules.bump;
      gradient = free_gradient(
          bump, along_sphere(bump, moments.gradient(i, bump, v.p.bump_frames[i], rules)),
          rules.bounds);
      metric = metric_of(bump, gradient, v.rules, now.least_energy);
      if (now.adds_pair) move = difference(bump, v.base_bumps[i]);
      v.base_bumps.set(i, bump);
    } else {
      const Plane plane = v.p.plane[0];
      gradient = free_gradient(plane, frame_adjoint(moments.plane[0], v.rules.bump.scales));
      metric = metric_of_plane(gradient, v.rules);
      if (now.adds_pair) move = difference(plane, v.base_plane[0]);
      v.base_plane.set(0, plane);
    }
    if (now.adds_pair) {
      Coordinates change = gradient;
      change.add(-1, v.gradient[i]);
      v.s.set(v.pair(now.newest, i), move);
      v.y.set(v.pair(now.newest, i), change);
      dots.at[kPairs] = dot(move, change);
      dots.at[kPairs + 1] = dot(change, metric.times(change));
    }
    v.gradient.set(i, gradient);
    v.metric.set(i, metric);
    for (int k = 0; k < kPairs; ++k) dots.at[k] = dot(v.s[v.pair(k, i)], gradient);
    return dots;
  }
};

struct FirstLoop {
  Views v;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    Verdict now = v.verdict[0];
    const Dots dots = v.dots[0];
    for (int k = 0; k < kPairs && now.accepted; ++k) {
      const double product = k == now.newest ? dots.at[kPairs] : dots.at[k] - v.s_dot_g[k];
      v.s_dot_y.set(k * kPairs + now.newest, product);
      v.s_dot_g.set(k, dots.at[k]);
    }
    if (dots.at[kPairs] > 0 && dots.at[kPairs + 1] > 0) {
      now.scale = dots.at[kPairs] / dots.at[kPairs + 1];
      v.verdict.set(0, now);
    }
    for (int age = 0; age < kPairs; ++age) {
      const int k = (now.newest + kPairs - age) % kPairs;
      double product = v.s_dot_g[k];
      for (int step = 1; step <= age; ++step) {
        const int newer = (k + step) % kPairs;
        product -= v.coefficients[newer] * v.s_dot_y[k * kPairs + newer];
      }
      v.coefficients.set(k, v.over_curvature(k, product));
    }
  }
};

/// Applies the metric between the loops. Returns every y . the result.
struct Precondition {
  Views v;

  BUMPFIT_INLINE Dots operator()(std::size_t i) const {
    Coordinates rest = v.gradient[i];
    for (int k = 0; k < kPairs; ++k) rest.add(-v.coefficients[k], v.y[v.pair(k, i)]);
    Coordinates direction;
    direction.add(v.verdict[0].scale, v.metric[i].times(rest));
    v.direction.set(i, direction);
    Dots dots;
    for (int k = 0; k < kPairs; ++k) dots.at[k] = dot(v.y[v.pair(k, i)], direction);
    return dots;
  }
};

struct SecondLoop {
  Views v;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    const int oldest = v.verdict[0].newest + 1;
    const Dots dots = v.dots[0];
    for (int rank = 0; rank < kPairs; ++rank) {
      const int k = (oldest + rank) % kPairs;
      double product = dots.at[k];
      for (int step = 0; step < rank; ++step) {
        const int older = (oldest + step) % kPairs;
        product += v.coefficients[older] * v.s_dot_y[older * kPairs + k];
      }
      v.coefficients.add(k, -v.over_curvature(k, product));
    }
  }
};

struct Move {
  Views v;
  View<Index> unsound;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    Coordinates direction = v.direction[i];
    for (int k = 0; k < kPairs; ++k) direction.add(v.coefficients[k], v.s[v.pair(k, i)]);
    Coordinates step;
    step.add(-v.verdict[0].length, direction);
    if (i < v.base_bumps.size()) {
      const Bump bump = moved(v.base_bumps[i], step, v.rules.bump);
      if (!is_sound(bump)) add_atomically(unsound.atomic(0), Index{1});
      v.p.bumps.set(i, bump);
    } else {
      v.p.plane.set(0, moved(v.base_plane[0], step));
    }
    FrameKernel{v.p, v.rules.bump}(i);
  }
};

}  // namespace polish_kernels

template <class Exec>
class Polish {
 public:
  Polish(Exec& exec, std::size_t bumps)
      : exec_(exec),
        verdict_(upload(exec, std::vector<Verdict>(1))),
        base_bumps_(allocate<Bump>(exec, bumps)),
        base_plane_(allocate<Plane>(exec, 1)),
        vectors_(allocate<Coordinates>(exec, PolishMemory::kVectorsPerRow * (bumps + 1))),
        metric_(allocate<Metric>(exec, bumps + 1)),
        dots_(allocate<polish_kernels::Dots>(exec, 1)),
        numbers_(upload(exec, std::vector<double>(PolishMemory::kNumbers))) {
    fill(exec, vectors_.view(), Coordinates{});
  }

  /// After a step at least.
  PolishMemory save() {
    const auto fetch = [&](auto& buffer) { return download(exec_, buffer.view()); };
    return {fetch(verdict_)[0], fetch(base_bumps_), fetch(base_plane_)[0],
            fetch(vectors_),    fetch(metric_),     fetch(numbers_)};
  }

  /// Of as many bumps.
  void restore(const PolishMemory& memory) {
    exec_.write(verdict_.view(), &memory.verdict);
    exec_.write(base_bumps_.view(), memory.base_bumps.data());
    exec_.write(base_plane_.view(), &memory.base_plane);
    exec_.write(vectors_.view(), memory.vectors.data());
    exec_.write(metric_.view(), memory.metric.data());
    exec_.write(numbers_.view(), memory.numbers.data());
  }

  /// Follows the verdict on a state whose moments are at hand.
  void step(const ParameterViews& parameters, const MomentViews& moments,
            View<const StepControl> control, View<Index> unsound, const StepRules& rules) {
    using namespace polish_kernels;
    const std::size_t rows = metric_.view().size();
    const View<Coordinates> vectors = vectors_.view();
    const View<double> numbers = numbers_.view();
    const Views views{parameters,
                      rules,
                      verdict_.view(),
                      base_bumps_.view(),
                      base_plane_.view(),
                      vectors.first(rows),
                      vectors.slice(rows, rows),
                      vectors.slice(2 * rows, kPairs * rows),
                      vectors.slice((2 + kPairs) * rows, kPairs * rows),
                      metric_.view(),
                      dots_.view(),
                      numbers.slice(2 * kPairs, kPairs * kPairs),
                      numbers.first(kPairs),
                      numbers.slice(kPairs, kPairs)};
    exec_.for_each(1, Decide{views, control});
    exec_.sum(rows, Record{views, moments}, views.dots);
    exec_.for_each(1, FirstLoop{views});
    exec_.sum(rows, Precondition{views}, views.dots);
    exec_.for_each(1, SecondLoop{views});
    exec_.for_each(rows, Move{views, unsound});
  }

 private:
  static constexpr std::size_t kPairs = polish_kernels::kPairs;

  Exec& exec_;
  Buffer<Exec, Verdict> verdict_;
  Buffer<Exec, Bump> base_bumps_;
  Buffer<Exec, Plane> base_plane_;
  Buffer<Exec, Coordinates> vectors_;
  Buffer<Exec, Metric> metric_;
  Buffer<Exec, polish_kernels::Dots> dots_;
  Buffer<Exec, double> numbers_;
};

}  // namespace bumpfit
