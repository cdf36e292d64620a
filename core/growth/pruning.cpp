#include "core/growth/pruning.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "core/field/exact_heights.hpp"
#include "core/field/tile_tree.hpp"
#include "core/math/pair.hpp"

namespace bumpfit {
namespace {

constexpr double kMostOverlap = 0.3;

class Appraiser {
 public:
  Appraiser(const Ground& ground, const Field& field)
      : ground_(ground), bumps_(field.bumps), blobs_(blobs_of(ground, field)), index_(blobs_) {}

  [[nodiscard]] const BlobIndex& index() const { return index_; }

  /// In proportion to the objective's rise without this bump.
  [[nodiscard]] double worth(Index k) const {
    const bool adds = ground_.problem().shape.reduce == Reduce::kSum;
    return ground_.spring(blobs_[k]) * bumps_[k].amplitude * bumps_[k].amplitude *
           (adds ? irreplaceable_share(k) : showing_share(k));
  }

 private:
  static std::vector<Blob> blobs_of(const Ground& ground, const Field& field) {
    std::vector<Blob> blobs(field.bumps.size());
    std::ranges::transform(field.bumps, blobs.begin(),
                           [&](const Bump& bump) { return ground.blob_of(bump); });
    return blobs;
  }

  [[nodiscard]] double irreplaceable_share(Index k) const {
    constexpr std::size_t kNeighbours = 8;
    // A faint neighbour would have to change beyond recognition to take over a strong bump.
    constexpr double kReluctance = 0.1;
    const auto strength = [&](Index i) { return bumps_[i].amplitude * blobs_[i].sigma(); };
    std::vector<Blob> near;
    std::vector<double> reluctance;
    for (const Index i : index_.overlapping(blobs_[k], 0.05)) {
      if (i == k || near.size() == kNeighbours || strength(i) == 0) continue;
      near.push_back(blobs_[i]);
      reluctance.push_back(kReluctance * std::pow(strength(k) / strength(i), 2));
    }
    return own_share(blobs_[k], near, reluctance);
  }

  /// Under max and min: how much of the bump stands out from the others. A buried one has none.
  [[nodiscard]] double showing_share(Index k) const {
    constexpr int kSide = 4;
    const Problem& problem = ground_.problem();
    const Blob& blob = blobs_[k];
    std::vector<Point> points;
    for (int i = -kSide; i <= kSide; ++i) {
      for (int j = -kSide; j <= kSide; ++j) {
        points.push_back(blob.center + 2.0 / kSide *
                                           (i * blob.sigma_u * blob.along +
                                            j * blob.sigma_v * turned_left(blob.along)));
      }
    }
    Field others;
    for (const Index i : index_.overlapping(blob, 0.01)) {
      if (i != k) others.bumps.push_back(bumps_[i]);
    }
    const auto own = exact_heights(problem.shape, {{bumps_[k]}, {}}, problem.scales.origin, points);
    const auto rest = exact_heights(problem.shape, others, problem.scales.origin, points);
    double whole = 0;
    double showing = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      whole += own[i] * own[i];
      showing += std::pow(std::max(std::abs(own[i]) - std::abs(rest[i]), 0.0), 2);
    }
    return whole > 0 ? showing / whole : 0;
  }

  const Ground& ground_;
  const std::vector<Bump>& bumps_;
  std::vector<Blob> blobs_;
  BlobIndex index_;
};

}  // namespace

std::vector<Index> least_useful(const Ground& ground, const Field& field, std::size_t first,
                                std::size_t count) {
  const Appraiser appraiser(ground, field);
  std::vector<double> worths(field.bumps.size());
  tbb::parallel_for(first, worths.size(),
                    [&](std::size_t k) { worths[k] = appraiser.worth(static_cast<Index>(k)); });
  std::vector<Index> order = all_indices(worths.size());
  order.erase(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(first));
  std::ranges::stable_sort(order, {}, [&](Index k) { return worths[k]; });
  // Rather than reach for a useful bump, the caller asks again.
  order.resize(std::min(order.size(), count + count / 4));
  return appraiser.index().take_apart(order, count, kMostOverlap);
}

}  // namespace bumpfit
