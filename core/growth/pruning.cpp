#include "core/growth/pruning.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/groups.hpp"
#include "core/base/parallel.hpp"
#include "core/field/exact_heights.hpp"

namespace bumpfit {
namespace {

struct Saliency {
  double value = 0;  ///< The objective would grow in proportion to it without the bump.
  std::vector<Index> neighbours;  ///< The value holds only while these stay.
};

struct SaliencyEstimator {
  const Sensitivity& sensitivity;
  std::span<const double> worths;
  const std::vector<Bump>& bumps;
  std::vector<Proxy> proxies;
  ProxyIndex index{proxies};
  std::vector<bool> is_gone = std::vector<bool>(proxies.size());

  [[nodiscard]] Saliency estimate(Index k) const {
    const bool adds = sensitivity.model().shape.reduce == Reduce::kSum;
    // A bump can bury one that it hardly resembles, so max and min look at smaller overlaps.
    const double least_overlap = adds ? 0.05 : 0.01;
    std::vector<Index> near = index.overlapping(proxies[k], least_overlap);
    std::erase_if(near,
                  [&](Index i) { return i == k || is_gone[i] || (adds && strength(i) == 0); });
    if (adds) near.resize(std::min(near.size(), most_neighbours(bumps.size())));
    const double share = adds ? irreplaceable_share(k, near) : showing_share(k, near);
    const double worth = worths.empty() ? sensitivity.stiffness_to(proxies[k]) *
                                              bumps[k].amplitude * bumps[k].amplitude
                                        : worths[k];
    return {worth * share, std::move(near)};
  }

  [[nodiscard]] double strength(Index i) const { return bumps[i].amplitude * proxies[i].sigma(); }

  [[nodiscard]] double irreplaceable_share(Index k, std::span<const Index> neighbours) const {
    // A faint neighbour would have to change beyond recognition to take over a strong bump.
    constexpr double kDamping = 0.1;
    const auto damping = [&](Index i) { return kDamping * std::pow(strength(k) / strength(i), 2); };
    return own_share(proxies[k], mapped(neighbours, [&](Index i) { return proxies[i]; }),
                     mapped(neighbours, damping));
  }

  /// Returns the share of the bump that the others do not bury under max and min.
  [[nodiscard]] double showing_share(Index k, std::span<const Index> neighbours) const {
    constexpr int kSide = 4;  // This many samples each way span two standard deviations.
    const FieldModel& model = sensitivity.model();
    const Proxy& proxy = proxies[k];
    const auto points = row_by_row(2 * kSide + 1, 2 * kSide + 1, [&](double v, double u) {
      return proxy.center + 2.0 / kSide *
                                ((u - kSide) * proxy.sigma_u * proxy.along +
                                 (v - kSide) * proxy.sigma_v * turned_left(proxy.along));
    });
    const Field others{mapped(neighbours, [&](Index i) { return bumps[i]; }), {}};
    const auto own = exact_heights(model.shape, {{bumps[k]}, {}}, model.scales.origin, points);
    const auto rest = exact_heights(model.shape, others, model.scales.origin, points);
    double whole = 0;
    double showing = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      whole += own[i] * own[i];
      showing += std::pow(std::max(std::abs(own[i]) - std::abs(rest[i]), 0.0), 2);
    }
    return whole > 0 ? showing / whole : 0;
  }
};

}  // namespace

std::vector<Index> least_useful(const Sensitivity& sensitivity, const Field& field,
                                std::vector<Index> candidates, std::size_t count,
                                std::span<const double> worths) {
  SaliencyEstimator estimator{sensitivity, worths, field.bumps, sensitivity.proxies_of(field)};
  std::vector<Saliency> saliencies(field.bumps.size());
  std::vector<Index> order = std::move(candidates);
  const auto is_gone = [&](Index k) { return bool{estimator.is_gone[k]}; };
  std::vector<Index> removed;
  for (std::vector<Index> stale = order; removed.size() < count && !order.empty();) {
    parallel_for(stale.size(),
                 [&](std::size_t k) { saliencies[stale[k]] = estimator.estimate(stale[k]); });
    std::ranges::stable_sort(order, {}, [&](Index k) { return saliencies[k].value; });
    // Rather than reach for a useful bump, a round leaves the rest to the next.
    const std::size_t wanted = count - removed.size();
    const std::span<const Index> lowest(order.data(), std::min(order.size(), wanted + wanted / 4));
    // A bump only gains saliency when a neighbour goes, so the others can wait.
    stale.assign(lowest.begin(), lowest.end());
    std::erase_if(stale,
                  [&](Index k) { return std::ranges::none_of(saliencies[k].neighbours, is_gone); });
    if (!stale.empty()) continue;
    for (const Index k : estimator.index.select_disjoint(lowest, wanted, kMostOverlap)) {
      estimator.is_gone[k] = true;
      removed.push_back(k);
    }
    std::erase_if(order, is_gone);
  }
  return removed;
}

}  // namespace bumpfit
