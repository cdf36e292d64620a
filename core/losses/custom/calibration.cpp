// Finds the units of a caller's loss by trying it on a few surfaces. A built-in loss knows its own.
#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/statistics.hpp"
#include "core/losses/custom/loss.hpp"

namespace bumpfit {
namespace {

/// How the loss answers to one pattern of heights.
struct Probe {
  double response;     ///< The loss grows by this times the mean square of the change.
  double amplitude;    ///< The pattern was this high.
  double slope;        ///< This is the derivative by the amplitude, at 0.
  bool is_consistent;  ///< The value changed about as much as the gradient said.
};

class Prober {
 public:
  Prober(const MeshFunction& function, std::size_t points, double level)
      : function_(function), level_(level), gradient_(points, level), value_(function(gradient_)) {}

  [[nodiscard]] double value() const { return value_; }

  /// Searches for the amplitude at which the pattern bends the loss by a good share of its value.
  /// A curvature at 0 says nothing of an absolute error, and drowns in a renderer's noise.
  [[nodiscard]] std::optional<Probe> probe(const std::vector<double>& pattern, double amplitude,
                                           double most) const {
    constexpr double kBendShare = 0.25;
    // An amplitude within this factor of the wanted one will do, and one try moves at most so far.
    constexpr double kNearEnough = 2;
    constexpr double kLongestMove = 100;
    constexpr int kMostTries = 8;
    // A gradient that forgets a mean's 1 / V is wrong by far more than this factor.
    constexpr double kMostMismatch = 10;
    const double slope = sum_of_products(gradient_, pattern);
    for (int k = 0; k < kMostTries && amplitude <= most; ++k) {
      std::vector<double> values =
          mapped(pattern, [&](double p) { return level_ + amplitude * p; });
      const double change = function_(values) - value_;
      const double bend = (sum_of_products(values, pattern) - slope) * amplitude / 2;
      const double wanted = kBendShare * (value_ > 0 ? value_ : 1);
      // A loss that stops curving upwards, or stops being finite, has been pushed too far.
      const double factor = bend > 0                    ? std::sqrt(wanted / bend)
                            : std::abs(change) < wanted ? kLongestMove
                                                        : 1 / std::sqrt(kLongestMove);
      if (is_finite(change) && factor < kNearEnough && factor > 1 / kNearEnough) {
        const double squares =
            sum_of_products(pattern, pattern) / static_cast<double>(pattern.size());
        const double ratio = (change - slope * amplitude) / bend;
        return Probe{bend / (amplitude * amplitude * squares), amplitude, slope,
                     ratio < kMostMismatch && ratio > 1 / kMostMismatch};
      }
      amplitude *=
          is_finite(change) ? std::clamp(factor, 1 / kLongestMove, kLongestMove) : 1 / kLongestMove;
    }
    return std::nullopt;
  }

 private:
  const MeshFunction& function_;
  double level_;
  std::vector<double> gradient_;
  double value_;
};

/// Returns an egg-crate whose wavenumber is k. It is turned and shifted, so that it shares no
/// symmetry with a grid or with a target.
std::vector<double> wave(std::span<const Point> points, double k) {
  constexpr Point kAlong{0.8, 0.6};
  const double each = k / std::numbers::sqrt2;
  return mapped(points, [&](Point p) {
    return std::sin(each * dot(kAlong, p) + 1) * std::sin(each * cross(kAlong, p) + 2);
  });
}

/// Fits three terms that are not negative to the responses at these wavenumbers, in relative terms.
Stiffness fitted(const std::vector<double>& wavenumbers, const std::vector<Probe>& probes) {
  constexpr int kSweeps = 500;  // Coordinate descent has converged to a few digits by then.
  std::array<double, 3> terms{};
  std::vector<double> misfit(probes.size(), 1);
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (std::size_t n = 0; n < terms.size(); ++n) {
      const auto basis = [&](std::size_t i) {
        return std::pow(wavenumbers[i], 2 * n) / probes[i].response;
      };
      double product = 0;
      double squares = 0;
      for (std::size_t i = 0; i < probes.size(); ++i) {
        product += basis(i) * misfit[i];
        squares += basis(i) * basis(i);
      }
      const double step = std::max(product / squares, -terms[n]);
      terms[n] += step;
      for (std::size_t i = 0; i < probes.size(); ++i) misfit[i] -= step * basis(i);
    }
  }
  return {terms[0], terms[1], terms[2]};
}

}  // namespace

Calibration calibrate(const MeshFunction& function, const LossContext& context) {
  // The waves shorten by this factor, from the mesh's size down to this many vertex spacings.
  constexpr double kWaveFactor = 3;
  constexpr double kShortestWave = 6;
  // A loss ignores the mean height if a shift of this many widest waves' heights leaves it flat.
  constexpr double kFarthestShift = 30;
  // A loss that is not quadratic needs a few steps of Newton's method to find its level.
  constexpr int kMostShifts = 6;
  const std::vector<Point>& points = context.model.points;
  const Scales& scales = context.model.scales;
  const std::vector<double> widest = wave(points, 2 * kPi / scales.length);

  Calibration found;
  std::optional<Prober> prober(std::in_place, function, points.size(), scales.datum);
  if (!is_finite(prober->value()))
    context.fail(".function", "its value or its gradient is not finite on a level surface");
  std::optional<Probe> wide = prober->probe(widest, scales.height, kInfinity);
  for (int k = 0; k < kMostShifts && wide; ++k) {
    const std::optional<Probe> shift = prober->probe(
        std::vector(points.size(), 1.0), wide->amplitude, kFarthestShift * wide->amplitude);
    if (!shift) break;
    const double level = found.offset.value_or(scales.datum);
    const double better = level - shift->slope / (2 * shift->response);
    const Prober moved(function, points.size(), better);
    found.offset = level;
    if (!(moved.value() < 0.99 * prober->value())) break;
    found.offset = better;
    prober.emplace(moved);
    wide = prober->probe(widest, wide->amplitude, kInfinity);
  }
  found.value = prober->value();

  std::vector<double> wavenumbers;
  std::vector<Probe> probes;
  double length = scales.length;
  do {
    const double k = 2 * kPi / length;
    const double start = probes.empty() ? scales.height : probes.back().amplitude;
    const std::optional<Probe> probe =
        length == scales.length ? wide : prober->probe(wave(points, k), start, kInfinity);
    if (probe) {
      wavenumbers.push_back(k);
      probes.push_back(*probe);
    }
    length /= kWaveFactor;
  } while (length >= kShortestWave * context.domain.spacing);
  if (probes.empty()) return found;
  found.height = probes[0].amplitude;
  found.stiffness = fitted(wavenumbers, probes);
  if (std::ranges::none_of(probes, &Probe::is_consistent)) {
    context.notes.warnings.push_back(context.key() +
                                     ".function: its gradient does not match the changes of its "
                                     "value; check its sign and its factor");
  }
  return found;
}

}  // namespace bumpfit
