// The engine for what the tiled one cannot do: slopes, and a table that changes and has a gradient.
// It evaluates every pair in reach, in double. The host lists those at each call, so a GPU cannot
// record its steps.
#pragma once

#include "core/base/transfer.hpp"
#include "core/field/direct_kernels.hpp"
#include "core/field/engine.hpp"
#include "core/field/profile_table.hpp"

namespace bumpfit {

template <class Exec, class Number>
class DirectEngine {
 public:
  using Real = Number;

  DirectEngine(Exec& exec, const FieldModel& model, FusedLoss)
      : DirectEngine(exec, model, tile_order(model.points)) {}

  /// The profile must be Tabulated. It follows these samples from now on.
  void set_table(const std::vector<double>& samples) {
    table_.assign(exec_, samples.size() - 1, spline_table(samples));
  }

  void resize(std::size_t) {}

  /// `slopes` has an x and a y for each point, or is empty. So has their gradient below.
  void forward(const Frames& frames, View<Real> displacement, View<Real> slopes = {}) {
    list_pairs(frames);
    exec_.for_each(displacement.size(), direct_kernels::Evaluate{pairs(frames, slopes.size() > 0)});
    exec_.for_each(displacement.size(),
                   direct_kernels::Write<Real>{order_.view(), points_.view(), reduced_.view(),
                                               frames.plane, displacement, slopes});
  }

  /// `by_table`, if it is given, gets the gradient by each sample of the table.
  void backward(const Frames& frames, View<const Real> by_displacement, const MomentViews& moments,
                View<const Real> by_slopes = {}, std::vector<double>* by_table = nullptr) {
    using namespace direct_kernels;
    const std::size_t count = by_displacement.size();
    const bool has_winners = shape_.reduce != Reduce::kSum;
    if (!frames.are_unchanged) {
      list_pairs(frames);
      if (has_winners) exec_.for_each(count, Evaluate{pairs(frames, false)});
    }
    exec_.sum(
        count,
        Read<Real>{order_.view(), points_.view(), reduced_.view().first(has_winners ? count : 0),
                   by_displacement, by_slopes, upstream_.view()},
        totals_.view());
    const Pairs all = pairs(frames, by_slopes.size() > 0);
    runs_.assign(exec_, lists_.runs.size(), lists_.runs);
    tiles_.assign(exec_, lists_.tiles.size(), lists_.tiles);
    parts_.resize(exec_, lists_.runs.size());
    exec_.for_each(lists_.runs.size(),
                   SumMoments{all, runs_.view(), tiles_.view(), upstream_.view(), parts_.view()});

    const Totals totals = download(exec_, totals_.view())[0];
    const std::vector<Moments<double>> parts = download(exec_, parts_.view());
    std::vector<Moments<double>> sums(frames_.size());
    for (std::size_t k = 0; k < parts.size(); ++k) sums[lists_.runs[k].bump] += parts[k];
    exec_.write(moments.bumps, sums.data());
    exec_.write(moments.plane, &totals.plane);
    if (by_table != nullptr) *by_table = table_gradient(all, totals);
  }

 private:
  DirectEngine(Exec& exec, const FieldModel& model, const std::vector<Index>& order)
      : DirectEngine(exec, model.shape, order,
                     mapped(order, [&](Index i) { return model.points[i]; })) {}

  DirectEngine(Exec& exec, const FieldShape& shape, const std::vector<Index>& order,
               const std::vector<Point>& points)
      : exec_(exec),
        shape_(shape),
        tree_(points),
        order_(upload(exec, order)),
        points_(upload(exec, points)),
        reduced_(allocate<direct_kernels::Reduced>(exec, points.size())),
        upstream_(allocate<direct_kernels::Jet>(exec, points.size())),
        totals_(allocate<direct_kernels::Totals>(exec, 1)) {
    table_.assign(exec, shape.table.size(), shape.table);
  }

  void list_pairs(const Frames& frames) {
    frames_ = download(exec_, frames.bumps);
    lists_ = PairLists(tree_, frames_, shape_.reach());
    first_bump_.assign(exec_, lists_.first_bump.size(), lists_.first_bump);
    bumps_.assign(exec_, lists_.bumps.size(), lists_.bumps);
  }

  direct_kernels::Pairs pairs(const Frames& frames, bool has_slopes) {
    return {shape_.profile, shape_.reduce,      has_slopes,    table_.view(),  frames.bumps,
            points_.view(), first_bump_.view(), bumps_.view(), reduced_.view()};
  }

  /// It is summed as integers, which give the same bits in any order.
  std::vector<double> table_gradient(const direct_kernels::Pairs& all,
                                     const direct_kernels::Totals& totals) {
    const std::size_t intervals = all.table.size();
    double most = 0;
    for (const BumpFrame& frame : frames_) {
      // The steepest term of a cubic has a derivative of 3.
      const double steepness =
          3 * static_cast<double>(intervals) * max_of(length(frame.u_axis), length(frame.v_axis));
      most += absolute(frame.amplitude) * (totals.height + steepness * totals.slope);
    }
    const double unit = 0x1p62 / most;
    if (!is_finite(most + unit)) return std::vector<double>(intervals + 1, most < 1 ? 0 : NAN);
    canvas_.assign(exec_, 4 * intervals, {});
    exec_.splat(all.points.size(), direct_kernels::SplatTableGradient{all, upstream_.view(), unit},
                canvas_.view());
    const std::vector<double> sums = converted<double>(download(exec_, canvas_.view()));
    return spline_table_adjoint(by_index(intervals, [&](std::size_t i) {
      const auto at = [&](std::size_t k) { return sums[4 * i + k] / unit; };
      return Cubic<double>{at(0), at(1), at(2), at(3)};
    }));
  }

  Exec& exec_;
  const FieldShape& shape_;
  TileTree tree_;
  std::vector<BumpFrame> frames_;  ///< The lists were made for these.
  PairLists lists_;
  Buffer<Exec, Index> order_;
  Buffer<Exec, Point> points_;
  Buffer<Exec, direct_kernels::Reduced> reduced_;
  Buffer<Exec, direct_kernels::Jet> upstream_;
  Buffer<Exec, direct_kernels::Totals> totals_;
  Array<Exec, Cubic<double>> table_;
  Array<Exec, Index> first_bump_, bumps_, tiles_;
  Array<Exec, PairLists::Run> runs_;
  Array<Exec, Moments<double>> parts_;
  Array<Exec, std::int64_t> canvas_;
};

}  // namespace bumpfit
