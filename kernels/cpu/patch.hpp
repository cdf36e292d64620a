// A polynomial over a box, which stands for all the bumps that are smooth across it.
#pragma once

#include <array>

#include "core/field/patch_rule.hpp"

namespace bumpfit {

/// A matrix is stored row by row.
using PatchMatrix = std::array<float, kTileSize>;

/// Row k holds the coefficients of an interval's T_k on a part of that interval.
struct Restriction {
  alignas(64) PatchMatrix rows{};
  alignas(64) PatchMatrix columns{};  ///< This is the transpose of `rows`.
};

/// Element (j, i) of `displacement` weighs the Chebyshev polynomials T_j(y) T_i(x) of the box, and
/// `gradient` is its gradient. Only the first `terms` rows and columns count; that is 0, or even
/// and at least 4.
struct Patch {
  Box box;
  std::size_t terms = 0;
  /// These say, along x and y, which part of its parent's box it is.
  std::array<const Restriction*, 2> restrictions{};
  alignas(64) PatchMatrix displacement{};
  alignas(64) PatchMatrix gradient{};
};

/// Makes the child's box cover `box`. Its sides fall on a grid in the parent's, so that a few
/// restrictions serve any mesh.
void nest(const Patch& parent, const Box& box, Patch& child);

/// Returns the terms that leave an error of about 5e-7 in a Gaussian whose sigma goes this
/// many times into the box's half size, up to kWidestHalf.
std::size_t terms_for(double half_in_sigmas);

struct TilePlaces {
  Point origin;
  const float* x;
  const float* y;
};

/// Each adds to its output, and is followed by its adjoint.
struct PatchKernels {
  void (*inherit)(const Patch& parent, Patch& child);
  void (*inherit_adjoint)(const Patch& child, Patch& parent);
  void (*fit_samples)(const float* samples, Patch& patch);
  void (*fit_samples_adjoint)(const Patch& patch, float* samples);
  void (*evaluate)(const Patch& patch, const TilePlaces& points, float* displacements);
  void (*evaluate_adjoint)(const TilePlaces& points, const float* gradient, Patch& patch);
};

/// Returns the kernels for the best instruction set that this CPU has.
PatchKernels patch_kernels();

}  // namespace bumpfit
