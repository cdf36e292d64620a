// The values of a config as they are written.
#pragma once

#include <nlohmann/json.hpp>

#include "core/config/config.hpp"
#include "core/support/input_file.hpp"

namespace bumpfit {

using WrittenJson = nlohmann::ordered_json;

inline WrittenJson json_of(double number) { return number; }
inline WrittenJson json_of(Point p) { return {p.x, p.y}; }
inline WrittenJson json_of(const Vec3& v) { return v; }
inline WrittenJson json_of(const Radii& radii) {
  return radii.elliptical ? WrittenJson{radii.u, radii.v} : WrittenJson(radii.u);
}

template <class Value>
void put(WrittenJson& object, const char* key, const std::optional<Value>& value) {
  if (value) object[key] = json_of(*value);
}

}  // namespace bumpfit
