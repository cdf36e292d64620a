#include "core/growth/assignment.hpp"

#include <algorithm>
#include <tuple>

#include "core/base/groups.hpp"
#include "core/geometry/neighbours.hpp"

namespace bumpfit {

std::vector<Bump> assigned_to_sites(std::vector<Bump> lenslets, std::span<const Bump> start,
                                    std::span<const Point> sites, const BumpRules& rules) {
  constexpr std::size_t kOffers = 8;
  constexpr Index kTaken = ~Index{0};
  std::vector<Index> idle = all_indices(lenslets.size());
  std::vector<Point> dark(sites.begin(), sites.end());
  while (!idle.empty() && !dark.empty()) {
    std::vector<std::tuple<double, std::size_t, Index>> offers;
    const Neighbours neighbours(dark);
    for (std::size_t k = 0; k < idle.size(); ++k) {
      for (const Neighbour& site : neighbours.nearest(lenslets[idle[k]].center, kOffers))
        offers.emplace_back(site.distance, k, site.index);
    }
    std::ranges::sort(offers);
    std::vector<bool> is_lit(dark.size());
    for (const auto& [distance, k, site] : offers) {
      if (idle[k] == kTaken || is_lit[site]) continue;
      Bump& lenslet = lenslets[idle[k]];
      if (lenslet.moves(kCenter)) {
        lenslet = start[idle[k]];
        lenslet.center = dark[site];
        lenslet = constrained(lenslet, rules);
      }
      idle[k] = kTaken;
      is_lit[site] = true;
    }
    std::erase(idle, kTaken);
    std::vector<Point> left;
    for (std::size_t site = 0; site < dark.size(); ++site) {
      if (!is_lit[site]) left.push_back(dark[site]);
    }
    dark = std::move(left);
  }
  return lenslets;
}

}  // namespace bumpfit
