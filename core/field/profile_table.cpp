#include "core/field/profile_table.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace bumpfit {
namespace {

constexpr std::size_t kFewestIntervals = 256;
constexpr std::size_t kMostIntervals = std::size_t{1} << 16;

class Formula {
 public:
  Formula(const std::string& expression, double reach) : reach_(reach) {
    parser_.DefineVar("rho", &rho_);
    parser_.DefineConst("pi", kPi);
    parser_.SetExpr(expression);
    parser_.Eval();
    if (parser_.GetNumResults() != 1) {
      throw std::invalid_argument("has a stray comma; write decimals with a point");
    }
  }

  /// Returns the formula at rho = share * reach.
  double at(double share) {
    double value = evaluate(share);
    // sin(rho) / rho and its like have a limit at an end, but no value.
    if (std::isnan(value) && (share == 0 || share == 1)) {
      value = evaluate(std::clamp(share, 1e-9, 1 - 1e-9));
    }
    if (!std::isfinite(value)) {
      throw std::invalid_argument(fmt::format("is not finite at rho = {:g}", share * reach_));
    }
    return value;
  }

 private:
  double evaluate(double share) {
    rho_ = share * reach_;
    return parser_.Eval();
  }

  mu::Parser parser_;
  double rho_ = 0;
  double reach_;
};

/// Returns the cubic through values at t = 0, 1/3, 2/3 and 1.
Cubic<double> cubic_through(double a, double b, double c, double d) {
  return {a, (-11 * a + 18 * b - 9 * c + 2 * d) / 2, 9 * (2 * a - 5 * b + 4 * c - d) / 2,
          9 * (d - a + 3 * (b - c)) / 2};
}

FormulaTable tabulate(Formula& formula, double reach, std::size_t intervals) {
  FormulaTable result;
  double peak = 0;
  for (std::size_t i = 0; i < intervals; ++i) {
    const auto share = [&](double t) {
      return (static_cast<double>(i) + t) / static_cast<double>(intervals);
    };
    const auto at = [&](double t) { return formula.at(share(t)); };
    result.table.push_back(cubic_through(at(0), at(1.0 / 3), at(2.0 / 3), at(1)));
    for (const double t : {0.02, 0.13, 0.5, 0.87, 0.98}) {
      const double value = at(t);
      const double error = std::abs(result.table.back().value(t) - value);
      peak = std::max(peak, std::abs(value));
      if (error > result.error) {
        result.error = error;
        result.worst_rho = share(t) * reach;
      }
    }
  }
  if (peak == 0) throw std::invalid_argument("is zero everywhere");
  result.error /= peak;
  result.rim = std::abs(formula.at(1)) / peak;
  return result;
}

}  // namespace

std::vector<Cubic<double>> spline_table(const std::vector<double>& samples) {
  // The slopes solve m[i-1] + 4 m[i] + m[i+1] = 3 (y[i+1] - y[i-1]), by Thomas's algorithm.
  const std::size_t last = samples.size() - 1;
  std::vector<double> slope(samples.size());
  std::vector<double> factor(samples.size());
  for (std::size_t i = 1; i < last; ++i) {
    factor[i] = 1 / (4 - factor[i - 1]);
    slope[i] = (3 * (samples[i + 1] - samples[i - 1]) - slope[i - 1]) * factor[i];
  }
  for (std::size_t i = last - 1; i >= 1; --i) slope[i] -= factor[i] * slope[i + 1];

  std::vector<Cubic<double>> table;
  for (std::size_t i = 0; i < last; ++i) {
    const double rise = samples[i + 1] - samples[i];
    table.push_back({samples[i], slope[i], 3 * rise - 2 * slope[i] - slope[i + 1],
                     slope[i] + slope[i + 1] - 2 * rise});
  }
  return table;
}

FormulaTable tabulate_formula(const std::string& expression, double reach) {
  try {
    Formula formula(expression, reach);
    for (std::size_t intervals = kFewestIntervals;; intervals *= 2) {
      FormulaTable result = tabulate(formula, reach, intervals);
      // The probes can miss the worst point, hence the margin.
      if (result.error <= FormulaTable::kTolerance / 4 || intervals >= kMostIntervals)
        return result;
    }
  } catch (const mu::ParserError& error) {
    throw std::invalid_argument(
        fmt::format("is not a formula in rho, such as \"exp(-rho)\": {}", error.GetMsg()));
  }
}

}  // namespace bumpfit
