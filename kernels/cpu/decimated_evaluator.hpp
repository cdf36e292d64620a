// A fit on a quarter of a large grid.
#pragma once

#include "kernels/cpu/cpu_engine.hpp"

namespace bumpfit {

/// Returns an evaluator for kFit that looks only at every second row and column of a smoothed
/// target. Its loss is close to the true one while the bumps are about two steps wide or more.
/// It is null unless the loss is one of squares that weighs every node of a square lattice alike.
std::unique_ptr<Evaluator> decimated_evaluator_for(const FieldModel& model, FusedLoss fused);

}  // namespace bumpfit
