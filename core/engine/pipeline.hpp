// The whole step, written once for every executor and engine:
// frames -> rises -> losses -> rise gradient -> moments -> Adam.
#pragma once

#include <memory>
#include <optional>
#include <stdexcept>
#include <vector>

#include "core/engine/backend.hpp"
#include "core/engine/polish.hpp"
#include "core/engine/problem.hpp"
#include "core/engine/step_kernels.hpp"
#include "core/exec/transfer.hpp"
#include "core/primitives/layout.hpp"

namespace bumpfit {

template <class Exec, class Engine>
class Pipeline final : public Backend {
 public:
  explicit Pipeline(const Problem& problem)
      : problem_(problem),
        rules_(problem.step_rules()),
        engine_(exec_, problem),
        weights_(upload(exec_, loss_weights(problem))),
        losses_(allocate<double>(exec_, problem.losses.size())),
        history_(upload(exec_, std::vector<double>(kMostStepsAtOnce * problem.losses.size()))),
        rise_(allocate<Real>(exec_, problem.points.size())),
        rise_gradient_(allocate<Real>(exec_, problem.points.size())),
        plane_frame_(allocate<PlaneFrame>(exec_, 1)),
        plane_moments_(allocate<PlaneMoments>(exec_, 1)) {
    for (const Loss& loss : problem.losses) stages_.push_back(make_stage<Real>(exec_, loss));
  }

  void load(const RunState& state, const Schedule& schedule) override {
    const std::size_t count = state.field.bumps.size();
    const Field& best = is_finite(state.progress.best_objective) ? state.best : state.field;
    if (best.bumps.size() != count) throw std::logic_error("the best state has other bumps");
    exec_.forget_recording();
    rules_.stiffness = problem_.stiffness(schedule.blur);
    for (const auto& stage : stages_) stage->set_blur(schedule.blur);
    engine_.resize(count);
    bumps_ = upload(exec_, state.field.bumps);
    best_bumps_ = upload(exec_, best.bumps);
    bump_memory_ = allocate<AdamState>(exec_, count);
    fill(exec_, bump_memory_.view(), AdamState{});
    exec_.write(bump_memory_.view().first(min_of(count, state.bump_memory.size())),
                state.bump_memory.data());
    bump_frames_ = allocate<BumpFrame>(exec_, count);
    bump_moments_ = allocate<Moments<double>>(exec_, count);
    center_gradient_ = allocate<Point>(exec_, problem_.acts_on_centers() ? count : 0);
    plane_ = upload(exec_, std::vector{state.field.plane});
    best_plane_ = upload(exec_, std::vector{best.plane});
    plane_memory_ = upload(exec_, std::vector{state.plane_memory});
    control_ = upload(exec_, std::vector{StepControl{state.progress, schedule}});
    unsound_ = upload(exec_, std::vector<Index>{0});
    polish_.reset();
    if (schedule.descent == Descent::kPolish) polish_.emplace(exec_, count);
    exec_.for_each(count + 1, FrameKernel{parameters(), rules_.bump});
  }

  RunState save() override {
    return {{fetch(bumps_), fetch(plane_)[0]},
            fetch(bump_memory_),
            fetch(plane_memory_)[0],
            {fetch(best_bumps_), fetch(best_plane_)[0]},
            progress()};
  }

  std::optional<PolishMemory> save_polish() override {
    return polish_ ? std::optional(polish_->save()) : std::nullopt;
  }
  void restore_polish(const PolishMemory& memory) override { polish_.value().restore(memory); }

  Progress progress() override { return fetch(control_)[0].progress; }

  std::vector<double> advance(int steps) override {
    if (steps > kMostStepsAtOnce) throw std::logic_error("too many steps at once");
    const int first = progress().step;
    exec_.replay(steps, [&] {
      differentiate();
      judge_and_update(true);
    });
    const std::vector<double> ring = fetch(history_);
    std::vector<double> rows;
    for (int step = first, end = progress().step; step < end; ++step) {
      const double* row = ring.data() + (step % kMostStepsAtOnce) * stages_.size();
      rows.insert(rows.end(), row, row + stages_.size());
    }
    return rows;
  }

  std::vector<double> settle() override {
    differentiate();
    judge_and_update(false);
    return fetch(losses_);
  }

  Evaluation evaluate() override {
    differentiate();
    return gradients(fetch(losses_));
  }

