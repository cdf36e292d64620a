// The detail as the second term of the field. See term.hpp.
#pragma once

#include "core/field/detail_layer.hpp"
#include "core/field/term.hpp"
#include "core/optimize/minimizer.hpp"

namespace bumpfit {
namespace detail_kernels {

// These two keep the steps from changing the mean of the displacements. The mean is linear in the
// corrections, with the gradient c. The part of a gradient g along c is taken out, so that
// c M g = 0 for the metric M. L-BFGS builds every step from such vectors M g.

struct Overlap {
  View<const DetailBlock::Vector> first, second;
  View<const DetailBlock::Metric> metrics;

  BUMPFIT_INLINE double operator()(std::size_t i) const {
    return dot(first[i], metrics[i].times(second[i]));
  }
};

struct RemoveOverlap {
  View<const DetailBlock::Vector> cover;
  View<const double> overlaps;  ///< These are c M g and c M c.
  View<DetailBlock::Vector> gradients;

  BUMPFIT_INLINE void operator()(std::size_t i) const {
    DetailBlock::Vector gradient = gradients[i];
    gradient.add(-overlaps[0] / overlaps[1], cover[i]);
    gradients.set(i, gradient);
  }
};

}  // namespace detail_kernels

/// A stage leaves the amplitudes as they are, and moves corrections on the levels of their pyramid.
template <class Exec, class Real>
class DetailTerm {
 public:
  using Minimizer = bumpfit::Minimizer<Exec, DetailBlock>;

  DetailTerm(Exec& exec, const FieldModel& model, bool keeps_mean)
      : exec_(exec),
        model_(model),
        keeps_mean_(keeps_mean),
        layer_(exec, model),
        pyramid_(allocate<Real>(exec, layer_.levels()[0].end())),
        pyramid_gradient_(upload(exec, std::vector<Real>(pyramid_.view().size()))) {}

  /// Stages move this level of the pyramid and the coarser ones.
  void set_finest_level(int level) {
    rows_ = layer_.levels().at(level).end() / DetailBlock::kSize;
    moving_ = layer_.levels_from(level);
  }
  [[nodiscard]] bool is_zero() const { return is_zero_; }

  void set(const Field& field) {
    if (std::exchange(is_zero_, field.detail.empty()) != field.detail.empty())
      exec_.forget_recording();
    if (!is_zero_)
      exec_.write(pyramid_.view(), converted<Real>(pyramid_of(model_, field.detail)).data());
  }

  void forward(View<const Real> below, View<Real> displacement) {
    layer_.forward(layer_.levels(), pyramid_.view(), below, displacement);
  }

  void pull_back(View<const Real> displacement_gradient) {
    layer_.pull_back(layer_.levels(), displacement_gradient, pyramid_gradient_.view());
  }

  /// These two do the same for a stage's corrections alone.
  void forward_corrections(View<const Real> below, View<Real> displacement) {
    using namespace detail_kernels;
    const View<Real> pyramid = moving_pyramid_.view();
    exec_.template join<CorrectKernel<Real>, Refine<Real>, CloseRing<Real>>([&] {
      exec_.for_each(pyramid.size() / DetailBlock::kSize,
                     CorrectKernel<Real>{corrections_.view(), pyramid});
      collapse(exec_, moving_, pyramid);
    });
    layer_.forward(moving_, pyramid, below, displacement);
  }

  void pull_back_corrections(View<const Real> displacement_gradient) {
    using namespace detail_kernels;
    exec_.template join<Collect<Real>, CloseRing<Real>, RefineAdjoint<Real>,
                        CorrectAdjointKernel<Real>, Overlap, RemoveOverlap>([&] {
      layer_.pull_back(moving_, displacement_gradient, pyramid_gradient_.view());
      take_gradients(gradients_.view());
      if (!keeps_mean_) return;
      exec_.sum(rows_, Overlap{cover_.view(), gradients_.view(), metrics_.view()},
                overlaps_.view().first(1));
      exec_.for_each(rows_, RemoveOverlap{cover_.view(), overlaps_.view(), gradients_.view()});
    });
  }

