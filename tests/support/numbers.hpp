// Ways to read and fold numbers under which a NaN fails a check.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

namespace bumpfit::test {

/// The number at a path such as "losses/0/rmse". It throws if there is none, because JSON stores a
/// NaN as null, and null compares as less than every number.
inline double number_at(const nlohmann::json& json, const std::string& path) {
  return json.at(nlohmann::json::json_pointer("/" + path)).get<double>();
}

/// Unlike std::max it keeps a NaN, so that no later value can hide one.
inline double strict_max(double a, double b) {
  return std::isunordered(a, b) ? std::numeric_limits<double>::quiet_NaN() : std::max(a, b);
}

/// Unlike std::min it keeps a NaN, so that no later value can hide one.
inline double strict_min(double a, double b) { return -strict_max(-a, -b); }

}  // namespace bumpfit::test
