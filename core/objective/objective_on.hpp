// The objective and its optimizer, written once for every executor and engine.
#pragma once

#include "core/field/fade.hpp"
#include "core/field/layer.hpp"
#include "core/field/mean_keeper.hpp"
#include "core/losses/operators.hpp"
#include "core/objective/objective.hpp"
#include "core/optimize/minimizer.hpp"

namespace bumpfit {

template <class Exec, class Engine>
class ObjectiveOn final : public Objective {
 public:
  explicit ObjectiveOn(const Problem& problem)
      : problem_(problem),
        rules_(problem.step_rules(problem.stiffness({}))),
        layer_(exec_, problem, problem.fused_loss()),
        fade_(exec_, problem),
        losses_(allocate<double>(exec_, problem.losses.size())),
        displacement_(allocate<Real>(exec_, problem.points.size())),
        displacement_gradient_(allocate<Real>(exec_, problem.points.size())),
        plane_gradient_(allocate<PlaneGradient>(exec_, 1)) {
    for (const Term& term : problem.losses)
      operators_.push_back(make_operator<Real>(exec_, *term.loss, term.weight));
    bumps_.reserve(exec_, room_for_bumps());
    bump_gradient_.reserve(exec_, room_for_bumps());
    if (!problem.shape.detail.exists()) return;
    detail_.emplace(exec_, problem);
    pyramid_ = allocate<Real>(exec_, detail_->levels()[0].end());
    pyramid_gradient_ = upload(exec_, std::vector<Real>(pyramid_.view().size()));
  }

  void set_field(const Field& field) override {
    layer_.resize(field.bumps.size());
    for (const auto& op : operators_)
      op->reserve_bumps(max_of(field.bumps.size(), room_for_bumps()));
    bumps_.assign(exec_, field.bumps.size(), field.bumps);
    plane_.assign(exec_, field.plane);
    bump_gradient_.resize(exec_, field.bumps.size());
    if (std::exchange(has_detail_, !field.detail.empty()) != has_detail_) exec_.forget_recording();
    if (has_detail_)
      exec_.write(pyramid_.view(), converted<Real>(pyramid_of(problem_, field.detail)).data());
    if (!form_) set_form({});
  }

  void set_form(LossForm form) override {
    if (std::exchange(form_, form) == form) return;
    exec_.forget_recording();
    rules_.stiffness = problem_.stiffness(form);
    for (const auto& op : operators_) op->set_form(form);
  }

  [[nodiscard]] bool uses_tolerance() const override {
    if constexpr (requires { Engine::uses_tolerance(problem_); }) {
      return Engine::uses_tolerance(problem_);
    } else {
      return false;
    }
  }

  std::vector<double> losses() override {
    if (!run_fused()) problem_.any(&Term::reads_bumps) ? differentiate() : run_losses();
    return download(exec_, losses_.view());
  }

  Evaluation evaluate() override {
    differentiate();
    if (detail_ && !has_detail_)
      run_losses();  // The fused pass keeps no gradient of the displacements.
    return {download_gradient(), download(exec_, losses_.view())};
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
    layer_.pull_back(field(), displacement_gradient_.view(), gradient());
    return download_gradient();
  }

  void forward() override {
    run_losses();
    exec_.wait();
  }

  void backward() override {
    layer_.pull_back(field(), displacement_gradient_.view(), gradient(), true);
    if (has_detail_) detail_->pull_back(displacement_gradient_.view(), pyramid_gradient_.view());
    exec_.wait();
  }

  std::unique_ptr<Optimizer> make_optimizer() override {
    return std::make_unique<FieldOptimizer>(*this, problem_.weights());
  }

  std::unique_ptr<Optimizer> make_detail_optimizer(int level) override {
    return std::make_unique<DetailOptimizer>(*this, level);
  }

 private:
  using Real = typename Engine::Real;

  class FieldOptimizer final : public Optimizer {
   public:
    FieldOptimizer(ObjectiveOn& objective, const std::vector<double>& weights)
        : on_(objective),
          minimizer_(on_.exec_, on_.losses_.view(), weights, on_.problem_.total_weight()) {
      on_.exec_.forget_recording();
      minimizer_.template reserve<BumpBlock>(on_.room_for_bumps());
    }