  void read_gradient(FieldGradient& to) {
    to.detail = finest_of(model_, converted<double>(download(exec_, pyramid_gradient_.view())),
                          1 / model_.scales.height);
  }

  void begin(OptimizerState& state, const Stiffness& stiffness, Minimizer&) {
    state.corrections.resize(rows_);
    if (!is_finite(state.progress.best_objective)) state.detail.best = state.corrections;
    if (state.detail.best.size() != rows_)
      throw std::logic_error("the best state has another level");
    exec_.forget_recording();
    moving_pyramid_ = allocate<Real>(exec_, moving_[0].end());
    corrections_ = upload(exec_, state.corrections);
    gradients_ = allocate<DetailBlock::Vector>(exec_, rows_);
    weigh(stiffness);
  }

  /// May follow begin(). differentiate() must run the losses and pull their gradient back to here.
  /// It measures at the stage's start, so a stage that is resumed gets the same metrics.
  void measure_stiffness(double unit, const std::function<void()>& differentiate) {
    const std::vector<DetailBlock::Row> present = download(exec_, corrections_.view());
    set_metrics(measured_metrics(model_.shape.detail, download(exec_, metrics_.view()), unit,
                                 [&](const std::vector<DetailBlock::Row>& corrections) {
                                   exec_.write(corrections_.view(), corrections.data());
                                   differentiate();
                                   return converted<float>(moving_gradient());
                                 }));
    exec_.write(corrections_.view(), present.data());
  }

  std::tuple<DetailBlock> blocks() {
    return {DetailBlock{corrections_.view(), gradients_.view(), metrics_.view()}};
  }
  static auto states(OptimizerState& state) { return std::tie(state.detail); }
  void save(OptimizerState& state) { state.corrections = download(exec_, corrections_.view()); }

 private:
  std::vector<Real> moving_gradient() {
    return download(exec_, pyramid_gradient_.view().first(rows_ * DetailBlock::kSize));
  }
  void take_gradients(View<DetailBlock::Vector> to) {
    exec_.for_each(rows_, CorrectAdjointKernel<Real>{pyramid_gradient_.view(), to});
  }

  /// The metric, like the keeping of the mean, rests on the gradient of the mean displacement.
  void weigh(const Stiffness& stiffness) {
    auto by_point = allocate<Real>(exec_, model_.points.size());
    exec_.fill(by_point.view(), Real{1} / static_cast<Real>(model_.points.size()));
    layer_.pull_back(moving_, by_point.view(), pyramid_gradient_.view());
    if (keeps_mean_) {
      cover_ = allocate<DetailBlock::Vector>(exec_, rows_);
      overlaps_ = allocate<double>(exec_, 2);
      take_gradients(cover_.view());
    }
    set_metrics(detail_metrics(model_, stiffness, converted<double>(moving_gradient())));
  }

  void set_metrics(const std::vector<DetailBlock::Metric>& metrics) {
    metrics_ = upload(exec_, metrics);
    if (!keeps_mean_) return;
    exec_.sum(rows_, detail_kernels::Overlap{cover_.view(), cover_.view(), metrics_.view()},
              overlaps_.view().slice(1, 1));
  }

  Exec& exec_;
  const FieldModel& model_;
  bool keeps_mean_;
  bool is_zero_ = true;
  std::size_t rows_ = 0;
  DetailLayer<Exec, Real> layer_;
  std::span<const DetailLevel> moving_;  ///< A stage computes these levels.
  Buffer<Exec, Real> pyramid_, pyramid_gradient_, moving_pyramid_;
  Buffer<Exec, DetailBlock::Vector> corrections_, gradients_, cover_;
  Buffer<Exec, DetailBlock::Metric> metrics_;
  Buffer<Exec, double> overlaps_;
};

}  // namespace bumpfit
