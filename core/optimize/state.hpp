// The schedule of an optimization, and all that it needs to go on after a pause.
#pragma once

#include <cstdint>
#include <vector>

#include "core/optimize/adam.hpp"
#include "core/optimize/parameter_block.hpp"

namespace bumpfit {

enum class Method : std::int64_t {
  kAdam,        ///< The rate warms up, holds until half way, and then falls in a straight line.
  kSteadyAdam,  ///< The rate stays as it is, for a stage that others follow.
  kLbfgs,       ///< The rate plays no part.
};

/// A stage is a number of steps under one method.
struct Schedule {
  /// The losses of this many steps fit on the device, so the host must look at least this often.
  static constexpr int kMostStepsAtOnce = 256;

  double learning_rate = 0;
  int steps = 0;
  int first_step = 0;
  Method method = Method::kAdam;

  [[nodiscard]] BUMPFIT_INLINE double rate_at(int run_step) const {
    // Adam's first steps have full size whatever the gradient, so they are eased in.
    constexpr double kWarmUpSteps = 10;
    constexpr double kWarmUpShare = 0.05;
    // The last steps must be fine, but still count.
    constexpr double kFinalShare = 0.01;
    if (method == Method::kSteadyAdam) return learning_rate;
    const int step = run_step - first_step;
    const double warm = (step + 1) / min_of(kWarmUpSteps, 1 + kWarmUpShare * steps);
    const double left = 2.0 * (steps - step) / max_of(steps, 1);
    return learning_rate * clamped(min_of(warm, left), kFinalShare, 1.0);
  }
};

/// This lives on the device, which steps without asking the host.
struct Progress {
  int step = 0;  ///< This many steps have been taken.
  int best_step = 0;
  bool finite = true;  ///< Once this is false, no step counts.
  double best_objective = kInfinity;
};

struct LbfgsControl {
  /// The history is a ring of this many pairs of a step s and the change y of the gradient.
  static constexpr int kPairs = 16;
  /// Each row has a gradient and a direction besides its pairs.
  static constexpr std::size_t kVectorsPerRow = 2 * kPairs + 2;
  static constexpr std::size_t kProducts = std::size_t{kPairs} * (kPairs + 2);

  bool accepted = false;  ///< The state just evaluated becomes the base of the next step.
  bool has_base = false;
  bool adds_pair = false;
  int newest = 0;
  double length = 1;
  double scale = 0.1;  ///< It multiplies the metric, and is cautious until a pair measures it.
  double least_energy = 0;
};

/// The part of L-BFGS's memory that belongs to no block.
struct LbfgsState {
  LbfgsControl control;
  std::vector<double> products;
};

/// What the optimizers remember of one block. The last three are empty without an LbfgsState.
template <class Block>
struct BlockState {
  std::vector<typename Block::Row> best;
  std::vector<AdamState<Block::kSize>> adam{};  ///< Rows beyond its end start afresh.
  std::vector<typename Block::Row> base{};
  std::vector<typename Block::Metric> metric{};
  std::vector<typename Block::Vector> vectors{};  ///< Vector k of row i is at k * rows + i.
};

}  // namespace bumpfit