  Evaluation pull_back(const std::vector<double>& rise_gradient) override {
    exec_.write(rise_gradient_.view().first(rise_gradient.size()),
                converted<Real>(rise_gradient).data());
    fill(exec_, center_gradient_.view(), Point{});
    backward();
    return gradients({});
  }

  std::vector<double> rises() override {
    engine_.forward(frames(), rise_.view());
    return converted<double>(fetch(rise_));
  }

  std::vector<double> rise_gradient() override {
    run_losses();
    return converted<double>(fetch(rise_gradient_));
  }

  void forward() override {
    run_losses();
    exec_.wait();
  }

  void backward() override {
    engine_.backward(frames(), rise_gradient_.view(), moments());
    exec_.wait();
  }

 private:
  using Real = typename Engine::Real;
  template <class T>
  using Array = Buffer<Exec, T>;

  static std::vector<double> loss_weights(const Problem& problem) {
    std::vector<double> weights;
    weights.reserve(problem.losses.size());
    for (const Loss& loss : problem.losses) weights.push_back(loss.weight);
    return weights;
  }

  template <class Stored>
  auto fetch(Stored& buffer) {
    return download(exec_, buffer.view());
  }
  Frames frames() { return {bump_frames_.view(), plane_frame_.view()}; }
  MomentViews moments() {
    return {bump_moments_.view(), plane_moments_.view(), center_gradient_.view()};
  }
  ParameterViews parameters() {
    return {bumps_.view(), best_bumps_.view(), bump_memory_.view(),  bump_frames_.view(),
            plane_.view(), best_plane_.view(), plane_memory_.view(), plane_frame_.view()};
  }

  Evaluation gradients(std::vector<double> losses) {
    const BumpRules& rules = rules_.bump;
    Evaluation result{std::move(losses), {}, frame_adjoint(fetch(plane_moments_)[0], rules.scales)};
    const auto bumps = fetch(bumps_);
    auto sums = fetch(bump_moments_);
    const auto centers = fetch(center_gradient_);
    const MomentViews fetched{{sums.data(), sums.size()}, {}, {centers.data(), centers.size()}};
    for (std::size_t i = 0; i < bumps.size(); ++i) {
      result.bumps.push_back(fetched.gradient(i, bumps[i], frame_of(bumps[i], rules), rules));
    }
    return result;
  }

  void run_losses() {
    engine_.forward(frames(), rise_.view());
    fill(exec_, rise_gradient_.view(), Real{0});
    fill(exec_, center_gradient_.view(), Point{});
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      const View<double> value = losses_.view().slice(k, 1);
      stages_[k]->run(rise_.view(), rise_gradient_.view(), value);
      stages_[k]->run_on_bumps(bump_frames_.view(), center_gradient_.view(), value);
    }
  }

  void differentiate() {
    if constexpr (requires { &Engine::fit; }) {
      if (problem_.has_one_height_loss()) return engine_.fit(frames(), moments(), losses_.view());
    }
    run_losses();
    engine_.backward(frames(), rise_gradient_.view(), moments());
  }

  void judge_and_update(bool takes_step) {
    exec_.for_each(1, JudgeKernel{control_.view(), weights_.view(), losses_.view(), history_.view(),
                                  unsound_.view(), rules_.total_weight, takes_step});
    exec_.for_each(bumps_.view().size() + 1,
                   UpdateKernel{parameters(), moments(), control_.view(), unsound_.view(), rules_,
                                takes_step && !polish_});
    if (takes_step && polish_)
      polish_->step(parameters(), moments(), control_.view(), unsound_.view(), rules_);
  }

  Exec exec_;
  const Problem& problem_;
  StepRules rules_;
  Engine engine_;
  std::vector<std::unique_ptr<LossStage<Real>>> stages_;
  Array<double> weights_, losses_, history_;
  Array<Real> rise_, rise_gradient_;
  Array<Bump> bumps_, best_bumps_;
  Array<AdamState> bump_memory_, plane_memory_;
  Array<BumpFrame> bump_frames_;
  Array<Moments<double>> bump_moments_;
  Array<Point> center_gradient_;
  Array<Plane> plane_, best_plane_;
  Array<PlaneFrame> plane_frame_;
  Array<PlaneMoments> plane_moments_;
  Array<StepControl> control_;
  Array<Index> unsound_;
  std::optional<Polish<Exec>> polish_;
};

}  // namespace bumpfit
