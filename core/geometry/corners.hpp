// Scatters gradients from the corners of a loss's elements to their vertices. Each vertex lists its
// corners, so that the order of the sum is fixed and nothing is atomic.
#pragma once

#include "core/base/groups.hpp"
#include "core/base/transfer.hpp"

namespace bumpfit {

/// Groups the corners of some elements by their vertices(). Still corners form a last group.
template <class Element>
Groups group_corners(const std::vector<Element>& elements, std::size_t points) {
  const std::size_t each = Element{}.vertices().size();
  return group_by(each * elements.size(), points + 1, [&](std::size_t i) {
    return min_of<std::size_t>(elements[i / each].vertices()[i % each], points);
  });
}

template <class Real>
struct CollectCornersKernel {
  View<const Index> first_corner, corners;
  View<const Real> corner_gradient;
  View<Real> gradient;

  BUMPFIT_INLINE void operator()(std::size_t vertex) const {
    Real sum = 0;
    const Index end = first_corner[vertex + 1];
    for (Index k = first_corner[vertex]; k < end; ++k) sum += corner_gradient[corners[k]];
    gradient.add(vertex, sum);
  }
};

template <class Exec, class Real>
class CornerGradient {
 public:
  /// `corners` are grouped by vertex. Groups beyond the last vertex are left out.
  CornerGradient(Exec& exec, const Groups& corners)
      : first_(upload(exec, corners.first)),
        places_(upload(exec, corners.places)),
        values_(allocate<Real>(exec, corners.places.size())) {}

  View<Real> view() { return values_.view(); }

  void add_to(Exec& exec, View<Real> gradient) {
    exec.for_each(gradient.size(),
                  CollectCornersKernel<Real>{first_.view(), places_.view(), view(), gradient});
  }

 private:
  Buffer<Exec, Index> first_, places_;
  Buffer<Exec, Real> values_;
};

}  // namespace bumpfit
