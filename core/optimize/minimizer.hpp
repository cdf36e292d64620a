// Minimizes a weighted sum of losses over blocks of parameters, on any executor.
#pragma once

#include <optional>
#include <stdexcept>
#include <tuple>

#include "core/base/transfer.hpp"
#include "core/optimize/lbfgs.hpp"

namespace bumpfit {

/// Records the losses, notes a new best and sets the size of the coming step. It runs as one item.
struct RecordLossesKernel {
  View<StepControl> control;
  View<const double> weights, losses;
  View<double> history;  ///< This is a ring of Schedule::kMostStepsAtOnce rows.
  View<const Index> failures;
  double total_weight;
  bool takes_step;

  BUMPFIT_INLINE void operator()(std::size_t) const {
    // A perfect fit must still have a unit to move in.
    constexpr double kLeastLoss = 1e-8;
    StepControl c = control[0];
    c.improved = false;
    if (c.progress.finite) {
      const std::size_t row = c.progress.step % Schedule::kMostStepsAtOnce;
      double objective = 0;

      for (std::size_t k = 0; k < losses.size(); ++k) {
        history.set(row * losses.size() + k, losses[k]);
        objective += weights[k] * losses[k];
      }
      c.progress.finite = is_finite(objective) && failures[0] == 0;
      c.improved = c.progress.finite && objective < c.progress.best_objective;
      if (c.improved) {
        c.progress.best_objective = objective;
        c.progress.best_step = c.progress.step;
      }
      const double loss = max_of(objective / total_weight, kLeastLoss);
      // A row that acts everywhere must keep pace with all the others together. In a steady stage
      // it must not shake the residual, which the caller will look at.
      const bool is_steady = c.schedule.method == Method::kSteadyAdam;
      c.size = {c.schedule.rate_at(c.progress.step), square_root(loss * total_weight),
                is_steady ? min_of(square_root(loss), 1.0) : 1};
      if (takes_step && c.progress.finite) ++c.progress.step;
    }
    control.set(0, c);
  }
};

/// Keeps a row of a new best state, and takes a step of Adam if one is wanted.
template <class Rows>
struct UpdateKernel {
  Rows rows;
  View<const StepControl> control;
  View<Index> failures;
  bool takes_step;

  BUMPFIT_INLINE void operator()(std::size_t item) const {
    const StepControl c = control[0];
    rows.at(item, [&](const auto& b, std::size_t i) {
      if (c.improved) b.best.set(i, b.block.rows[i]);
      if (!takes_step || !c.progress.finite) return;
      auto adam = b.adam[i];
      b.store(i, b.block.step(i, c.size, adam.begin_step()), failures);
      b.adam.set(i, adam);
    });
  }
};

/// The caller owns the blocks' rows and gradients. This class owns only what it remembers of them.
template <class Exec, class... Block>
class Minimizer {
 public:
  using Blocks = std::tuple<Block...>;
  using States = std::tuple<BlockState<Block>&...>;

  /// `losses` is where an evaluation leaves them. `total_weight` scales their weighted sum so that
  /// a poor start has about 1.
  Minimizer(Exec& exec, View<const double> losses, const std::vector<double>& weights,
            double total_weight)
      : exec_(exec),
        losses_(losses),
        total_weight_(total_weight),
        weights_(upload(exec, weights)),
        history_(upload(exec, std::vector<double>(Schedule::kMostStepsAtOnce * weights.size()))) {}

  /// Makes room for this many rows of a block under either method. It comes before start().
  template <class B>
  void reserve(std::size_t rows) {
    auto& arrays = std::get<Arrays<B>>(arrays_);
    arrays.best.reserve(exec_, rows);
    arrays.base.reserve(exec_, rows);
    arrays.adam.reserve(exec_, rows);
    arrays.metric.reserve(exec_, rows);
    arrays.vectors.reserve(exec_, LbfgsControl::kVectorsPerRow * rows);
  }

  /// A shorter history makes a step of L-BFGS cheaper.
  void keep_pairs(int pairs) {
    if (std::exchange(pairs_, pairs) != pairs) exec_.forget_recording();
  }

  /// Each state's `best` has as many rows as its block. L-BFGS starts afresh without a `memory`.
  void start(const Schedule& schedule, const Progress& progress,
             const std::optional<LbfgsState>& memory, const States& states) {
    const bool was_lbfgs = std::exchange(is_lbfgs_, schedule.method == Method::kLbfgs);
    if (was_lbfgs != is_lbfgs_) exec_.forget_recording();
    control_.assign(exec_, StepControl{progress, schedule});
    failures_.assign(exec_, Index{0});
    (std::get<Arrays<Block>>(arrays_).load(exec_, std::get<BlockState<Block>&>(states), is_lbfgs_,
                                           memory.has_value()),
     ...);
    if (!is_lbfgs_) return;
    lbfgs_.assign(exec_, memory ? memory->control : LbfgsControl{});
    products_.assign(exec_, LbfgsControl::kProducts,
                     memory ? std::span(memory->products) : std::span<const double>());
    dots_.resize(exec_, 1);
  }

