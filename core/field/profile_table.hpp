// Turns the user's samples or formula into the table that the engines evaluate.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/base/cubic_table.hpp"

namespace bumpfit {

/// Returns the cubic spline with zero end slopes through two or more even samples of [0, 1].
std::vector<Cubic<double>> spline_table(const std::vector<double>& samples);
/// Takes a gradient by that spline's coefficients back to its samples. The last, which a profile
/// holds at 0, gets none.
std::vector<double> spline_table_adjoint(const std::vector<Cubic<double>>& gradient);
/// Returns the size of the largest.
double largest_sample(const std::vector<double>& samples);

struct FormulaTable {
  static constexpr double kTolerance = 1e-6;

  std::vector<Cubic<double>> table;  ///< Its argument is rho / reach.
  double error = 0;  ///< This share of the peak exceeds kTolerance only at a jump or a cusp.
  double worst_rho = 0;
  double rim = 0;  ///< This is |value| at the reach, as a share of the peak.
};

/// It returns a profile's value at each rho.
using ProfileFunction = std::function<std::vector<double>(const std::vector<double>& rhos)>;

/// Throws std::invalid_argument if the function is not finite, or is zero throughout.
FormulaTable tabulate_function(const ProfileFunction& function, double reach);

/// This does the same for a formula in `rho`, and also throws if that does not parse.
FormulaTable tabulate_formula(const std::string& expression, double reach);

}  // namespace bumpfit
