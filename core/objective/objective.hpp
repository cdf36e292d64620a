// A problem on one device, as the host sees it.
#pragma once

#include <memory>

#include "core/field/term.hpp"
#include "core/objective/problem.hpp"

namespace bumpfit {

struct Evaluation : FieldGradient {
  std::vector<double> losses;  ///< They are not weighted, though the gradient is.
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
