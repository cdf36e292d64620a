// The weights of a mixture follow from its widths by least squares, so only the widths are searched
// for. That is variable projection (Golub and Pereyra, 1973), with Kaufman's (1975) Jacobian.
#include "kernels/cpu/mixture.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

using Column = std::vector<double>;

/// This share of the peak is about what the levels and the patches lose on one Gaussian.
constexpr double kMostMisfit = 3e-6;
/// A cone's tip takes about 23 components, and more would cost as much as the table.
constexpr std::size_t kMostComponents = 28;
/// Larger weights than this many peaks cancel each other, which floats would not bear.
constexpr double kMostWeight = 4;

double inner(const Column& a, const Column& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

double largest_in(const Column& column) {
  return std::abs(std::ranges::max(column, {}, [](double value) { return std::abs(value); }));
}

/// Solves by modified Gram-Schmidt, as a library's QR would take longer to compile than this layer.
class LeastSquares {
 public:
  explicit LeastSquares(std::vector<Column> columns) {
    for (Column& column : columns) {
      upper_.push_back(project_out(column));
      squares_.push_back(inner(column, column));
      basis_.push_back(std::move(column));
    }
  }

  /// Returns the weights of the columns that come closest to `rest`, and leaves the misfit there.
  Column solve(Column& rest) const {
    Column weights = project_out(rest);
    for (std::size_t k = weights.size(); k-- > 0;) {
      for (std::size_t j = 0; j < k; ++j) weights[j] -= upper_[k][j] * weights[k];
    }
    return weights;
  }

 private:
  Column project_out(Column& column) const {
    return by_index(basis_.size(), [&](Index k) {
      const double part = inner(basis_[k], column) / squares_[k];
      for (std::size_t i = 0; i < column.size(); ++i) column[i] -= part * basis_[k][i];
      return part;
    });
  }

  std::vector<Column> basis_, upper_;
  Column squares_;
};

struct MixtureFit {
  Column log_sigmas, weights, misfit;
  std::vector<Column> jacobian;  ///< This is how the misfit falls with `log_sigmas`.
};

class MixtureFitter {
 public:
  /// A cusp needs samples at every scale, and the zeros beyond the reach must be met too.
  explicit MixtureFitter(const FieldShape& shape) : rhos_{0} {
    constexpr int kNear = 150;
    constexpr int kFar = 100;
    for (int i = 0; i < kNear; ++i)
      rhos_.push_back(std::exp(std::lerp(std::log(1e-7), std::log(0.045), i / (kNear - 1.0))));
    for (int i = 0; i < kFar; ++i) rhos_.push_back(std::lerp(0.05, 1.5, i / (kFar - 1.0)));
    values_ = mapped(rhos_, [&](double rho) { return shape.value_at(rho * shape.stretch); });
  }

  [[nodiscard]] double peak() const { return largest_in(values_); }

  /// Takes Levenberg-Marquardt steps from these widths while they gain.
  [[nodiscard]] MixtureFit refine(const Column& log_sigmas) const {
    constexpr int kMostSteps = 20;
    constexpr double kLeastGain = 0.97;
    MixtureFit best = weigh(log_sigmas);
    double damping = 1e-7;
    for (int k = 0; k < kMostSteps; ++k) {
      MixtureFit next = weigh(stepped_widths(best, damping));
      const double gain =
          std::sqrt(inner(next.misfit, next.misfit) / inner(best.misfit, best.misfit));
      damping *= gain < 1 ? 0.1 : 30;
      if (gain < 1) best = std::move(next);
      if (gain < 1 && gain > kLeastGain) break;
    }
    std::ranges::sort(best.log_sigmas);
    return weigh(best.log_sigmas);
  }

 private:
  static Column stepped_widths(const MixtureFit& fit, double damping) {
    const auto products_with = [&](const Column& other) {
      return mapped(fit.jacobian, [&](const Column& column) { return inner(column, other); });
    };
    std::vector<Column> normal = mapped(fit.jacobian, products_with);
    const std::size_t count = normal.size();
    double mean = 0;
    for (std::size_t k = 0; k < count; ++k) mean += normal[k][k] / static_cast<double>(count);
    for (std::size_t k = 0; k < count; ++k) normal[k][k] += damping * mean + 1e-30;
    Column pull = products_with(fit.misfit);
    const Column step = LeastSquares(std::move(normal)).solve(pull);
    const double share = 1 / max_of(1.0, 2 * largest_in(step));
    return by_index(count, [&](Index k) { return fit.log_sigmas[k] + share * step[k]; });
  }

  [[nodiscard]] MixtureFit weigh(const Column& log_sigmas) const {
    // A bell ends here, at 1e-30, so that no product is denormal.
    constexpr double kDeepest = 138;
    MixtureFit fit{log_sigmas, {}, values_, {}};
    std::vector<Column> bells;
    for (const double log_sigma : log_sigmas) {
      const double sharpness = std::exp(-2 * log_sigma);
      const Column q = mapped(rhos_, [&](double rho) { return sharpness * rho * rho; });
      bells.push_back(mapped(q, [](double at) { return at < kDeepest ? bell(at) : 0; }));
      fit.jacobian.push_back(by_index(q.size(), [&](Index i) { return q[i] * bells.back()[i]; }));
    }
    const LeastSquares factors(std::move(bells));
    fit.weights = factors.solve(fit.misfit);
    for (std::size_t k = 0; k < log_sigmas.size(); ++k) {
      for (double& value : fit.jacobian[k]) value *= fit.weights[k];
      factors.solve(fit.jacobian[k]);
    }
    return fit;
  }

  Column rhos_, values_;
};

/// Returns one more width, spread as these are over a slightly larger range.
Column spread_out(const Column& log_sigmas) {
  const auto last = static_cast<int>(log_sigmas.size()) - 1;
  return by_index(last + 2, [&](Index i) {
    const double at = std::lerp(-0.3, last + 0.15, i / (last + 1.0));
    if (last == 0) return log_sigmas[0] + 2 * at;
    const int k = floor_within(at, 0, last - 1);
    return std::lerp(log_sigmas[k], log_sigmas[k + 1], at - k);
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
  Column start = {std::log(shape.half_width() / shape.stretch)};
  for (double before = kInfinity; start.size() <= kMostComponents;) {
    const MixtureFit fit = fitter.refine(start);
    const double misfit = largest_in(fit.misfit) / fitter.peak();
    double total_weight = 0;
    for (const double weight : fit.weights) total_weight += std::abs(weight);
    if (misfit < kMostMisfit && total_weight < kMostWeight * fitter.peak()) {
      std::vector<Component> mixture;
      for (std::size_t k = start.size(); k-- > 0;)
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
