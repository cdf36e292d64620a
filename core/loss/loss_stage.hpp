// What every loss looks like to the pipeline.
#pragma once

#include <array>
#include <span>

#include "core/exec/view.hpp"
#include "core/math/frame.hpp"
#include "core/math/stiffness.hpp"

namespace bumpfit {

/// The moving part of the mesh, in the mesh's units.
struct Sheet {
  std::span<const Point> points;
  std::span<const double> base;         ///< the height that the field is added to
  std::span<const Triangle> triangles;  ///< none for a cloud
  Scales scales;
};

/// A loss with its data in an executor's memory. Most see only the rise of each vertex.
template <class Real>
class LossStage {
 public:
  virtual ~LossStage() = default;

  /// From 0, the loss as the manual states it, to 1, its smoothest form for steering. Most losses
  /// have only the one form.
  virtual void set_blur(double) {}

  /// Sets value[0] to the loss before weighting, and adds the weighted gradient.
  virtual void run(View<const Real> rise, View<Real> gradient, View<double> value) = 0;

  /// The same, for a loss that acts on the bumps' centers and leaves run() empty.
  virtual void run_on_bumps(View<const BumpFrame>, View<Point>, View<double>) {}
};

}  // namespace bumpfit