    void start(OptimizerState state, const Schedule& schedule) override {
      if (!is_finite(state.progress.best_objective)) {
        state.bumps.best = state.field.bumps;
        state.plane.best = {state.field.plane};
      }
      if (state.bumps.best.size() != state.field.bumps.size())
        throw std::logic_error("the best state has other bumps");
      on_.set_field(state.field);
      detail_ = std::move(state.field.detail);
      // The whole history of this many bumps leaves the cache, and gains a rough stage nothing.
      constexpr std::size_t kManyBumps = 10'000;
      constexpr int kFewPairs = 6;
      const bool is_rough = on_.form_.value_or(LossForm{}).tolerance > 0;
      minimizer_.keep_pairs(
          is_rough && state.field.bumps.size() >= kManyBumps ? kFewPairs : LbfgsControl::kPairs);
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
      OptimizerState state{{download(on_.exec_, on_.bumps_.view()),
                            download(on_.exec_, on_.plane_.view())[0], detail_}};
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
    std::vector<double> detail_;
  };

  /// The bumps and the plane stand still, so their displacements are computed once.
  class DetailOptimizer final : public Optimizer {
   public:
    DetailOptimizer(ObjectiveOn& objective, int level)
        : on_(objective),
          exec_(objective.exec_),
          minimizer_(exec_, on_.losses_.view(), on_.problem_.weights(),
                     on_.problem_.total_weight()),
          rows_(on_.detail_.value().levels().at(level).end() / DetailBlock::kSize),
          base_(allocate<Real>(exec_, on_.displacement_.view().size())),
          gradients_(allocate<DetailBlock::Vector>(exec_, rows_)) {}

    void start(OptimizerState state, const Schedule& schedule) override {
      exec_.forget_recording();
      field_ = std::move(state.field);
      on_.set_field(field_);
      if (on_.problem_.any(&Term::reads_bumps)) on_.differentiate();
      on_.layer_.forward(on_.field(), base_.view());
      start_ = upload(exec_, converted<Real>(pyramid_of(on_.problem_, field_.detail)));
      exec_.fill(on_.displacement_gradient_.view(),
                 Real{1} / static_cast<Real>(base_.view().size()));
      metrics_ =
          upload(exec_, detail_metrics(on_.problem_, on_.rules_.stiffness, on_.pyramid_gradient()));
      if (on_.problem_.keeps_mean()) {
        take_gradients();
        mean_keeper_.emplace(exec_, download(exec_, gradients_.view()), metrics_.view());
      }
      state.corrections.resize(rows_);
      if (!is_finite(state.progress.best_objective)) state.detail.best = state.corrections;
      if (state.detail.best.size() != rows_)
        throw std::logic_error("the best state has another level");
      corrections_ = upload(exec_, state.corrections);
      minimizer_.start(schedule, state.progress, state.lbfgs, state.detail);
    }

    std::vector<double> advance(int steps) override {
      const auto differentiate = [this] {
        run_losses();
        using namespace detail_kernels;
        exec_.template join<Collect<Real>, CloseRing<Real>, RefineAdjoint<Real>,
                            CorrectAdjointKernel<Real>, Overlap, RemoveOverlap>([&] {
          on_.detail_->pull_back(on_.displacement_gradient_.view(), on_.pyramid_gradient_.view());
          take_gradients();
          if (mean_keeper_) mean_keeper_->project(gradients_.view());
        });
      };
      return minimizer_.advance(steps, differentiate, block());
    }

    std::vector<double> conclude() override {
      run_losses();
      minimizer_.update(false, block());
      return download(exec_, on_.losses_.view());
    }

    Progress progress() override { return minimizer_.progress(); }

    OptimizerState save(bool with_lbfgs) override {
      OptimizerState state{field_};
      state.corrections = download(exec_, corrections_.view());
      state.lbfgs = minimizer_.save(with_lbfgs, state.detail);
      state.progress = progress();
      return state;
    }

   private:
    DetailBlock block() { return {corrections_.view(), gradients_.view(), metrics_.view()}; }

    void take_gradients() {
      exec_.for_each(rows_,
                     CorrectAdjointKernel<Real>{on_.pyramid_gradient_.view(), gradients_.view()});
    }

