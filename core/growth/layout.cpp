#include "core/growth/layout.hpp"

#include <algorithm>
#include <numbers>
#include <tuple>

#include "core/base/groups.hpp"
#include "core/base/random.hpp"
#include "core/geometry/neighbours.hpp"

namespace bumpfit {
namespace {

/// Returns a lattice that is centred in the box, with half a pitch or more to spare at the sides.
std::vector<Point> lattice(const Box& box, double pitch, bool is_hex) {
  const double row_pitch = is_hex ? pitch * std::numbers::sqrt3 / 2 : pitch;
  const auto fitting = [](double side, double step) {
    return std::max(static_cast<int>(side / step + 1e-9), 1);
  };
  const int rows = fitting(box.size().y, row_pitch);
  const int columns = fitting(box.size().x, pitch);
  std::vector<Point> sites;
  for (int row = 0; row < rows; ++row) {
    const int count = is_hex && row % 2 == 1 && columns > 1 ? columns - 1 : columns;
    for (int k = 0; k < count; ++k) {
      sites.push_back(box.middle() +
                      Point{(k - 0.5 * (count - 1)) * pitch, (row - 0.5 * (rows - 1)) * row_pitch});
    }
  }
  return sites;
}

/// Returns random sites by dart throwing, none closer than `pitch` to another.
std::vector<Point> darts(const Box& box, double pitch, std::uint64_t seed) {
  constexpr int kDartsPerCell = 12;  // Most later darts would land too near an earlier one.
  const Point inset{std::min(pitch, box.size().x) / 2, std::min(pitch, box.size().y) / 2};
  const Point size = box.size() - 2 * inset;
  // A margin of one cell spares the search its bounds.
  const auto columns = static_cast<std::size_t>(size.x / pitch) + 3;
  std::vector<std::vector<Point>> cells(columns * (static_cast<std::size_t>(size.y / pitch) + 3));
  Random random(seed);
  std::vector<Point> sites;
  for (std::size_t dart = 0; dart < kDartsPerCell * cells.size(); ++dart) {
    const Point p{random.uniform(0, size.x), random.uniform(0, size.y)};
    const std::size_t corner =
        static_cast<std::size_t>(p.y / pitch) * columns + static_cast<std::size_t>(p.x / pitch);
    bool is_clear = true;
    for (std::size_t k = 0; k < 9 && is_clear; ++k) {
      is_clear = std::ranges::none_of(cells[corner + k / 3 * columns + k % 3], [&](Point other) {
        return dot(p - other, p - other) < pitch * pitch;
      });
    }
    if (!is_clear) continue;
    cells[corner + columns + 1].push_back(p);
    sites.push_back(box.low + inset + p);
  }
  return sites;
}

}  // namespace

std::vector<Point> lay_out(Layout layout, std::size_t count, std::span<const Point> points,
                           double spacing, const Box& box, std::span<const Point> taken,
                           std::uint64_t seed) {
  constexpr int kBisections = 10;  // These find the pitch to a thousandth.
  const std::size_t wanted = count + taken.size();
  if (count == 0 || box.longer_side() <= 0) {
    std::vector<Point> all_in_one_place(count, box.middle());
    return all_in_one_place;
  }
  const Neighbours neighbours(points);
  const auto sites_at = [&](double pitch) {
    std::vector<Point> sites = layout == Layout::kPoisson
                                   ? darts(box, pitch, seed)
                                   : lattice(box, pitch, layout == Layout::kHex);
    const std::vector<Point> all = sites;
    std::erase_if(sites, [&](Point site) {
      const Neighbour nearest = neighbours.nearest(site, 1)[0];
      return nearest.distance > spacing && nearest.distance > neighbours.spacing_at(nearest.index);
    });
    // Bounds may hold the centers where there is no mesh at all.
    return sites.empty() && all.size() > 16 * wanted ? all : sites;
  };
  // Bisection finds the widest pitch that has room for all.
  double wide = 2 * box.longer_side();
  while (sites_at(wide / 2).size() < wanted) wide /= 2;
  double narrow = wide / 2;
  for (int k = 0; k < kBisections; ++k) {
    const double pitch = (narrow + wide) / 2;
    (sites_at(pitch).size() < wanted ? wide : narrow) = pitch;
  }
  std::vector<Point> sites = sites_at(narrow);
  for (const Point& center : taken) {
    sites.erase(
        std::ranges::min_element(sites, {}, [&](Point site) { return length(site - center); }));
  }
  // A lattice sheds its corners, and a random array its last darts.
  if (layout != Layout::kPoisson) {
    std::ranges::stable_sort(sites, {}, [&](Point site) { return length(site - box.middle()); });
  }
  sites.resize(count);
  std::ranges::sort(sites, {}, [](Point site) { return std::pair(site.y, site.x); });
  return sites;
}

std::vector<Bump> assigned_to_sites(std::vector<Bump> lenslets, std::span<const Bump> start,
                                    std::span<const Point> sites, const BumpRules& rules) {
  constexpr std::size_t kCandidates = 8;  // A lenslet that loses all of these tries again.
  constexpr Index kTaken = ~Index{0};
  std::vector<Index> idle = all_indices(lenslets.size());
  std::vector<Point> dark(sites.begin(), sites.end());
  while (!idle.empty() && !dark.empty()) {
    std::vector<std::tuple<double, std::size_t, Index>> pairs;
    const Neighbours neighbours(dark);
    for (std::size_t k = 0; k < idle.size(); ++k) {
      for (const Neighbour& site : neighbours.nearest(lenslets[idle[k]].center, kCandidates))
        pairs.emplace_back(site.distance, k, site.index);
    }
    std::ranges::sort(pairs);
    std::vector<bool> is_lit(dark.size());
    for (const auto& [distance, k, site] : pairs) {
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
    dark = kept_where(dark, [&](Index site) { return !is_lit[site]; });
  }
  return lenslets;
}

}  // namespace bumpfit
