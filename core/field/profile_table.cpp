#include "core/field/profile_table.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "core/base/groups.hpp"

namespace bumpfit {
namespace {

constexpr std::size_t kFewestIntervals = 256;
constexpr std::size_t kMostIntervals = std::size_t{1} << 16;

/// An interval's cubic goes through the function at the first four, and is tested at the others.
constexpr std::array kPlaces = {0.0, 1.0 / 3, 2.0 / 3, 1.0, 0.02, 0.13, 0.5, 0.87, 0.98};
constexpr std::size_t kFitted = 4;

/// Returns the function at each rho, which runs from 0 to the reach.
std::vector<double> finite_values(const ProfileFunction& function, const std::vector<double>& rhos,
                                  double reach) {
  std::vector<double> values = function(rhos);
  for (std::size_t i = 0; i < rhos.size(); ++i) {
    // sin(rho) / rho and its like have a limit at an end, but no value.
    if (std::isnan(values.at(i)) && (rhos[i] == 0 || rhos[i] == reach))
      values[i] = function({(rhos[i] == 0 ? 1e-9 : 1 - 1e-9) * reach}).at(0);
    if (!std::isfinite(values[i]))
      throw std::invalid_argument(fmt::format("is not finite at rho = {:g}", rhos[i]));
  }
  return values;
}

/// Returns the cubic through values at t = 0, 1/3, 2/3 and 1.
Cubic<double> cubic_through(double a, double b, double c, double d) {
  return {a, (-11 * a + 18 * b - 9 * c + 2 * d) / 2, 9 * (2 * a - 5 * b + 4 * c - d) / 2,
          9 * (d - a + 3 * (b - c)) / 2};
}

FormulaTable tabulate(const ProfileFunction& function, double reach, std::size_t intervals) {
  std::vector<double> rhos;
  for (std::size_t i = 0; i < intervals; ++i) {
    for (const double t : kPlaces)
      rhos.push_back((static_cast<double>(i) + t) / static_cast<double>(intervals) * reach);
  }
  const std::vector<double> values = finite_values(function, rhos, reach);
  FormulaTable result;
  double peak = 0;
  for (std::size_t first = 0; first < values.size(); first += kPlaces.size()) {
    const double* own = &values[first];
    result.table.push_back(cubic_through(own[0], own[1], own[2], own[3]));
    for (std::size_t k = kFitted; k < kPlaces.size(); ++k) {
      const double error = std::abs(result.table.back().value(kPlaces[k]) - own[k]);
      peak = std::max(peak, std::abs(own[k]));
      if (error > result.error) {
        result.error = error;
        result.worst_rho = rhos[first + k];
      }
    }
  }
  if (peak == 0) throw std::invalid_argument("is zero everywhere");
  result.error /= peak;
  result.rim = std::abs(values[values.size() - kPlaces.size() + kFitted - 1]) / peak;
  return result;
}

/// Solves m[i-1] + 4 m[i] + m[i+1] = given(i) between two ends of 0, by Thomas's algorithm.
std::vector<double> solve_spline(std::size_t last, const auto& given) {
  std::vector<double> m(last + 1);
  std::vector<double> factor(last + 1);
  for (std::size_t i = 1; i < last; ++i) {
    factor[i] = 1 / (4 - factor[i - 1]);
    m[i] = (given(i) - m[i - 1]) * factor[i];
  }
  for (std::size_t i = last - 1; i >= 1; --i) m[i] -= factor[i] * m[i + 1];
  return m;
}

}  // namespace

std::vector<Cubic<double>> spline_table(const std::vector<double>& samples) {
  const std::size_t last = samples.size() - 1;
  const std::vector<double> slope =
      solve_spline(last, [&](std::size_t i) { return 3 * (samples[i + 1] - samples[i - 1]); });
  return by_index(last, [&](Index i) {
    const double displacement = samples[i + 1] - samples[i];
    return Cubic<double>{samples[i], slope[i], 3 * displacement - 2 * slope[i] - slope[i + 1],
                         slope[i] + slope[i + 1] - 2 * displacement};
  });
}

std::vector<double> spline_table_adjoint(const std::vector<Cubic<double>>& gradient) {
  const std::size_t last = gradient.size();
  // The system of the slopes is symmetric, and so is its own adjoint.
  const std::vector<double> by_rise = solve_spline(last, [&](std::size_t i) {
    const Cubic<double>& right = gradient[i];
    return 3 * (right.c1 - 2 * right.c2 + right.c3 - gradient[i - 1].c2 + gradient[i - 1].c3);
  });
  std::vector<double> by_samples(last + 1);
  for (std::size_t i = 0; i < last; ++i) {
    const double by_step = 3 * gradient[i].c2 - 2 * gradient[i].c3 + by_rise[i] + by_rise[i + 1];
    by_samples[i] += gradient[i].c0 - by_step;
    by_samples[i + 1] += by_step;
  }
  by_samples[last] = 0;
  return by_samples;
}

double largest_sample(const std::vector<double>& samples) {
  return std::ranges::max(mapped(samples, [](double sample) { return std::abs(sample); }));
}

FormulaTable tabulate_function(const ProfileFunction& function, double reach) {
  for (std::size_t intervals = kFewestIntervals;; intervals *= 2) {
    FormulaTable result = tabulate(function, reach, intervals);
    // The probes can miss the worst point, hence the margin.
    if (result.error <= FormulaTable::kTolerance / 4 || intervals >= kMostIntervals) return result;
  }
}

FormulaTable tabulate_formula(const std::string& expression, double reach) {
  try {
    double rho = 0;
    mu::Parser parser;
    parser.DefineVar("rho", &rho);
    parser.DefineConst("pi", kPi);
    parser.SetExpr(expression);
    parser.Eval();
    if (parser.GetNumResults() != 1)
      throw std::invalid_argument("has a stray comma; write decimals with a point");
    const auto at = [&](double place) {
      rho = place;
      return parser.Eval();
    };
    return tabulate_function([&](const auto& rhos) { return mapped(rhos, at); }, reach);
  } catch (const mu::ParserError& error) {
    throw std::invalid_argument(
        fmt::format("is not a formula in rho, such as \"exp(-rho)\": {}", error.GetMsg()));
  }
}

}  // namespace bumpfit