    void run_losses() {
      const View<Real> pyramid = on_.pyramid_.view();
      exec_.template join<CorrectKernel<Real>, detail_kernels::Refine<Real>,
                          detail_kernels::CloseRing<Real>>([&] {
        exec_.for_each(pyramid.size() / DetailBlock::kSize,
                       CorrectKernel<Real>{start_.view(), corrections_.view(), pyramid});
        collapse(exec_, on_.detail_->levels(), pyramid);
      });
      on_.detail_->forward(pyramid, base_.view(), on_.displacement_.view());
      on_.run_operators();
    }

    ObjectiveOn& on_;
    Exec& exec_;
    Minimizer<Exec, DetailBlock> minimizer_;
    std::size_t rows_;
    Field field_;
    Buffer<Exec, Real> base_, start_;
    Buffer<Exec, DetailBlock::Vector> gradients_, corrections_;
    Buffer<Exec, DetailBlock::Metric> metrics_;
    std::optional<MeanKeeper<Exec>> mean_keeper_;
  };

  /// The host allocates cheaply, so it takes only what it needs.
  [[nodiscard]] std::size_t room_for_bumps() const {
    return Exec::kIsHost ? 0 : problem_.room_for_bumps;
  }
  FieldViews field() { return {bumps_.view(), plane_.view()}; }
  FieldGradientViews gradient() { return {bump_gradient_.view(), plane_gradient_.view()}; }
  FieldGradient download_gradient() {
    return {download(exec_, bump_gradient_.view()), download(exec_, plane_gradient_.view())[0],
            detail_ ? finest_of(problem_, pyramid_gradient(), 1 / problem_.scales.height)
                    : std::vector<double>()};
  }

  std::vector<double> pyramid_gradient() {
    detail_->pull_back(displacement_gradient_.view(), pyramid_gradient_.view());
    return converted<double>(download(exec_, pyramid_gradient_.view()));
  }

  /// Returns false, and does nothing, if the engine or the problem has no fused pass.
  bool run_fused() {
    if constexpr (FieldLayer<Exec, Engine>::kCanFuse) {
      if (problem_.fused_loss().target == nullptr || has_detail_) return false;
      layer_.fit(field(), losses_.view().first(1), gradient(),
                 form_.value_or(LossForm{}).tolerance);
      run_bump_operators();
    }
    return FieldLayer<Exec, Engine>::kCanFuse;
  }

  void run_field() {
    layer_.forward(field(), displacement_.view());
    if (has_detail_) detail_->forward(pyramid_.view(), displacement_.view(), displacement_.view());
  }

  void run_losses() {
    run_field();
    run_operators();
  }

  /// Leaves the displacements faded, and their gradient as that of the sum before its fade.
  void run_operators() {
    fade_.forward(displacement_.view());
    exec_.fill(displacement_gradient_.view(), Real{0});
    for (std::size_t k = 0; k < operators_.size(); ++k)
      operators_[k]->evaluate(displacement_.view(), displacement_gradient_.view(),
                              losses_.view().slice(k, 1));
    fade_.pull_back(displacement_gradient_.view());
  }

  /// Sets the losses and the gradient of every parameter.
  void differentiate() {
    if (run_fused()) return;
    run_losses();
    layer_.pull_back(field(), displacement_gradient_.view(), gradient(), true);
    run_bump_operators();
  }

  void run_bump_operators() {
    for (std::size_t k = 0; k < operators_.size(); ++k) {
      operators_[k]->evaluate_bumps(bumps_.view(), bump_gradient_.view(),
                                    losses_.view().slice(k, 1));
    }
  }

  Exec exec_;
  const Problem& problem_;
  StepRules rules_;
  std::optional<LossForm> form_;
  FieldLayer<Exec, Engine> layer_;
  FadeLayer<Exec, Real> fade_;
  std::vector<std::unique_ptr<LossOperator<Real>>> operators_;
  Buffer<Exec, double> losses_;
  Buffer<Exec, Real> displacement_, displacement_gradient_;
  Array<Exec, Bump> bumps_;
  Array<Exec, Plane> plane_;
  Array<Exec, BumpGradient> bump_gradient_;
  Buffer<Exec, PlaneGradient> plane_gradient_;
  std::optional<DetailLayer<Exec, Real>> detail_;
  /// The field has amplitudes, which the finest level of the pyramid holds.
  bool has_detail_ = false;
  Buffer<Exec, Real> pyramid_, pyramid_gradient_;
};

}  // namespace bumpfit
