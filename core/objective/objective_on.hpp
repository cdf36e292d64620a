// The objective and its optimizer, written once for every executor and engine.
#pragma once

#include "core/field/layer.hpp"
#include "core/losses/operators.hpp"
#include "core/objective/objective.hpp"
#include "core/optimize/minimizer.hpp"

namespace bumpfit {

template <class Exec, class Engine>
class ObjectiveOn final : public Objective {
 public:
  explicit ObjectiveOn(const Problem& problem)
      : problem_(problem),
        rules_(problem.step_rules(problem.stiffness(0))),
        layer_(exec_, problem, problem.fused_loss()),
        losses_(allocate<double>(exec_, problem.losses.size())),
        rise_(allocate<Real>(exec_, problem.points.size())),
        rise_gradient_(allocate<Real>(exec_, problem.points.size())),
        plane_gradient_(allocate<PlaneGradient>(exec_, 1)) {
    for (const Term& term : problem.losses)
      operators_.push_back(make_operator<Real>(exec_, *term.loss, term.weight));
  }

  void set_field(const Field& field) override {
    layer_.resize(field.bumps.size());
    bumps_.assign(exec_, field.bumps.size(), field.bumps);
    plane_.assign(exec_, field.plane);
    bump_gradient_.resize(exec_, field.bumps.size());
  }

  void set_softness(double softness) override {
    if (std::exchange(softness_, softness) == softness) return;
    exec_.forget_recording();
    rules_.stiffness = problem_.stiffness(softness);
    for (const auto& op : operators_) op->softness = softness;
  }

  std::vector<double> losses() override {
    if (!run_fused()) problem_.any(&LossType::reads_bumps) ? differentiate() : run_losses();
    return download(exec_, losses_.view());
  }

  Evaluation evaluate() override {
    differentiate();
    return {download_gradient(), download(exec_, losses_.view())};
  }

  std::vector<double> rises() override {
    layer_.forward(field(), rise_.view());
    return converted<double>(download(exec_, rise_.view()));
  }

  std::vector<double> rise_gradient() override {
    run_losses();
    return converted<double>(download(exec_, rise_gradient_.view()));
  }

  FieldGradient pull_back(const std::vector<double>& rise_gradient) override {
    exec_.write(rise_gradient_.view().first(rise_gradient.size()),
                converted<Real>(rise_gradient).data());
    layer_.pull_back(field(), rise_gradient_.view(), gradient());
    return download_gradient();
  }

  void forward() override {
    run_losses();
    exec_.wait();
  }

  void backward() override {
    layer_.pull_back(field(), rise_gradient_.view(), gradient(), true);
    exec_.wait();
  }

  std::unique_ptr<Optimizer> make_optimizer() override {
    std::vector<double> weights(problem_.losses.size());
    std::ranges::transform(problem_.losses, weights.begin(), &Term::weight);
    return std::make_unique<FieldOptimizer>(*this, weights);
  }

 private:
  using Real = typename Engine::Real;

  class FieldOptimizer final : public Optimizer {
   public:
    FieldOptimizer(ObjectiveOn& objective, const std::vector<double>& weights)
        : on_(objective),
          minimizer_(on_.exec_, on_.losses_.view(), weights, on_.problem_.total_weight()) {
      on_.exec_.forget_recording();
    }

    void start(OptimizerState state, const Schedule& schedule) override {
      if (!is_finite(state.progress.best_objective)) {
        state.bumps.best = state.field.bumps;
        state.plane.best = {state.field.plane};
      }
      if (state.bumps.best.size() != state.field.bumps.size())
        throw std::logic_error("the best state has other bumps");
      on_.set_field(state.field);
      minimizer_.start(schedule, state.progress, state.lbfgs, state.bumps, state.plane);
    }

    std::vector<double> advance(int steps) override {
      return minimizer_.advance(
          steps, [this] { on_.differentiate(); }, bumps(), plane());
    }

    std::vector<double> conclude() override {
      std::vector<double> losses = on_.losses();
      minimizer_.update(false, bumps(), plane());
      return losses;
    }

    Progress progress() override { return minimizer_.progress(); }

    OptimizerState save(bool with_lbfgs) override {
      OptimizerState state{
          {download(on_.exec_, on_.bumps_.view()), download(on_.exec_, on_.plane_.view())[0]}};
      state.lbfgs = minimizer_.save(with_lbfgs, state.bumps, state.plane);
      state.progress = progress();
      return state;
    }

   private:
    BumpBlock bumps() { return {on_.bumps_.view(), on_.bump_gradient_.view(), on_.rules_}; }
    PlaneBlock plane() {
      return {on_.plane_.view(), on_.plane_gradient_.view(), on_.problem_.scales,
              on_.rules_.stiffness};
    }

    ObjectiveOn& on_;
    Minimizer<Exec, BumpBlock, PlaneBlock> minimizer_;
  };

  FieldViews field() { return {bumps_.view(), plane_.view()}; }
  FieldGradientViews gradient() { return {bump_gradient_.view(), plane_gradient_.view()}; }
  FieldGradient download_gradient() {
    return {download(exec_, bump_gradient_.view()), download(exec_, plane_gradient_.view())[0]};
  }

  /// Returns false, and does nothing, if the engine or the problem has no fused pass.
  bool run_fused() {
    if constexpr (FieldLayer<Exec, Engine>::kCanFuse) {
      if (problem_.fused_loss().target == nullptr) return false;
      layer_.fit(field(), losses_.view(), gradient());
    }
    return FieldLayer<Exec, Engine>::kCanFuse;
  }

  void run_losses() {
    layer_.forward(field(), rise_.view());
    exec_.fill(rise_gradient_.view(), Real{0});
    for (std::size_t k = 0; k < operators_.size(); ++k)
      operators_[k]->evaluate(rise_.view(), rise_gradient_.view(), losses_.view().slice(k, 1));
  }

  /// Sets the losses and the gradient of every parameter.
  void differentiate() {
    if (run_fused()) return;
    run_losses();
    layer_.pull_back(field(), rise_gradient_.view(), gradient(), true);
    for (std::size_t k = 0; k < operators_.size(); ++k) {
      operators_[k]->evaluate_bumps(bumps_.view(), bump_gradient_.view(),
                                    losses_.view().slice(k, 1));
    }
  }

  Exec exec_;
  const Problem& problem_;
  StepRules rules_;
  double softness_ = 0;
  FieldLayer<Exec, Engine> layer_;
  std::vector<std::unique_ptr<LossOperator<Real>>> operators_;
  Buffer<Exec, double> losses_;
  Buffer<Exec, Real> rise_, rise_gradient_;
  Array<Exec, Bump> bumps_;
  Array<Exec, Plane> plane_;
  Array<Exec, BumpGradient> bump_gradient_;
  Buffer<Exec, PlaneGradient> plane_gradient_;
};

}  // namespace bumpfit
