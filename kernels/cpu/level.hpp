// A pyramid of lattices, each half as fine as the one before, and a bump's place in it.
#pragma once

#include <hwy/aligned_allocator.h>

#include <array>
#include <span>
#include <vector>

#include "core/field/frame.hpp"
#include "core/field/lattice.hpp"
#include "kernels/cpu/table_sampler.hpp"

namespace bumpfit {

/// Weigh the nodes on either side of a midpoint, the nearest first. Among the filters that keep
/// cubics exact, this one has the least worst error on Gaussians of kLeastSigma steps and wider:
/// 4e-7 of the peak.
inline constexpr std::array<float, 6> kMidpointTaps = {
    0.6159943211F, -0.1571936284F, 0.0541280608F, -0.0158147074F, 0.0032183236F, -0.0003323697F};
inline constexpr double kLeastSigma = 2.4;
inline constexpr int kTaps = 2 * kMidpointTaps.size();
/// Site 2 j of a level lies on node j + kMargin of the next.
inline constexpr int kMargin = kTaps / 2 - 1;

/// A row is padded to two vectors of the widest instruction set.
inline constexpr int kColumnMultiple = 32;
inline constexpr int kRowMultiple = 8;
/// A window of this size is 32 KiB of floats, so it stays in the cache while its bumps are added.
inline constexpr int kMostWindowColumns = 128;
inline constexpr int kMostWindowRows = 64;

/// Nodes from `low` up to but not including `high`.
struct Window {
  Site low, high;

  [[nodiscard]] int columns() const { return high.x - low.x; }
  [[nodiscard]] int rows() const { return high.y - low.y; }
  [[nodiscard]] bool is_empty() const { return columns() <= 0 || rows() <= 0; }
};

/// Holds displacements on the way to the mesh, and their gradient on the way back.
class Level {
 public:
  explicit Level(const Lattice& lattice);

  [[nodiscard]] const Lattice& lattice() const { return lattice_; }
  /// The size is padded to kColumnMultiple and kRowMultiple.
  [[nodiscard]] Site size() const { return size_; }
  [[nodiscard]] std::ptrdiff_t stride() const { return size_.x + kColumnMultiple / 2; }
  /// A row is aligned. Half a multiple of zeros follows each row, and the last of them.
  [[nodiscard]] float* row(int y) const { return values_.get() + y * stride(); }

 private:
  Lattice lattice_;
  Site size_;
  hwy::AlignedFreeUniquePtr<float[]> values_;  // NOLINT(*-avoid-c-arrays): the library's type
};

/// The first is the lattice itself.
std::vector<Level> levels_over(Lattice lattice);

/// A bump on the coarsest level that resolves it, in that level's steps.
struct Stamp {
  Point center, u_axis, v_axis;
  Window window;    ///< It holds the nodes within reach, in pairs of rows, and may be empty.
  float sharpness;  ///< This is the inverse variance of a column.
  float lean;       ///< The columns' peaks move by this many rows per column.
  float narrowing;  ///< The squared reach from those peaks falls by this per squared column.
  float squared_reach;
  int level;
  float amplitude;
  bool elliptical;
};

/// A `tolerance` above 0 is an error in the displacement that buys a coarser level and a shorter
/// reach. Without a `table` the bump is a Gaussian.
Stamp stamp_of(const BumpFrame& frame, std::span<const Level> levels, double tolerance,
               const std::optional<TableSampler>& table);

}  // namespace bumpfit
