// The objective and its optimizer, written once for every executor and engine.
#pragma once

#include "core/field/bump_term.hpp"
#include "core/field/detail_term.hpp"
#include "core/field/fade.hpp"
#include "core/losses/operators.hpp"
#include "core/objective/objective.hpp"

namespace bumpfit {

template <class Exec, class Engine>
class ObjectiveOn final : public Objective {
 public:
  explicit ObjectiveOn(const Problem& problem)
      : problem_(problem),
        bumps_(exec_, problem, problem.fused_loss()),
        fade_(upload(exec_, problem.fade)),
        losses_(allocate<double>(exec_, problem.losses.size())),
        displacement_(allocate<Real>(exec_, problem.points.size())),
        displacement_gradient_(allocate<Real>(exec_, problem.points.size())) {
    for (const Term& term : problem.losses)
      operators_.push_back(make_operator<Real>(exec_, *term.loss, term.weight));
    if (problem.shape.detail.exists()) detail_.emplace(exec_, problem, problem.keeps_mean());
  }

  void set_field(const Field& field) override {
    bumps_.set(field);
    if (detail_) detail_->set(field);
    for (const auto& op : operators_) op->reserve_bumps(max_of(field.bumps.size(), bumps_.room()));
    if (!form_) set_form({});
  }

  void set_form(LossForm form) override {
    if (std::exchange(form_, form) == form) return;
    exec_.forget_recording();
    bumps_.set_leeway({form.tolerance, form.tolerance > 0 && form.feature_size > 0});
    for (const auto& op : operators_) op->set_form(form);
  }

  std::vector<double> losses() override {
    if (!run_fused()) problem_.any(&Term::reads_bumps) ? differentiate(bumps_) : run_losses();
    return download(exec_, losses_.view());
  }

  Evaluation evaluate() override {
    differentiate(bumps_);
    // The fused pass keeps no gradient of the displacements.
    if (detail_ && detail_->is_zero()) run_losses();
    return {read_gradient(), download(exec_, losses_.view())};
  }

  std::vector<double> displacements() override {
    run_field();
    return converted<double>(download(exec_, displacement_.view()));
  }

  std::vector<float> displacement_gradient() override {
    run_losses();
    return converted<float>(download(exec_, displacement_gradient_.view()));
  }

  FieldGradient pull_back(const std::vector<double>& displacement_gradient) override {
    exec_.write(displacement_gradient_.view().first(displacement_gradient.size()),
                converted<Real>(displacement_gradient).data());
    bumps_.pull_back(displacement_gradient_.view(), false);
    return read_gradient();
  }

  void forward() override {
    run_losses();
    exec_.wait();
  }

  void backward() override {
    bumps_.pull_back(displacement_gradient_.view());
    if (has_detail()) detail_->pull_back(displacement_gradient_.view());
    exec_.wait();
  }

  std::unique_ptr<Optimizer> make_optimizer() override {
    return std::make_unique<TermOptimizer<Bumps>>(*this, bumps_);
  }

  std::unique_ptr<Optimizer> make_detail_optimizer(int level) override {
    detail_.value().set_finest_level(level);
    return std::make_unique<TermOptimizer<Detail>>(*this, *detail_);
  }

 private:
  using Real = typename Engine::Real;
  using Bumps = BumpTerm<Exec, Engine>;
  using Detail = DetailTerm<Exec, Real>;

  /// Moves one term of the field, while the other stands still.
  template <class Moving>
  class TermOptimizer final : public Optimizer {
   public:
    TermOptimizer(ObjectiveOn& objective, Moving& term)
        : on_(objective),
          term_(term),
          minimizer_(on_.exec_, on_.losses_.view(), on_.problem_.weights(),
                     on_.problem_.total_weight()) {
      on_.exec_.forget_recording();
    }

    void start(OptimizerState state, const Schedule& schedule) override {
      // The whole history of this many bumps leaves the cache, and gains a rough stage nothing. Nor
      // does it gain anything once the stiffness is measured, unless limits come and go.
      constexpr std::size_t kManyBumps = 10'000;
      constexpr int kFewPairs = 6;
      on_.set_field(state.field);
      on_.hold_all_but(term_);
      const LossForm form = on_.form_.value_or(LossForm{});
      term_.begin(state, on_.problem_.stiffness(form), minimizer_);
      const bool is_short = (on_.measure_stiffness(term_) && !on_.problem_.has_hard_limits()) ||
                            (form.tolerance > 0 && state.field.bumps.size() >= kManyBumps);
      minimizer_.keep_pairs(is_short ? kFewPairs : LbfgsControl::kPairs);
      minimizer_.start(schedule, state.progress, state.lbfgs, Moving::states(state));
      field_ = std::move(state.field);
    }

