#include <doctest/doctest.h>

#include <cmath>

#include "core/field/profile_table.hpp"
#include "tests/support/formula.hpp"
#include "tests/support/numbers.hpp"
#include "tests/support/sandbox.hpp"

namespace bumpfit::test {

TEST_CASE("a table is the twice differentiable spline with flat ends") {
  const std::vector<double> samples = {1, 0.7, 0.2, -0.3, 0};
  const auto table = spline_table(samples);
  REQUIRE(table.size() == 4);
  CHECK(table.front().derivative(0) == 0);
  CHECK(std::abs(table.back().derivative(1)) < 1e-14);
  for (std::size_t i = 0; i < table.size(); ++i) {
    CHECK(table[i].value(0) == samples[i]);
    CHECK(std::abs(table[i].value(1) - samples[i + 1]) < 1e-14);
    if (i == 0) continue;
    CHECK(std::abs(table[i - 1].derivative(1) - table[i].derivative(0)) < 1e-14);
    CHECK(std::abs(table[i - 1].c2 + 3 * table[i - 1].c3 - table[i].c2) < 1e-14);
  }
  CHECK(spline_table({1, 0})[0].value(0.25) == 1 - 3 * 0.0625 + 2 * 0.015625);
}

TEST_CASE("a formula is tabulated to 1e-6 of its peak") {
  const FieldShape ripple = summed_formula("exp(-rho) * cos(6 * rho)", 14);
  const FieldShape sinc = summed_formula("sin(pi * rho) / (pi * rho)", 3);
  const FieldShape bell = summed_formula("exp(-rho^2)", 4);
  double worst = 0;
  for (int i = 1; i < 20000; ++i) {
    const double t = i / 20000.0;
    for (const double error : {ripple.value_at(14 * t) - std::exp(-14 * t) * std::cos(84 * t),
                               sinc.value_at(3 * t) - std::sin(3 * kPi * t) / (3 * kPi * t),
                               bell.value_at(4 * t) - std::exp(-16 * t * t)})
      worst = strict_max(worst, std::abs(error));
  }
  CHECK(worst < 1e-6);
  CHECK(ripple.value_at(14.001) == 0);
}

TEST_CASE("a formula that cannot serve says why") {
  CHECK_CONTAINS(error_of([] { summed_formula("exp(-r)", 5); }), "not a formula in rho");
  CHECK_CONTAINS(error_of([] { summed_formula("0,5 * rho", 5); }), "comma");
  CHECK_CONTAINS(error_of([] { summed_formula("1 / rho", 5); }), "not finite at rho = 0");
  CHECK_CONTAINS(error_of([] { summed_formula("sqrt(1 - rho)", 2); }), "not finite at rho = 1.0");
  CHECK_CONTAINS(error_of([] { summed_formula("0", 5); }), "zero everywhere");
}

TEST_CASE("a formula that ends in a step or jumps gets a warning") {
  Sandbox box;
  const auto warnings = [&](const std::string& profile) {
    box.load(R"({"mesh": {"grid": {"size": 1, "vertices": [3, 3]}}, "field": {"profile": )" +
             profile + "}}");
    return box.notes.warnings;
  };
  CHECK(warnings(R"j({"expression": "exp(-rho)", "reach": 14})j").empty());
  CHECK_CONTAINS(warnings(R"j({"expression": "exp(-rho)", "reach": 2})j").at(0), "at its reach");
  CHECK_CONTAINS(warnings(R"j({"expression": "rho < 0.3 ? 1 : 0", "reach": 1})j").at(0),
                 "near rho = 0.3");
}

}  // namespace bumpfit::test
