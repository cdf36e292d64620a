// A user's formula as the shape of a field.
#pragma once

#include "core/field/field.hpp"
#include "core/field/profile_table.hpp"

namespace bumpfit::test {

inline FieldShape summed_formula(const std::string& expression, double reach) {
  return {kProfileId<Tabulated>, Reduce::kSum, tabulate_formula(expression, reach).table, reach};
}

}  // namespace bumpfit::test