    std::vector<double> advance(int steps) override {
      return minimizer_.advance(
          steps, [this] { on_.differentiate(term_); }, term_.blocks());
    }

    std::vector<double> conclude() override {
      std::vector<double> losses = on_.losses_during(term_);
      minimizer_.update(false, term_.blocks());
      return losses;
    }

    Progress progress() override { return minimizer_.progress(); }

    OptimizerState save(bool with_lbfgs) override {
      OptimizerState state{field_};
      term_.save(state);
      state.lbfgs = minimizer_.save(with_lbfgs, Moving::states(state));
      state.progress = progress();
      return state;
    }

   private:
    ObjectiveOn& on_;
    Moving& term_;
    typename Moving::Minimizer minimizer_;
    Field field_;
  };

  /// The detail is added to the bumps in any case, which costs no more than to keep it.
  void hold_all_but(Bumps&) {}
  /// Computes once what the stage's start gives: its displacements, and the losses that read only
  /// the bumps.
  void hold_all_but(Detail& detail) {
    if (problem_.any(&Term::reads_bumps)) differentiate(bumps_);
    below_.resize(exec_, problem_.points.size());
    bumps_.forward(below_.view());
    if (has_detail()) detail.forward(below_.view(), below_.view());
  }

  /// Returns whether the term's stiffness was worth measuring.
  static bool measure_stiffness(Bumps&) { return false; }
  bool measure_stiffness(Detail& detail) {
    if (!problem_.has_uneven_stiffness()) return false;
    detail.measure_stiffness(problem_.total_weight(), [&] { differentiate(detail); });
    return true;
  }

  /// These two set the losses, and the gradient of the term's parameters.
  void differentiate(Bumps&) {
    if (run_fused()) return;
    run_losses();
    bumps_.pull_back(displacement_gradient_.view());
    run_bump_operators();
  }
  void differentiate(Detail& detail) {
    detail.forward_corrections(below_.view(), displacement_.view());
    run_operators();
    detail.pull_back_corrections(displacement_gradient_.view());
  }

  std::vector<double> losses_during(Bumps&) { return losses(); }
  std::vector<double> losses_during(Detail& detail) {
    differentiate(detail);
    return download(exec_, losses_.view());
  }

  [[nodiscard]] bool has_detail() const { return detail_ && !detail_->is_zero(); }

  FieldGradient read_gradient() {
    FieldGradient gradient;
    bumps_.read_gradient(gradient);
    if (!detail_) return gradient;
    detail_->pull_back(displacement_gradient_.view());
    detail_->read_gradient(gradient);
    return gradient;
  }

  /// Returns false, and does nothing, if the engine or the problem has no fused pass.
  bool run_fused() {
    if constexpr (FieldLayer<Exec, Engine>::kCanFuse) {
      if (problem_.fused_loss().target == nullptr || has_detail() || bumps_.has_table())
        return false;
      bumps_.fit(losses_.view().first(1));
      run_bump_operators();
    }
    return FieldLayer<Exec, Engine>::kCanFuse;
  }

  void run_field() {
    bumps_.forward(displacement_.view());
    if (has_detail()) detail_->forward(displacement_.view(), displacement_.view());
  }

  void run_losses() {
    run_field();
    run_operators();
  }

  /// Leaves the displacements faded, and their gradient as that of the sum before its fade.
  void run_operators() {
    const View<const float> shares = fade_.view();
    const auto rest = static_cast<Real>(-problem_.scales.datum / problem_.scales.height);
    exec_.for_each(shares.size(), FadeKernel<Real>{shares, rest, displacement_.view()});
    exec_.fill(displacement_gradient_.view(), Real{0});
    for (std::size_t k = 0; k < operators_.size(); ++k)
      operators_[k]->evaluate(displacement_.view(), displacement_gradient_.view(),
                              losses_.view().slice(k, 1));
    exec_.for_each(shares.size(), FadeKernel<Real>{shares, 0, displacement_gradient_.view()});
  }

  void run_bump_operators() {
    for (std::size_t k = 0; k < operators_.size(); ++k) {
      operators_[k]->evaluate_bumps(bumps_.field().bumps, bumps_.gradient().bumps,
                                    losses_.view().slice(k, 1));
    }
  }

  Exec exec_;
  const Problem& problem_;
  std::optional<LossForm> form_;
  Bumps bumps_;
  std::optional<Detail> detail_;
  Buffer<Exec, float> fade_;  ///< It is empty if the field does not fade.
  std::vector<std::unique_ptr<LossOperator<Real>>> operators_;
  Buffer<Exec, double> losses_;
  Buffer<Exec, Real> displacement_, displacement_gradient_;
  Array<Exec, Real> below_;  ///< A stage on the detail starts from these displacements.
};

}  // namespace bumpfit
