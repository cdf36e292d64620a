#include "core/field/detail_block.hpp"

#include "core/base/host_executor.hpp"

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
  exec.for_each(corrections.size(),
                CorrectKernel<double>{view_of(pyramid), view_of(corrections), view_of(pyramid)});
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

}  // namespace bumpfit
