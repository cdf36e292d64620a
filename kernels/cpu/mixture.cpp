// The weights of a mixture follow from its widths by least squares, so only the widths are searched
// for. That is variable projection (Golub and Pereyra, 1973), with Kaufman's (1975) Jacobian.
#include "kernels/cpu/mixture.hpp"

#include <Eigen/QR>
#include <algorithm>

namespace bumpfit {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// This share of the peak is about what the levels and the patches lose on one Gaussian.
constexpr double kMostMisfit = 3e-6;
/// A cone's tip takes about 23 components, and more would cost as much as the table.
constexpr Eigen::Index kMostComponents = 28;
/// Larger weights than this many peaks cancel each other, which floats would not bear.
constexpr double kMostWeight = 4;

struct MixtureFit {
  VectorXd log_sigmas, weights, misfit;
  MatrixXd jacobian;  ///< This is how the misfit falls with `log_sigmas`.
};

class MixtureFitter {
 public:
  /// A cusp needs samples at every scale, and the zeros beyond the reach must be met too.
  explicit MixtureFitter(const FieldShape& shape) : rhos_(kNear + kFar + 1) {
    rhos_ << 0, VectorXd::LinSpaced(kNear, std::log(1e-7), std::log(0.045)).array().exp().matrix(),
        VectorXd::LinSpaced(kFar, 0.05, 1.5);
    values_ = rhos_.unaryExpr([&](double rho) { return shape.value_at(rho * shape.stretch); });
  }

  [[nodiscard]] double peak() const { return values_.lpNorm<Eigen::Infinity>(); }

  /// Takes Levenberg-Marquardt steps from these widths while they gain.
  [[nodiscard]] MixtureFit refine(const VectorXd& log_sigmas) const {
    constexpr int kMostSteps = 20;
    constexpr double kLeastGain = 0.97;
    MixtureFit best = weigh(log_sigmas);
    double damping = 1e-7;
    for (int k = 0; k < kMostSteps; ++k) {
      MatrixXd normal = best.jacobian.transpose().lazyProduct(best.jacobian);
      normal.diagonal().array() += damping * normal.diagonal().mean() + 1e-30;
      const VectorXd step = normal.householderQr().solve(best.jacobian.transpose() * best.misfit);
      MixtureFit next =
          weigh(best.log_sigmas + step / max_of(1.0, 2 * step.lpNorm<Eigen::Infinity>()));
      const double gain = next.misfit.norm() / best.misfit.norm();
      damping *= gain < 1 ? 0.1 : 30;
      if (gain < 1) best = std::move(next);
      if (gain < 1 && gain > kLeastGain) break;
    }
    std::ranges::sort(best.log_sigmas);
    return weigh(best.log_sigmas);
  }

 private:
  static constexpr int kNear = 150;
  static constexpr int kFar = 100;

  [[nodiscard]] MixtureFit weigh(const VectorXd& log_sigmas) const {
    const MatrixXd q = (rhos_ * (-log_sigmas).array().exp().matrix().transpose()).cwiseAbs2();
    const MatrixXd bells = (-0.5 * q.array()).exp();
    const Eigen::HouseholderQR<MatrixXd> factors(bells);
    const VectorXd weights = factors.solve(values_);
    MatrixXd jacobian = bells.cwiseProduct(q) * weights.asDiagonal();
    for (auto column : jacobian.colwise())
      column -= bells * VectorXd(factors.solve(VectorXd(column)));
    return {log_sigmas, weights, values_ - bells * weights, jacobian};
  }

  VectorXd rhos_, values_;
};

/// Returns one more width, spread as these are over a slightly larger range.
VectorXd spread_out(const VectorXd& log_sigmas) {
  const Eigen::Index last = log_sigmas.size() - 1;
  return VectorXd::LinSpaced(last + 2, -0.3, static_cast<double>(last) + 0.15)
      .unaryExpr([&](double at) {
        if (last == 0) return log_sigmas[0] + 2 * at;
        const int k = floor_within(at, 0, static_cast<int>(last) - 1);
        return log_sigmas[k] + (at - k) * (log_sigmas[k + 1] - log_sigmas[k]);
      });
}

/// A narrow feature of the table may lie between the fit's samples, so each of its cubics is
/// tested.
bool meets_table(const std::vector<Component>& mixture, const FieldShape& shape, double most) {
  const std::size_t count = 4 * shape.table.size();
  for (std::size_t i = 0; i < count; ++i) {
    const double rho = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
    double rest = shape.value_at(rho * shape.stretch);
    for (const auto& [weight, sigma] : mixture) rest -= weight * bell(rho * rho / (sigma * sigma));
    if (!(std::abs(rest) < most)) return false;
  }
  return true;
}

}  // namespace

std::vector<Component> mixture_for(const FieldShape& shape) {
  // A fit that will succeed gains at least this factor with each component after the first few.
  constexpr double kLeastGain = 0.85;
  if (shape.profile != kProfileId<Tabulated> || shape.reduce != Reduce::kSum) return {};
  const MixtureFitter fitter(shape);
  VectorXd start = VectorXd::Constant(1, std::log(shape.half_width() / shape.stretch));
  for (double before = kInfinity; start.size() <= kMostComponents;) {
    const MixtureFit fit = fitter.refine(start);
    const double misfit = fit.misfit.lpNorm<Eigen::Infinity>() / fitter.peak();
    if (misfit < kMostMisfit && fit.weights.lpNorm<1>() < kMostWeight * fitter.peak()) {
      std::vector<Component> mixture;
      for (Eigen::Index k = start.size(); k-- > 0;)
        mixture.push_back({fit.weights[k], std::exp(fit.log_sigmas[k])});
      if (meets_table(mixture, shape, kMostMisfit * fitter.peak())) return mixture;
    }
    if (start.size() > 3 && !(misfit < kLeastGain * before)) break;
    before = misfit;
    start = spread_out(fit.log_sigmas);
  }
  return {};
}

}  // namespace bumpfit
