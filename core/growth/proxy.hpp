// A Gaussian that stands in for a bump of any profile, so that overlaps have closed forms.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/geometry/neighbours.hpp"

namespace bumpfit {

struct Proxy {
  Point center;  ///< It is given from Scales::origin.
  double sigma_u = 1;
  double sigma_v = 1;
  Point along{1, 0};  ///< sigma_u lies along this unit vector.

  [[nodiscard]] double sigma() const { return square_root(sigma_u * sigma_v); }
};

/// Returns their cosine as functions: 1 for equal proxies, and near 0 for distant or unlike ones.
double overlap(const Proxy& a, const Proxy& b);

/// Each bump is rated alone, so two that are added or removed together may overlap only this much.
inline constexpr double kMostOverlap = 0.3;

/// From this many bumps on, a closer look at each choice gains less than steps do in the same time.
inline constexpr std::size_t kThriftyCount = 10'000;

/// own_share() is cubic in the neighbours, so only this many take part.
inline std::size_t most_neighbours(std::size_t bumps) { return bumps < kThriftyCount ? 8 : 5; }

/// Returns the share of a proxy's square integral that its neighbours cannot take over with their
/// six parameters. `damping[i]` damps the change of neighbour i's shape and place.
double own_share(const Proxy& proxy, std::span<const Proxy> neighbours,
                 std::span<const double> damping);

/// Keeps a reference to the proxies. Queries may run on several threads.
class ProxyIndex {
 public:
  explicit ProxyIndex(std::span<const Proxy> proxies);

  /// Returns the near ones of about its size that overlap it by more than `least`, the most first.
  [[nodiscard]] std::vector<Index> overlapping(const Proxy& proxy, double least) const;

  /// Takes up to `count` proxies from `order`, none overlapping another by more than `most`.
  [[nodiscard]] std::vector<Index> select_disjoint(std::span<const Index> order, std::size_t count,
                                                   double most) const;

 private:
  struct Octave {
    std::vector<Index> members;
    std::vector<Point> centers;
    std::unique_ptr<Neighbours> neighbours;
  };

  [[nodiscard]] int octave_of(const Proxy& proxy) const;

  std::span<const Proxy> proxies_;
  std::map<int, Octave> octaves_;
};

}  // namespace bumpfit
