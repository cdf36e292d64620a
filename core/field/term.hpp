// The field is a sum of two terms: the bumps with their plane, and then the detail.
//
// A term holds its parameters on a device, and has
//   set(field)                     takes its own part of the field
//   forward([below,] displacement) sets the displacement to its own, plus that of the term below
//   pull_back(gradient)            takes that displacement's gradient to its parameters
//   read_gradient(field_gradient)  copies its own part to the host
// A stage moves one term, through
//   Minimizer                      the minimizer of its blocks of parameters
//   begin(state, stiffness, minimizer)
//   blocks(), states(state)        its blocks, and their parts of a state, as tuples
//   save(state)                    stores the present parameters
#pragma once

#include <optional>
#include <vector>

#include "core/field/detail_block.hpp"
#include "core/field/parameter_blocks.hpp"
#include "core/field/table_block.hpp"
#include "core/optimize/state.hpp"

namespace bumpfit {

struct FieldGradient {
  std::vector<BumpGradient> bumps;
  PlaneGradient plane;
  std::vector<double> detail;
  std::vector<double> table{};
};

/// All that an optimizer needs to go on.
struct OptimizerState {
  Field field;
  BlockState<BumpBlock> bumps{};  ///< `best` is ignored while the progress has no best.
  BlockState<PlaneBlock> plane{};
  Progress progress{};
  std::optional<LbfgsState> lbfgs{};

  /// A stage on the detail leaves `field` as it started, and moves these instead.
  std::vector<DetailBlock::Row> corrections{};
  BlockState<DetailBlock> detail{};

  BlockState<TableBlock> table{};  ///< It moves with the bumps.

  [[nodiscard]] Field present(const FieldModel& model) const {
    if (corrections.empty()) return field;
    return {field.bumps, field.plane, corrected(model, field.detail, corrections), field.table};
  }
  [[nodiscard]] Field best(const FieldModel& model) const {
    if (corrections.empty()) return {bumps.best, plane.best.at(0), field.detail, table.best};
    return {field.bumps, field.plane, corrected(model, field.detail, detail.best), field.table};
  }
};

}  // namespace bumpfit
