// A picture's caustic as its kernels take it, at one or more levels of fineness.
#pragma once

#include "core/losses/caustic/grid_runner.hpp"
#include "core/losses/caustic/scene.hpp"

namespace bumpfit {

constexpr std::size_t kConstantGrids = 9;

struct PictureLevel {
  GridShape cells, canvas;
  /// Its views are empty. The vectors below hold what they stand for, in the same order.
  Cells<float> constants;
  std::array<std::vector<float>, kConstantGrids> cell_grids;
  std::vector<float> is_inner;
  /// They go from the field's points to the nodes, and back.
  SparseRows sampling, sampling_transposed;

  std::vector<float> target, weight, is_bright, trust;
  std::vector<SpreadTap> filter;
  int inset = 0;
  double pixels = 0;
  double scale = 0;
  FoldCost fold{};
  RoughnessCost roughness{};

  double lever =
      0;            ///< Light moves by this many pixels under a slope of one displacement per unit.
  double cell = 0;  ///< A pixel gets its light from a square of this side, on average.
};

struct PictureLevels {
  std::vector<PictureLevel> levels;  ///< The finest comes first. There is none if no light arrives.
  double oversampling = 1;  ///< A pixel of the loss's `resolution` is this many of the finest.

  /// Returns the coarsest level that is still finer than the surface can bend.
  [[nodiscard]] std::size_t level_for(LossForm form) const;
  [[nodiscard]] double far_weight(LossForm form) const;
  [[nodiscard]] Stiffness stiffness(LossForm form) const;
};

/// `picture` has the pixels of the finest level, and `spacing` is that of the mesh's vertices.
/// Coarser levels are made only if `has_levels`.
PictureLevels make_picture_levels(const CausticScene& scene, const MovingSurface& surface,
                                  const Raster& picture, double spacing, bool has_levels);

}  // namespace bumpfit
