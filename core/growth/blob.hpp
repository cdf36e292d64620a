// A Gaussian that stands in for a bump of any profile, so that overlaps have closed forms.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "core/math/bump.hpp"
#include "core/mesh/neighbours.hpp"

namespace bumpfit {

struct Blob {
  Point center;  ///< as the problem's points are
  double sigma_u = 1;
  double sigma_v = 1;
  Point along{1, 0};  ///< the unit vector of sigma_u

  [[nodiscard]] double sigma() const { return square_root(sigma_u * sigma_v); }
};

/// The cosine between the two as functions: 1 for equal blobs, near 0 for distant or unlike ones.
double overlap(const Blob& a, const Blob& b);

/// Of two bumps that are added, or removed, in one round.
inline constexpr double kMostOverlap = 0.3;

/// The share of a blob's square integral that its neighbours cannot take over by changing their
/// six parameters. `reluctance[i]` damps the change of neighbour i's shape and place.
double own_share(const Blob& blob, std::span<const Blob> neighbours,
                 std::span<const double> reluctance);

/// Keeps a reference to the blobs. Queries may run on several threads.
class BlobIndex {
 public:
  explicit BlobIndex(std::span<const Blob> blobs);

  /// The near ones of about its size that overlap it by more than `least`, the most first.
  [[nodiscard]] std::vector<Index> overlapping(const Blob& blob, double least) const;

  /// Goes through `order` and takes up to `count` blobs, none overlapping another by more than
  /// `most`.
  [[nodiscard]] std::vector<Index> take_apart(std::span<const Index> order, std::size_t count,
                                              double most) const;

 private:
  struct Octave {
    std::vector<Index> members;
    std::vector<Point> centers;
    std::unique_ptr<Neighbours> neighbours;
  };

  [[nodiscard]] int octave_of(const Blob& blob) const;

  std::span<const Blob> blobs_;
  std::map<int, Octave> octaves_;
};

}  // namespace bumpfit
