// Where a target's samples lie on the mesh, and how much each of them counts.
#pragma once

#include "core/losses/entry.hpp"

namespace bumpfit {

struct PlacementKeys {
  std::optional<Point> spacing, origin;
  /// The target is scaled to this width, at `origin` or else at (0, 0). Its loss declares the key.
  std::optional<double> size;
  /// The target then covers the mesh, and the mask the target, whatever their shapes and places.
  bool stretches_target = false;
  bool stretches_mask = false;

  void declare(Keys& keys);

  /// Returns the factor by which `size` scales a raster.
  [[nodiscard]] double resize(const Raster& target) const;
  /// Returns a grid with one vertex for each sample.
  [[nodiscard]] Grid implied_grid(const Raster& target) const;
  /// The keys win over the raster's own placement. With neither it lies over the mesh.
  /// Throws InputError.
  [[nodiscard]] Placement place(const Raster& target, const LossContext& context) const;
  /// Returns the weight that the mask gives each sample of the target. Throws InputError.
  [[nodiscard]] std::vector<double> weights_of_samples(const Raster& mask, const Raster& target,
                                                       const LossContext& context) const;
};

/// Tells whether two boxes are the same but for rounding.
bool coincide(const Box& a, const Box& b);

/// Returns the box of a raster's samples.
Box box_of(const Raster& raster, const Placement& placement);

/// Refuses to fit a target that misses most of what it could cover, wherever it lay. One that is
/// larger than the mesh and covers it is meant as a window. `keys` names those that move it.
void require_on_mesh(const Box& target, const LossContext& context, std::string_view keys);

/// Tells whether the raster covers a box of this size without visible distortion.
bool has_proportions(const Raster& raster, Point size);

/// Returns the weight at a point of a mask that has a placement. It is 0 outside the mask's cells.
double weight_at(const Raster& mask, Point p);

/// Returns the map that a raster with this placement lies on, unless keys have moved it off.
std::optional<MapFrame> frame_at(const Raster& raster, const Placement& placement);

/// Returns the placement that puts a raster's corner samples on the corners of a box.
Placement stretched_over(const Raster& raster, const Box& box);

/// Returns the entry's mask with weights from 0 to 1, if it has one. Throws InputError.
std::optional<Raster> mask_of(const LossContext& context);

}  // namespace bumpfit
