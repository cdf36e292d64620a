// Keeps the steps of the detail from changing the mean of the displacements.
//
// The mean is linear in the corrections, with the gradient c. The part of a gradient g along c is
// taken out, so that c M g = 0 for the metric M. L-BFGS builds every step from such vectors M g.
#pragma once

#include "core/field/detail_block.hpp"

namespace bumpfit {
namespace detail_kernels {

struct Overlap {
  View<const DetailBlock::Vector> first, second;
  View<const DetailBlock::Metric> metrics;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    return dot(first[i], metrics[i].times(second[i]));
  }
};

struct RemoveOverlap {
  View<const DetailBlock::Vector> cover;
  View<const double> overlaps;  ///< These are c M g and c M c.
  View<DetailBlock::Vector> gradients;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    DetailBlock::Vector gradient = gradients[i];
    gradient.add(-overlaps[0] / overlaps[1], cover[i]);
    gradients.set(i, gradient);
  }
};

}  // namespace detail_kernels

template <class Exec>
class MeanKeeper {
 public:
  /// `cover` is the gradient of the mean. The metrics must outlive this.
  MeanKeeper(Exec& exec, const std::vector<DetailBlock::Vector>& cover,
             View<const DetailBlock::Metric> metrics)
      : exec_(exec),
        cover_(upload(exec, cover)),
        metrics_(metrics),
        overlaps_(allocate<double>(exec, 2)) {
    exec_.sum(cover.size(), detail_kernels::Overlap{cover_.view(), cover_.view(), metrics_},
              overlaps_.view().slice(1, 1));
  }

  void project(View<DetailBlock::Vector> gradients) {
    using namespace detail_kernels;
    exec_.sum(gradients.size(), Overlap{cover_.view(), gradients, metrics_},
              overlaps_.view().first(1));
    exec_.for_each(gradients.size(), RemoveOverlap{cover_.view(), overlaps_.view(), gradients});
  }

 private:
  Exec& exec_;
  Buffer<Exec, DetailBlock::Vector> cover_;
  View<const DetailBlock::Metric> metrics_;
  Buffer<Exec, double> overlaps_;
};

}  // namespace bumpfit
