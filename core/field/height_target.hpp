// Heights that the field should meet. The tiled engines can fuse this one loss into their pass.
#pragma once

#include <vector>

#include "core/base/names.hpp"
#include "core/base/portable.hpp"

namespace bumpfit {

enum class Norm { kL2, kL1, kHuber };
inline constexpr Names<Norm, 3> kNormNames = {
    {{"l2", Norm::kL2}, {"l1", Norm::kL1}, {"huber", Norm::kHuber}}};

template <class T>
struct Penalty {
  T value;
  T derivative;
};

/// The cost of one point's distance from its target. Errors are in deviations of the target.
struct HeightPenalty {
  Norm norm = Norm::kL2;
  double delta = 0;      ///< At this error Huber's penalty turns from a square into a line.
  double sharpness = 1;  ///< A displacement of 1 is this many deviations.
  double share = 0;      ///< This is 1 over the sum of the points' weights.

  /// The value lacks the factor `share`, which the caller applies once to the sum.
  template <class T>
  [[nodiscard]] BUMPFIT_INLINE Penalty<T> at(T displacement, T target, T mask,
                                             double weight) const {
    const T error = (displacement - target) * T(sharpness);
    const T chain = mask * T(weight * share * sharpness);
    if (norm == Norm::kL2) return {mask * error * error, T(2) * error * chain};
    if (norm == Norm::kL1) {
      return {mask * absolute(error),
              choose(T(0) < error, chain, choose(error < T(0), -chain, T(0)))};
    }
    const T inner = clamped(error, T(-delta), T(delta));
    return {mask * inner * (T(2) * error - inner), T(2) * inner * chain};
  }
};

struct HeightTarget {
  HeightPenalty penalty;
  std::vector<double>
      target;                ///< This is the displacement that meets it, or 0 where there is none.
  std::vector<double> mask;  ///< Each point weighs from 0, where there is no target, to 1.
  double datum = 0;          ///< This and `height` are the model's Scales.
  double height = 1;
  bool is_measured = false;  ///< It is a scan of lenslets, and each bump stands for one of them.

  /// Returns the field's heights less the target's, with NaN where there is no target.
  [[nodiscard]] std::vector<double> errors(std::vector<double> heights) const {
    for (std::size_t i = 0; i < heights.size(); ++i)
      heights[i] = mask[i] > 0 ? heights[i] - datum - target[i] * height : NAN;
    return heights;
  }
};

/// A summary of such errors, in the mesh's units.
struct HeightError {
  double rmse = 0;
  double max_error = 0;
  std::size_t missing = 0;

  explicit HeightError(const std::vector<double>& errors) {
    for (const double error : errors) {
      if (std::isnan(error)) {
        ++missing;
      } else {
        rmse += error * error;
        max_error = max_of(max_error, absolute(error));
      }
    }
    rmse = square_root(rmse / static_cast<double>(errors.size() - missing));
  }
};

}  // namespace bumpfit
