#include "kernels/cpu/decimated_evaluator.hpp"

#include <algorithm>

#include "kernels/cpu/lattice_evaluator.hpp"

namespace bumpfit {
namespace {

/// Returns the even elements of each row, as columns, without the waves that they would alias.
/// Near a row's ends they stay as they are, since a filter that is cut short would bend a slope.
std::vector<double> halved_and_transposed(const std::vector<double>& values, int columns) {
  const std::size_t rows = values.size() / columns;
  std::vector<double> halved(rows * ((columns + 1) / 2));
  HostExecutor().for_each(rows, [&](std::size_t y) {
    const double* row = &values[y * columns];
    for (int x = 0; x < columns; x += 2) {
      double change = 0;
      for (int k = 0; k < kTaps / 2 && x >= kTaps && x + kTaps <= columns; ++k)
        change += kMidpointTaps[k] * ((row[x - 2 * k - 1] + row[x + 2 * k + 1]) / 2 - row[x]);
      halved[x / 2 * rows + y] = row[x] + change;
    }
  });
  return halved;
}

class DecimatedEvaluator final : public Evaluator {
 public:
  DecimatedEvaluator(const FieldModel& model, FusedLoss fused, const Lattice& fine)
      : model_{{}, model.scales, model.shape, model.bounds} {
    const Lattice lattice{fine.origin, 2 * fine.step, (fine.columns + 1) / 2, (fine.rows + 1) / 2};
    model_.points = row_by_row(lattice.columns, lattice.rows,
                               [&](double x, double y) { return lattice.point(x, y); });
    std::vector<double> heights(model.points.size());
    const auto height_at = [&](Point point) -> double& {
      const Site node = fine.node(point);
      return heights[static_cast<std::size_t>(node.y) * fine.columns + node.x];
    };
    for (std::size_t i = 0; i < heights.size(); ++i)
      height_at(model.points[i]) = fused.target->target[i];

    HeightTarget target{
        fused.target->penalty,
        halved_and_transposed(halved_and_transposed(heights, fine.columns), fine.rows),
        std::vector<double>(model_.points.size(), 1)};
    target.penalty.share = 1 / static_cast<double>(model_.points.size());
    for (std::size_t i = 0; i < model_.points.size(); ++i) {
      unseen_loss_ +=
          target.penalty.share *
          target.penalty.at(height_at(model_.points[i]), target.target[i], 1.0, 1).value;
    }
    target_ = std::move(target);
    evaluator_ =
        std::make_unique<LatticeEvaluator>(model_, FusedLoss{&target_, fused.weight}, lattice);
  }

  TileTotals run(const PassArgs& args) override {
    TileTotals totals = evaluator_->run(args);
    totals.loss += unseen_loss_;
    return totals;
  }

 private:
  FieldModel model_;
  HeightTarget target_;
  double unseen_loss_ = 0;  ///< This is what the smoothing took away, which no wide bump can fit.
  std::unique_ptr<Evaluator> evaluator_;
};

}  // namespace

std::unique_ptr<Evaluator> decimated_evaluator_for(const FieldModel& model, FusedLoss fused) {
  // A narrower lattice would be mostly rim, which is not smoothed.
  constexpr int kFewestLines = 8 * kTaps;
  // Growth rates the bumps by the mean step, which says little of longer cells than this.
  constexpr double kMostAspect = 1.1;
  const std::optional<Lattice> lattice = lattice_for_levels(model);
  if (!lattice || std::min(lattice->columns, lattice->rows) < kFewestLines ||
      max_of(lattice->step.x, lattice->step.y) >
          kMostAspect * min_of(lattice->step.x, lattice->step.y) ||
      fused.target->penalty.norm != Norm::kL2 ||
      std::ranges::count(fused.target->mask, 1.0) !=
          std::ptrdiff_t{lattice->columns} * lattice->rows)
    return nullptr;
  return std::make_unique<DecimatedEvaluator>(model, fused, *lattice);
}

}  // namespace bumpfit
