#include "kernels/cpu/table_sampler.hpp"

#include <algorithm>

#include "core/base/groups.hpp"
#include "kernels/cpu/level.hpp"

namespace bumpfit {
namespace {

constexpr int kStepsPerOctave = 4;
/// With fewer samples, a bump a thousand nodes wide would be rated by too coarse a step.
constexpr int kFewestSamples = 2048;

}  // namespace

TableSampler::TableSampler(const FieldShape& shape)
    : samples_(std::max(kFewestSamples, 2 * static_cast<int>(shape.table.size()))) {
  std::vector<double> values =
      by_index(samples_, [&](Index i) { return shape.value_at(shape.stretch * i / samples_); });
  for (const double value : values) peak_ = max_of(peak_, std::abs(value));
  for (double& value : values) value /= peak_;
  Aliasing worst;
  for (int k = 0; 4 * std::exp2(1.0 * k / kStepsPerOctave) <= samples_; ++k) {
    const Aliasing own =
        aliasing_of(values, static_cast<int>(std::ceil(std::exp2(1.0 * k / kStepsPerOctave))));
    worst = {max_of(worst.largest, own.largest), max_of(worst.energy, own.energy)};
    aliasings_.push_back(worst);
  }
  find_cuts(values);
}

/// Interpolates each sample of a cut through the center from nodes an odd number of half steps
/// away.
TableSampler::Aliasing TableSampler::aliasing_of(const std::vector<double>& values,
                                                 int half_step) const {
  const int spread = kTaps * half_step;
  const std::vector<double> line = by_index(samples_ + 3 * spread, [&](Index i) {
    const int from_center = std::abs(static_cast<int>(i) - spread);
    return from_center < samples_ ? values[from_center] : 0;
  });
  Aliasing found;
  for (int i = spread; i < samples_ + 2 * spread; ++i) {
    double error = line[i];
    for (int k = 0; k < kTaps / 2; ++k) {
      const int away = (2 * k + 1) * half_step;
      error -= kMidpointTaps[k] * (line[i - away] + line[i + away]);
    }
    found.largest = max_of(found.largest, std::abs(error));
    found.energy += 2 * kPi * (i - spread + 0.5) * error * error / samples_ / samples_;
  }
  return found;
}

void TableSampler::find_cuts(const std::vector<double>& values) {
  // The last weight cuts only where the profile has fallen to about 1e-6.
  constexpr int kWeights = 42;
  cuts_.assign(kWeights, {1, kPi});
  double beyond = 0;
  for (int i = samples_ - 1; i > 0; --i) {
    const double reach = 1.0 * i / samples_;
    beyond += 2 * kPi * reach * values[i] * values[i] / samples_;
    double weight = 1;
    for (Cut& cut : cuts_) {
      const double cost = kPi * reach * reach + weight * beyond;
      if (cost < cut.cost) cut = {reach, cost};
      weight *= 2;
    }
  }
}

Sampling TableSampler::sampling_for(double squared_step, double amplitude, double tolerance,
                                    int levels) const {
  // Rows and columns each lose this share of the peak, which is about what a Gaussian does.
  constexpr double kMostError = 1e-6;
  // A bump counts as at least this many tolerances tall, or a faint one's gradient would be wrong.
  constexpr double kFaintest = 16;
  // From this many on it is drawn exactly, as a Gaussian is.
  constexpr double kTallest = 1 << 19;
  const double ratio = std::abs(amplitude) * peak_ / tolerance;
  const bool is_exact = !(ratio < kTallest);
  const double weight = max_of(ratio, kFaintest) * max_of(ratio, kFaintest);
  const auto last = static_cast<int>(aliasings_.size()) - 1;
  const double place = kStepsPerOctave * std::log2(squared_step * samples_ * samples_ / 4) / 2 + 1;

  Sampling best{0, is_exact ? cuts_.back().reach : 1};
  double lowest = kInfinity;
  double area = 1;  // A node of the level stands for this many of the finest.
  for (int level = 0; level < levels; ++level, area *= 4) {
    const double at = place + kStepsPerOctave * level;
    if (level > 0 && !(at < last)) break;
    const Aliasing lost = level > 0 ? aliasings_[floor_within(at, 0, last)] : Aliasing{};
    if (is_exact) {
      if (lost.largest < kMostError) best.level = level;
      continue;
    }
    const Cut& cut = cuts_[std::min<std::size_t>(std::ilogb(weight * area), cuts_.size() - 1)];
    const double cost = cut.cost / area + weight * lost.energy;
    if (cost < lowest) best = {level, cut.reach};
    lowest = min_of(lowest, cost);
  }
  return best;
}

}  // namespace bumpfit
