// A user's profile, drawn as a sum of Gaussians.
#include "kernels/cpu/mixture.hpp"

#include <doctest/doctest.h>

#include "core/check/trial.hpp"
#include "tests/support/device.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/numbers.hpp"

namespace bumpfit::test {

TEST_CASE("a mixture meets its profile between the samples that it was fitted to") {
  struct Case {
    const char* formula;
    double reach;
    std::size_t most_components;
  };
  for (const Case& own : {Case{"exp(-rho^2/2)", 5.3, 1}, Case{"exp(-rho)", 14, 24},
                          Case{"-30/cosh(rho)", 15, 8}, Case{"exp(-rho^1.5)", 60, 15}}) {
    CAPTURE(std::string(own.formula));
    const FieldShape shape = summed_formula(own.formula, own.reach);
    const std::vector<Component> mixture = mixture_for(shape);
    CHECK(mixture.size() <= own.most_components);
    double worst = 0;
    for (int i = 0; i < 5000; ++i) {
      const double rho = 3 * std::pow(0.996, i);
      double sum = 0;
      for (const Component& part : mixture)
        sum += part.weight * bell(rho * rho / (part.sigma * part.sigma));
      worst = strict_max(worst, std::abs(sum - shape.value_at(rho * own.reach)));
    }
    CHECK(worst < 4e-6 * std::abs(shape.peak()));
  }
}

TEST_CASE("a profile that no short mixture meets stays a table") {
  CHECK(mixture_for(summed_formula("exp(-rho)", 8)).empty());
  CHECK(mixture_for(summed_formula("1 - rho", 1)).empty());
  CHECK(mixture_for(summed_formula("(1 - rho^2) * exp(-rho^2/2)", 6.5)).empty());
  CHECK(mixture_for(summed_formula("exp(-rho^2) * (1 + (abs(rho - 1) < 0.005))", 5)).empty());
  FieldShape highest = summed_formula("exp(-rho^2)", 5);
  highest.reduce = Reduce::kMax;
  CHECK(mixture_for(highest).empty());
}

TEST_SUITE_BEGIN("device");

TEST_CASE("formulas with a cusp or a long tail agree with the reference") {
  for (const char* formula : {"exp(-rho)", "1/cosh(rho)"}) {
    for (const bool on_lattice : {false, true}) {
      CAPTURE(std::string(formula));
      CAPTURE(on_lattice);
      Trial trial({.elliptical = true, .smoothness = !on_lattice, .on_lattice = on_lattice});
      trial.problem.shape = summed_formula(formula, 15);
      trial.field.bumps[1].center = trial.problem.points[300] + trial.problem.scales.origin;
      check_tiled_engine(trial);
    }
  }
}

TEST_SUITE_END();

}  // namespace bumpfit::test
