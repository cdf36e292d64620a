#include "kernels/cpu/mixture_evaluator.hpp"

#include <algorithm>

#include "core/base/transfer.hpp"

namespace bumpfit {

MixtureEvaluator::MixtureEvaluator(const FieldModel& model, FusedLoss fused,
                                   std::vector<Component> mixture)
    : mixture_(std::move(mixture)),
      gaussians_{model.points, model.scales, {}, model.bounds},
      lattice_(lattice_of(model.points)),
      evaluator_(evaluator_for(gaussians_, fused)) {}

/// Leaves out the components that fall between the nodes of a lattice.
Index MixtureEvaluator::components_in_reach(const BumpFrame& frame) const {
  double gap = 0;
  if (lattice_) {
    const Point place = frame.center - lattice_->origin;
    const Point to_node{place.x - lattice_->step.x * std::rint(place.x / lattice_->step.x),
                        place.y - lattice_->step.y * std::rint(place.y / lattice_->step.y)};
    gap = square_root(dot(to_node, to_node) *
                      min_of(dot(frame.u_axis, frame.u_axis), dot(frame.v_axis, frame.v_axis)));
  }
  return static_cast<Index>(std::ranges::count_if(
      mixture_, [&](const Component& part) { return !(part.sigma * Gaussian::kReach < gap); }));
}

TileTotals MixtureEvaluator::run(const PassArgs& args) {
  HostExecutor exec;
  first_.assign(1, 0);
  for (const BumpFrame& frame : args.bumps)
    first_.push_back(first_.back() + components_in_reach(frame));
  frames_.resize(first_.back());
  moments_.resize(first_.back());
  exec.for_each(args.bumps.size(), [&](std::size_t i) {
    for (Index k = first_[i]; k < first_[i + 1]; ++k) {
      const Component part = mixture_[k - first_[i]];
      BumpFrame& frame = frames_[k] = args.bumps[i];
      frame.u_axis = 1 / part.sigma * frame.u_axis;
      frame.v_axis = 1 / part.sigma * frame.v_axis;
      frame.amplitude *= part.weight;
    }
  });
  PassArgs drawn = args;
  drawn.bumps = frames_;
  drawn.moments = view_of(moments_);
  const TileTotals totals = evaluator_->run(drawn);
  exec.for_each(args.moments.size(), [&](std::size_t i) {
    Moments<double> sum;
    for (Index k = first_[i]; k < first_[i + 1]; ++k) {
      // A component's u is the bump's over sigma, and its s the bump's times sigma squared.
      const auto [weight, sigma] = mixture_[k - first_[i]];
      const Moments<double>& m = moments_[k];
      const double pull = weight * sigma / max_of(sigma * sigma, kTipRadius * kTipRadius);
      sum += Moments<double>{weight * m.value, pull * m.u,    pull * m.v,
                             weight * m.uu,    weight * m.uv, weight * m.vv};
    }
    args.moments.set(i, sum);
  });
  return totals;
}

}  // namespace bumpfit
