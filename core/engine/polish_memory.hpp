// All that L-BFGS carries from one step to the next.
#pragma once

#include <vector>

#include "core/math/polish_coordinates.hpp"

namespace bumpfit {

struct Verdict {
  bool accepted = false;  ///< the state just judged becomes the base of the next step
  bool has_base = false;
  bool adds_pair = false;
  int newest = 0;
  double length = 1;
  double scale = 0.1;  ///< of the metric
  double least_energy = 0;
};

struct PolishMemory {
  /// Pairs of a move s and the change y of the gradient, in a ring.
  static constexpr int kPairs = 16;
  static constexpr std::size_t kVectorsPerRow = 2 * kPairs + 2;
  static constexpr std::size_t kNumbers = std::size_t{kPairs} * (kPairs + 2);

  Verdict verdict;
  std::vector<Bump> base_bumps;
  Plane base_plane;
  std::vector<Coordinates> vectors;  ///< a row is a bump, or last the plane
  std::vector<Metric> metric;
  std::vector<double> numbers;
};

}  // namespace bumpfit
