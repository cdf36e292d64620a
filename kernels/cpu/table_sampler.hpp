// How coarsely, and how far out, a bump with the user's profile has to be drawn.
#pragma once

#include <vector>

#include "core/field/field.hpp"

namespace bumpfit {

struct Sampling {
  int level;
  double reach;  ///< It is in the unit of a frame.
};

/// Measures what the levels' interpolation and a shorter reach would lose of a table.
class TableSampler {
 public:
  explicit TableSampler(const FieldShape& shape);

  /// The step is that of the finest level, in the unit of the bump's frame. The error is a few
  /// millionths of the peak, unless there is a tolerance. A node is then saved if that adds less
  /// than the tolerance's square to the sum of the squared errors, so a tip or a rim may be further
  /// off.
  [[nodiscard]] Sampling sampling_for(double squared_step, double amplitude, double tolerance,
                                      int levels) const;

 private:
  /// Errors are shares of the peak, and an energy is the integral of their square over the plane.
  struct Aliasing {
    double largest = 0;
    double energy = 0;
  };
  struct Cut {
    double reach;
    double cost;  ///< This is the area within the reach, plus the weighted energy beyond it.
  };

  [[nodiscard]] Aliasing aliasing_of(const std::vector<double>& values, int half_step) const;
  void find_cuts(const std::vector<double>& values);

  int samples_;
  double peak_ = 0;
  std::vector<Aliasing> aliasings_;  ///< Their steps rise from two samples, by quarter octaves.
  std::vector<Cut> cuts_;            ///< Cut k is the cheapest if the energy weighs 2^k.
};

}  // namespace bumpfit