  /// Takes up to Schedule::kMostStepsAtOnce steps, and returns the losses before each.
  /// evaluate() launches whatever sets the losses and the blocks' gradients.
  template <class Evaluate>
  std::vector<double> advance(int steps, const Evaluate& evaluate, const Blocks& blocks) {
    if (steps > Schedule::kMostStepsAtOnce) throw std::logic_error("too many steps at once");
    const int first = progress().step;
    exec_.replay(steps, [&] {
      evaluate();
      update(true, blocks);
    });
    const std::vector<double> ring = download(exec_, history_.view());
    std::vector<double> rows;
    for (int step = first, end = progress().step; step < end; ++step) {
      const double* row = ring.data() + (step % Schedule::kMostStepsAtOnce) * losses_.size();
      rows.insert(rows.end(), row, row + losses_.size());
    }
    return rows;
  }

  /// Follows an evaluation. Without a step it only offers the present state as the best.
  void update(bool takes_step, const Blocks& blocks) {
    using Rows = Concatenation<BlockViews<Block>...>;
    const Rows rows{std::get<Arrays<Block>>(arrays_).views(std::get<Block>(blocks))...};
    const auto record = [&] {
      exec_.for_each(1,
                     RecordLossesKernel{control_.view(), weights_.view(), losses_, history_.view(),
                                        failures_.view(), total_weight_, takes_step});
      exec_.for_each(rows.size(), UpdateKernel<Rows>{rows, control_.view(), failures_.view(),
                                                     takes_step && !is_lbfgs_});
    };
    if (!takes_step || !is_lbfgs_) return record();
    using namespace lbfgs;
    const View<double> products = products_.view();
    const Shared shared{lbfgs_.view(), dots_.view(),
                        products.slice(std::size_t{2} * kPairs, std::size_t{kPairs} * kPairs),
                        products.first(kPairs), products.slice(kPairs, kPairs)};
    exec_.template join<RecordLossesKernel, UpdateKernel<Rows>, Decide, Record<Rows>, FirstLoop,
                        Precondition<Rows>, SecondLoop, Move<Rows>>([&] {
      record();
      step(exec_, shared, rows, control_.view(), failures_.view(), pairs_);
    });
  }

  Progress progress() { return download(exec_, control_.view())[0].progress; }

  /// L-BFGS's memory is large, so it is saved only on request. It exists after the first step.
  std::optional<LbfgsState> save(bool with_lbfgs, const States& states) {
    with_lbfgs = with_lbfgs && is_lbfgs_;
    ((std::get<BlockState<Block>&>(states) =
          std::get<Arrays<Block>>(arrays_).save(exec_, with_lbfgs)),
     ...);
    if (!with_lbfgs) return std::nullopt;
    return LbfgsState{download(exec_, lbfgs_.view())[0], download(exec_, products_.view())};
  }

 private:
  template <class B>
  struct Arrays {
    Array<Exec, typename B::Row> best, base;
    Array<Exec, AdamState<B::kSize>> adam;
    Array<Exec, typename B::Metric> metric;
    Array<Exec, typename B::Vector> vectors;

    void load(Exec& exec, const BlockState<B>& state, bool is_lbfgs, bool has_lbfgs) {
      const std::size_t rows = state.best.size();
      const BlockState<B> none;
      best.assign(exec, rows, state.best);
      adam.assign(exec, is_lbfgs && state.adam.empty() ? 0 : rows, state.adam);
      if (!is_lbfgs) return;
      base.assign(exec, rows, state.base);
      metric.assign(exec, rows, state.metric);
      vectors.assign(exec, LbfgsControl::kVectorsPerRow * rows, (has_lbfgs ? state : none).vectors);
    }

    BlockState<B> save(Exec& exec, bool with_lbfgs) {
      const auto fetch = [&](auto& array, bool is_wanted) {
        return download(exec, array.view().first(is_wanted ? array.view().size() : 0));
      };
      return {fetch(best, true), fetch(adam, true), fetch(base, with_lbfgs),
              fetch(metric, with_lbfgs), fetch(vectors, with_lbfgs)};
    }

    BlockViews<B> views(const B& block) {
      return {block, best.view(), adam.view(), base.view(), metric.view(), vectors.view()};
    }
  };

  Exec& exec_;
  View<const double> losses_;
  double total_weight_;
  bool is_lbfgs_ = false;
  int pairs_ = LbfgsControl::kPairs;
  Buffer<Exec, double> weights_, history_;
  Array<Exec, StepControl> control_;
  Array<Exec, Index> failures_;
  Array<Exec, LbfgsControl> lbfgs_;
  Array<Exec, double> products_;
  Array<Exec, lbfgs::Dots> dots_;
  std::tuple<Arrays<Block>...> arrays_;
};

}  // namespace bumpfit
