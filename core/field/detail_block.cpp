#include "core/field/detail_block.hpp"

#include "core/base/host_executor.hpp"
#include "core/base/random.hpp"
#include "core/base/statistics.hpp"
#include "core/geometry/picture.hpp"

namespace bumpfit {

std::vector<double> pyramid_of(const FieldModel& model, const std::vector<double>& amplitudes) {
  const DetailLevel finest = detail_levels(model.shape.detail)[0];
  std::vector<double> pyramid(finest.end());
  for (int i = 0; i < static_cast<int>(amplitudes.size()); ++i)
    pyramid[finest.place(i % finest.columns, i / finest.columns)] =
        amplitudes[i] / model.scales.height;
  HostExecutor exec;
  close_ring(exec, finest, view_of(pyramid));
  return pyramid;
}

std::vector<double> closed_round(const DetailLattice& lattice, std::vector<double> amplitudes) {
  if (!lattice.is_ring()) return amplitudes;
  FieldModel model;
  model.shape.detail = lattice;
  return finest_of(model, pyramid_of(model, amplitudes), 1);
}

std::vector<double> finest_of(const FieldModel& model, const std::vector<double>& pyramid,
                              double factor) {
  const DetailLevel finest = detail_levels(model.shape.detail)[0];
  return by_index(finest.count(), [&](int i) {
    return factor * pyramid[finest.place(i % finest.columns, i / finest.columns)];
  });
}

std::vector<double> corrected(const FieldModel& model, const std::vector<double>& amplitudes,
                              const std::vector<DetailBlock::Row>& corrections) {
  const std::vector<DetailLevel> levels = detail_levels(model.shape.detail);
  std::vector<double> pyramid(levels[0].end());
  HostExecutor exec;
  exec.for_each(corrections.size(), CorrectKernel<double>{view_of(corrections), view_of(pyramid)});
  collapse(exec, levels, view_of(pyramid));
  std::vector<double> sums = finest_of(model, pyramid, model.scales.height);
  for (std::size_t i = 0; i < amplitudes.size(); ++i) sums[i] += amplitudes[i];
  return sums;
}

std::vector<DetailBlock::Metric> detail_metrics(const FieldModel& model, const Stiffness& stiffness,
                                                const std::vector<double>& cover) {
  // The Gaussian that is most like a cubic B-spline has this deviation, in cells.
  constexpr double kSigma = 0.6;
  // The square of a bicubic B-spline has this share of its integral.
  constexpr double kSquareShare = 0.23;
  // A bump that barely reaches the surface counts as covering this share, which bounds its steps.
  constexpr double kLeastCover = 0.05;
  const std::vector<DetailLevel> levels = detail_levels(model.shape.detail);
  std::vector<DetailBlock::Metric> metrics(cover.size() / DetailBlock::kSize);
  for (int k = 0; k < static_cast<int>(levels.size()); ++k) {
    if (levels[k].end() > cover.size()) continue;
    const double sigma = kSigma * model.shape.detail.cell_at(k);
    const double response = 2 * kSquareShare * stiffness.to_gaussian(sigma, sigma).value;
    const std::span own =
        std::span(cover).subspan(levels[k].first, levels[k].end() - levels[k].first);
    const double least = kLeastCover * range_of(own).high;
    for (std::size_t i = levels[k].first; i < levels[k].end(); ++i) {
      metrics[i / DetailBlock::kSize].diagonal.at[i % DetailBlock::kSize] =
          static_cast<float>(1 / (response * (cover[i] + least)));
    }
  }
  return metrics;
}

/// One level at a time is shaken at random. How far the gradient moves near an amplitude is about
/// the length of that amplitude's row of the Hessian.
std::vector<DetailBlock::Metric> measured_metrics(const DetailLattice& lattice,
                                                  std::vector<DetailBlock::Metric> metrics,
                                                  double unit,
                                                  const DetailGradientAt& gradient_at) {
  // Each level costs an evaluation. Coarser ones than these average over so much that they are
  // even.
  constexpr int kLevels = 3;
  // A shake costs about this share of `unit`. That is as much as a good fit leaves, so it feels the
  // kinks that the steps will meet.
  constexpr double kShakeCost = 1e-3;
  // A blur of this many cells evens out the shake's own pattern.
  constexpr double kBlur = 1;
  // These multiples of the median bound a place's steps, and keep them from freezing wherever the
  // shake happens to touch a limit.
  constexpr Range kSpread{0.1, 3};
  constexpr int kSize = DetailBlock::kSize;
  const std::size_t rows = metrics.size();
  const auto metric = [&](std::size_t i) -> float& {
    return metrics[i / kSize].diagonal.at[i % kSize];
  };
  const std::vector<float> at_rest = gradient_at(std::vector<DetailBlock::Row>(rows));
  Random random(rows);
  double median = 1;
  for (int measured = 0; const DetailLevel& level : detail_levels(lattice)) {
    if (level.end() > rows * kSize) continue;
    const std::vector<std::size_t> places = by_index(
        level.count(), [&](int i) { return level.place(i % level.columns, i / level.columns); });
    Raster response{0U + level.columns, 0U + level.rows, {}};
    if (measured++ < kLevels) {
      const double size = std::sqrt(kShakeCost * unit / static_cast<double>(places.size()));
      std::vector<DetailBlock::Row> shake(rows);
      for (const std::size_t i : places) {
        shake[i / kSize].at[i % kSize] =
            static_cast<float>(random.uniform() < 0.5 ? size : -size) * std::sqrt(metric(i));
      }
      const std::vector<float> shaken = gradient_at(shake);
      response.values = mapped(places, [&](std::size_t i) {
        return std::pow((shaken[i] - at_rest[i]) / size, 2) * metric(i);
      });
      response = blurred(std::move(response), kBlur);
      // An amplitude that reaches no vertex has no response, and none that overflows tells
      // anything.
      std::vector<double> felt =
          kept_where(response.values, [&](Index k) { return response.values[k] > 0; });
      if (felt.empty() || !is_finite(sum_of(response.values))) return metrics;
      median = std::sqrt(quantile(std::move(felt), 0.5));
    }
    for (std::size_t k = 0; k < places.size(); ++k) {
      const double own = response.values.empty() ? 1 : std::sqrt(response.values[k]) / median;
      metric(places[k]) /= static_cast<float>(median * kSpread.clamp(own));
    }
  }
  return metrics;
}

}  // namespace bumpfit
