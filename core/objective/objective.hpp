// A problem on one device, as the host sees it.
#pragma once

#include <memory>
#include <optional>

#include "core/field/detail_block.hpp"
#include "core/field/parameter_blocks.hpp"
#include "core/objective/problem.hpp"
#include "core/optimize/state.hpp"

namespace bumpfit {

struct FieldGradient {
  std::vector<BumpGradient> bumps;
  PlaneGradient plane;
  std::vector<double> detail;
};

struct Evaluation : FieldGradient {
  std::vector<double> losses;  ///< They are not weighted, though the gradient is.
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

  [[nodiscard]] Field present(const FieldModel& model) const {
    return corrections.empty()
               ? field
               : Field{field.bumps, field.plane, corrected(model, field.detail, corrections)};
  }
  [[nodiscard]] Field best(const FieldModel& model) const {
    if (corrections.empty()) return {bumps.best, plane.best.at(0), field.detail};
    return {field.bumps, field.plane, corrected(model, field.detail, detail.best)};
  }
};

/// Moves the field of the objective that made it, which must outlive it.
class Optimizer {
 public:
  virtual ~Optimizer() = default;

  /// Sets the objective's field, too. Call it again after any other change of the objective.
  virtual void start(OptimizerState state, const Schedule& schedule) = 0;
  /// Takes up to Schedule::kMostStepsAtOnce steps, and returns the losses before each.
  virtual std::vector<double> advance(int steps) = 0;
  /// Offers the present state as the best without a step, and returns its losses.
  virtual std::vector<double> conclude() = 0;
  virtual Progress progress() = 0;
  virtual OptimizerState save(bool with_lbfgs) = 0;
};

/// The field's layer followed by the losses. It keeps a reference to its Problem.
class Objective {
 public:
  virtual ~Objective() = default;

  /// This allocates nothing while the number of bumps stays the same.
  virtual void set_field(const Field& field) = 0;
  virtual void set_form(LossForm form) = 0;

  /// Returns whether a step is faster in a form that has a tolerance.
  [[nodiscard]] virtual bool uses_tolerance() const = 0;

  /// These two compute exactly as a step does.
  virtual std::vector<double> losses() = 0;
  virtual Evaluation evaluate() = 0;

  /// These two have one value for each point of the problem.
  virtual std::vector<double> displacements() = 0;
  virtual std::vector<float> displacement_gradient() = 0;
  /// Takes a caller's own gradient of the displacements back to the parameters.
  virtual FieldGradient pull_back(const std::vector<double>& displacement_gradient) = 0;

  /// These run the two halves of an evaluation and wait for them, but copy nothing to the host.
  virtual void forward() = 0;
  virtual void backward() = 0;

  /// The first moves the bumps and the plane. The second moves only the detail, by corrections on
  /// `level` of its pyramid and on the coarser ones.
  virtual std::unique_ptr<Optimizer> make_optimizer() = 0;
  virtual std::unique_ptr<Optimizer> make_detail_optimizer(int level) = 0;
};

}  // namespace bumpfit
